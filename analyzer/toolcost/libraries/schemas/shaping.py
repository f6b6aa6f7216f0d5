"""What libraries do to pydantic's JSON Schema."""

from collections.abc import Iterator
from copy import deepcopy
from typing import Any

from toolcost.libraries.schemas.style import Draft, Json, Style

_NULL = {"type": "null"}
_MOST_COPIES = 200  # of definitions; inlining can double a schema at every level


def shape(schema: Json, style: Style) -> Json:
    """The schema is changed in place."""
    _drop_titles(schema, style)
    if style.optional != "anyOf":
        _drop_nulls(schema, flag=style.optional == "nullable")
    if style.references != "kept":
        _inline(schema, everywhere=style.references == "inlined")
    if not style.defaults:
        drop_keys(schema, "default")
    if style.strict:
        _make_strict(schema)
    if style.empty_required:
        schema.setdefault("required", [])
    return _sorted(schema) if style.sort_keys else schema


def properties_of(schema: Json) -> dict[str, Json]:
    return _schemas_in(schema.get("properties"))


def _schemas_in(table: object) -> dict[str, Json]:
    return {key: x for key, x in table.items() if isinstance(x, dict)} if isinstance(table, dict) else {}


def _children(node: Json) -> Iterator[Json]:
    yield from properties_of(node).values()
    for key in ("items", "additionalProperties", "prefixItems", "allOf", "anyOf", "oneOf"):
        held = node.get(key)
        yield from (x for x in (held if isinstance(held, list) else [held]) if isinstance(x, dict))


def nodes(schema: Json, *, definitions: bool = True) -> Iterator[Json]:
    """The schema and all those within it, each before its children, which it may therefore replace."""
    yield schema
    for child in (*_children(schema), *_schemas_in(schema.get("$defs") if definitions else None).values()):
        yield from nodes(child)


def drop_keys(schema: Json, *keys: str) -> None:
    for node in nodes(schema):
        for key in keys:
            node.pop(key, None)


def close_root(draft: Draft) -> None:
    """A `finish` that forbids other keys, also where the root is a model's own schema."""
    if draft.parameters:
        draft.parameters["additionalProperties"] = False


def _drop_titles(schema: Json, style: Style) -> None:
    if style.titles == "below root":
        schema.pop("title", None)
    elif style.titles != "all":
        outside = {key: value for key, value in schema.items() if key != "$defs"}
        for node in (schema, *nodes(outside if style.titles == "models" else schema)):
            node.pop("title", None)


def _drop_nulls(schema: Json, *, flag: bool) -> None:
    required = schema["required"] if isinstance(schema.get("required"), list) else []
    for name, node in properties_of(schema).items():
        options = node.get("anyOf")
        if isinstance(options, list) and _NULL in options:
            options.remove(_NULL)
            if len(options) == 1 and isinstance(options[0], dict):
                node.update(node.pop("anyOf")[0] | node)
            if flag:
                node["nullable"] = True
        if flag and name not in required:
            node["nullable"] = True


def _referred(node: Json) -> str:
    return str(node.get("$ref", "")).removeprefix("#/$defs/")


def _copy_in(node: Json, definition: Json) -> None:
    del node["$ref"]
    node.update(deepcopy(definition) | node)


def _inline(schema: Json, *, everywhere: bool) -> None:
    definitions = _schemas_in(schema.pop("$defs", None))
    pending: list[tuple[Json, tuple[str, ...]]] = [(schema, ())]
    recursive = {name for name, definition in definitions.items() if name in map(_referred, nodes(definition))}
    copies = 0
    while pending:
        node, around = pending.pop()
        name = _referred(node)
        is_endless = name in around or (name in recursive and node is not schema)
        if name in definitions and not is_endless and copies < _MOST_COPIES:
            _copy_in(node, definitions[name])
            around, copies = (*around, name), copies + 1
        if everywhere or node is schema:
            pending += ((child, around) for child in _children(node))
    used, unread = {}, [schema]
    while unread:
        for name in map(_referred, nodes(unread.pop())):
            if name in definitions and name not in used:
                used[name] = definitions[name]
                unread.append(used[name])
    if used:
        schema["$defs"] = dict(sorted(used.items()))


def _make_strict(schema: Json) -> None:
    definitions = _schemas_in(schema.get("$defs"))
    for node in nodes(schema):
        if node.get("type") == "object":
            node.setdefault("additionalProperties", False)
        if isinstance(node.get("properties"), dict):
            node["required"] = list(node["properties"])
        if "oneOf" in node:
            node["anyOf"] = node.pop("oneOf")
        if "default" in node and node["default"] is None:
            del node["default"]
    # A reference may have nothing beside it. Definitions come first, so that their copies are finished.
    ordered = [node for part in definitions.values() for node in nodes(part)]
    for node in [*ordered, *nodes(schema, definitions=False)][: 50 * _MOST_COPIES]:
        definition = definitions.get(_referred(node))
        if definition and len(node) > 1 and sum(1 for _ in nodes(definition)) < _MOST_COPIES:
            _copy_in(node, definition)


def _sorted(data: Any) -> Any:
    if isinstance(data, dict):
        return {key: _sorted(data[key]) for key in sorted(data)}
    return [_sorted(item) for item in data] if isinstance(data, list) else data
