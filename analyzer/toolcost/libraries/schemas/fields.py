"""Rebuilds `Field(...)`. Pydantic gets numbers and text; anything else of the user's goes in as a placeholder."""

from typing import Any

from pydantic import Field

from toolcost.infer import api
from toolcost.infer.api import NONE, Const, Instance, Machine, Seq, Special, Unknown, Value
from toolcost.libraries.schemas import known_types
from toolcost.libraries.schemas.annotations import kind_of, settings_in
from toolcost.libraries.schemas.placeholders import Placeholders
from toolcost.model.cause import Place

Settings = dict[str, Value]


def is_field(value: Value | None) -> bool:
    return isinstance(value, Instance) and value.cls is None and kind_of(value) in known_types.METADATA


def field_settings(machine: Machine, metadata: list[Value], default: Value | None = None) -> Settings:
    """The keywords of the one Field that says the same as all of these."""
    settings: Settings = {}
    for value in (api.options_of(x)[0] for x in (*metadata, default) if x):
        if isinstance(value, Instance) and is_field(value):
            settings |= dict(zip(known_types.METADATA[kind_of(value)], value.args, strict=False))
            settings |= {known_types.OLD_KEYWORDS.get(key, key): x for key, x in settings_in(machine, value).items()}
    if default is not None and not is_field(api.options_of(default)[0]):
        settings["default"] = default
    return {
        key: value
        for key, value in settings.items()
        if (value != NONE or key == "default") and not api.is_special(value, Special.DOTS)
    }


def field_from(machine: Machine, held: Placeholders, settings: Settings, place: Place) -> Any:
    keywords: dict[str, Any] = {}
    extra: dict[str, Any] = {}
    for key, value in settings.items():
        match key:
            case "default":
                keywords[key] = held.scalar(_in_order(machine, value, place))
            case "default_factory":
                keywords[key] = dict  # a schema only says that there is one
            case "description" | "title":
                keywords[key] = held.text(value, place)
            case "alias" | "validation_alias" | "discriminator":
                keywords[key] = api.string_of(value.args[0] if isinstance(value, Instance) and value.args else value)
            case "pattern":
                keywords[key] = held.whole(value)  # as a regular expression, it matches only itself
            case "json_schema_extra":
                extra |= extra_keys(machine, held, value, place)
            case "deprecated":
                extra[key] = True
            case _ if key in known_types.LIMITS and _is_limit(key, value):
                keywords[key] = held.scalar(value)
            case _ if key not in known_types.SILENT:
                extra[known_types.LIMITS.get(key, key)] = held.scalar(value)
    if "default" in keywords:
        keywords.pop("default_factory", None)
    if extra:
        keywords["json_schema_extra"] = extra
    return Field(**keywords)


def extra_keys(machine: Machine, held: Placeholders, value: Value, place: Place) -> dict[str, Any]:
    entries = api.entries_of(machine, value, place)
    keys = {str(key): held.whole(entry.value) for key, entry in entries.known.items() if key != "$ref"}
    if entries.others:
        keys["$comment"] = held.whole(Unknown("what `json_schema_extra` adds is not known", place))
    return keys


def _is_limit(key: str, value: Value) -> bool:
    number = value.value if isinstance(value, Const) else None
    if key.endswith("length"):
        return isinstance(number, int) and 0 <= number < 2**63
    return isinstance(number, int | float)


def _in_order(machine: Machine, default: Value, place: Place) -> Value:
    """Pydantic sorts a set that is a default."""
    if isinstance(default, Seq) and default.kind == "set":
        values = default.value.values
        return machine.seq(sorted(values, key=lambda x: str(x.value) if isinstance(x, Const) else ""), place)
    return default
