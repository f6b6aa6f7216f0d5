"""Walking and editing a tool's definition. References are never followed, so recursive ones end."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from msgspec.structs import replace

from toolcost.model.request import Tool

Keys = tuple[str | int, ...]  # from the tool: ("description",) or ("parameters", "properties", "city")
Schema = dict[str, Any]

DEFINITIONS = ("$defs", "definitions")
BY_NAME = ("properties", "patternProperties", *DEFINITIONS)
NESTED = ("items", "prefixItems", "additionalProperties", "anyOf", "any_of", "oneOf", "allOf", "not")


@dataclass(frozen=True)
class Edit:
    tool: int  # its index in the catalogue
    keys: Keys
    value: Any = None  # None removes the key


def schemas(schema: Any, keys: Keys = ("parameters",)) -> Iterator[tuple[Keys, Schema]]:
    """This schema and each one within it, outermost first. A default or an example is data, and is not entered."""
    if not isinstance(schema, dict):
        return
    yield keys, schema
    for keyword, value in schema.items():
        if keyword in BY_NAME and isinstance(value, dict):
            for name, child in value.items():
                yield from schemas(child, (*keys, keyword, name))
        elif keyword in NESTED and isinstance(value, list):
            for index, child in enumerate(value):
                yield from schemas(child, (*keys, keyword, index))
        elif keyword in NESTED:
            yield from schemas(value, (*keys, keyword))


def edited(tool: Tool, edit: Edit) -> Tool:
    field, *keys = edit.keys
    return replace(tool, **{str(field): _with(getattr(tool, str(field)), keys, edit.value)})


def _with(holder: Any, keys: list[str | int], value: Any) -> Any:
    if not keys:
        return value
    key, *rest = keys
    copy = holder.copy()
    if rest or value is not None:
        copy[key] = _with(holder[key], rest, value) if rest else value
    else:
        del copy[key]
    return copy
