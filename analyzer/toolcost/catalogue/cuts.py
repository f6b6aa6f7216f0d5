"""What could be cut from a catalogue. Each finder proposes edits; `trim` counts what they save."""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import reduce
from itertools import pairwise
from operator import getitem
from typing import Any

from msgspec.structs import replace

from toolcost.model.request import Tool

Keys = tuple[str | int, ...]  # from the tool: ("description",) or ("parameters", "properties", "city")
Schema = dict[str, Any]

DEFINITIONS = ("$defs", "definitions")
BY_NAME = ("properties", "patternProperties", *DEFINITIONS)
NESTED = ("items", "prefixItems", "additionalProperties", "anyOf", "any_of", "oneOf", "allOf", "not")

Tools = dict[int, Tool]  # by index in the catalogue; it holds the earlier cuts whenever a finder resumes

LONG_ENUM = 20  # values
DEEP_NESTING = 3  # objects within objects, below the parameters themselves
LONG_TEXT = 40  # characters; a shorter sentence is a label, which each tool needs
LONG_EXAMPLE = 150  # characters
LARGE_SCHEMA = 200  # characters of JSON
FEWEST_SHARING_TOOLS = 3  # for a schema or a sentence to count as repeated

REFERENCE = re.compile(r'"\$\w*[rR]ef": "(?!#"|#/properties/)(?:#/(?:\$defs|definitions)/)?([^/"]*)')
SENTENCE = re.compile(r"(\S.*?(?:(?<!e\.g)(?<!i\.e)[.!?](?=\s+[A-Z]|\s*$)|$))\s?", re.MULTILINE)
EXAMPLE = re.compile(
    r"<example>.*?(?:</example>|\Z)"
    r"|^[ \t#*]*(?:usage )?examples?(?: \w+)?[*:]*(?::|[ \t]*$)\s*(?:```.*?```|.*?(?=\n\s*\n|\Z))",
    re.IGNORECASE | re.MULTILINE | re.DOTALL,
)


@dataclass(frozen=True)
class Edit:
    tool: int  # its index in the catalogue
    keys: Keys
    value: Any = None  # None removes the key


def schemas(schema: Any, keys: Keys = ("parameters",)) -> Iterator[tuple[Keys, Schema]]:
    """This schema and each one within it, outermost first. A default or an example is data, and is not entered.

    References are never followed, so recursive ones end.
    """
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
    return replace(tool, **{str(field): _with_value(getattr(tool, str(field)), keys, edit.value)})


def _with_value(holder: Any, keys: list[str | int], value: Any) -> Any:
    if not keys:
        return value
    key, *rest = keys
    copy = holder.copy()
    if rest or value is not None:
        copy[key] = _with_value(holder[key], rest, value) if rest else value
    else:
        del copy[key]
    return copy


@dataclass(frozen=True)
class Cut:
    kind: str
    advice: str
    edits: list[Edit]
    mechanical: bool = False  # the model is told the same, so no judgement is needed


def unused_definitions(tools: Tools) -> Iterator[Cut]:
    edits = []
    for at, tool in tools.items():
        for keyword in DEFINITIONS:
            if isinstance(defined := tool.parameters.get(keyword), dict):
                used = _referenced(tool.parameters | {keyword: {}}, defined)
                unused = [(keyword, name) for name in defined if name not in used] if used else [(keyword,)]
                edits += [Edit(at, ("parameters", *keys)) for keys in unused]
    yield Cut("unused-definitions", "drop the `$defs` that nothing refers to", edits, mechanical=True)


def generated_fields(tools: Tools) -> Iterator[Cut]:
    titles = [
        Edit(at, (*keys, "title")) for at, keys, schema in _all_schemas(tools) if _has_generated_title(keys, schema)
    ]
    yield Cut("titles", "drop the generated `title` fields", titles, mechanical=True)
    dialects = [Edit(at, (*keys, "$schema")) for at, keys, schema in _all_schemas(tools) if "$schema" in schema]
    yield Cut("dialect", "drop the `$schema` address", dialects, mechanical=True)


def schemas_repeated_in_a_tool(tools: Tools) -> Iterator[Cut]:
    for at in tools:
        if '"#/properties/' in _json(tools[at].parameters):  # moving a schema would break a reference into it
            continue
        for schema, sites in _copies(tools, [at], lambda sites: len(sites) > 1):
            defined = tools[at].parameters.get("$defs", {})
            name = _name(sites[0][1])
            if isinstance(defined, dict) and name not in defined and re.fullmatch(r"[\w-]+", name):
                edits = [Edit(at, ("parameters", "$defs"), defined | {name: schema})]
                edits += [Edit(at, keys, {"$ref": f"#/$defs/{name}"}) for _, keys in sites]
                advice = f"define the {len(sites)} copies of `{name}` once, in `$defs`"
                yield Cut("repeated-schema", advice, edits, mechanical=True)


def long_enums(tools: Tools) -> Iterator[Cut]:
    sites = defaultdict(list)
    for at, keys, schema in _all_schemas(tools):
        if isinstance(values := schema.get("enum"), list) and len(values) > LONG_ENUM:
            sites[len(values), _json(values)].append(Edit(at, (*keys, "enum")))
    for (count, _), edits in sites.items():
        advice = f"check the {count:,} values of `{_name(edits[0].keys[:-1])}` in the tool, and list them in its error"
        yield Cut("long-enum", advice, edits)


def schemas_repeated_across_tools(tools: Tools) -> Iterator[Cut]:
    for _, sites in _copies(tools, tools, lambda sites: len({at for at, _ in sites}) >= FEWEST_SHARING_TOOLS):
        advice = f"spell out the fields of `{_name(sites[0][1])}` in one tool, and take a plain object in the rest"
        yield Cut("repeated-schema", advice, [Edit(at, keys, {"type": "object"}) for at, keys in sites[1:]])


def deep_schemas(tools: Tools) -> Iterator[Cut]:
    for at, tool in tools.items():
        deep = [(keys, schema) for keys, schema in schemas(tool.parameters) if "properties" in schema]
        deep = [(keys, schema) for keys, schema in deep if keys.count("properties") == DEEP_NESTING]
        if deep:
            edits = [Edit(at, keys, {"type": "object"} | _only_keyword(schema, "description")) for keys, schema in deep]
            advice = f"take a plain object for `{_name(deep[0][0])}` and all else {DEEP_NESTING} levels down"
            yield Cut("deep-schema", advice, edits[::-1])


def long_examples(tools: Tools) -> Iterator[Cut]:
    for at, tool in tools.items():
        edits = [
            Edit(at, keys, shorter.strip())
            for keys, text in _texts(tool)
            if (shorter := EXAMPLE.sub(lambda found: found[0] * (len(found[0]) < LONG_EXAMPLE), text)) != text
        ]
        edits += [
            Edit(at, (*keys, keyword))
            for keys, schema in schemas(tool.parameters)
            for keyword in ("examples", "example")
            if len(_json(schema.get(keyword))) >= LONG_EXAMPLE
        ]
        yield Cut("long-example", "move the long examples to the tool's error message", edits)


def repeated_text(tools: Tools) -> Iterator[Cut]:
    sites: defaultdict[str, dict[tuple[int, Keys], None]] = defaultdict(dict)
    for at, tool in tools.items():
        for keys, text in _texts(tool):
            # A tool's opening sentence says what it is for, and stays.
            for sentence in SENTENCE.findall(text)[keys == ("description",) :]:
                if len(sentence) >= LONG_TEXT:
                    sites[sentence][at, keys] = None
    passages = defaultdict(list)
    for sentence, found in sites.items():
        if len({at for at, _ in found}) >= FEWEST_SHARING_TOOLS:
            passages[tuple(found)].append(sentence)
    for copies, passage in passages.items():
        edits = [
            Edit(at, keys, _without_sentences(set(passage), _value_at(tools[at], keys))) for at, keys in copies[1:]
        ]
        yield Cut("repeated-text", f'say once, not {len(copies):,} times: "{" ".join(passage)}"', edits)


# Mechanical cuts come first, so that their savings hold whether or not the others are made.
FINDERS = (
    unused_definitions,
    generated_fields,
    schemas_repeated_in_a_tool,
    long_enums,
    schemas_repeated_across_tools,
    deep_schemas,
    long_examples,
    repeated_text,
)


def _all_schemas(tools: Tools) -> Iterator[tuple[int, Keys, Schema]]:
    return ((at, keys, schema) for at, tool in tools.items() for keys, schema in schemas(tool.parameters))


def _texts(tool: Tool) -> Iterator[tuple[Keys, str]]:
    yield ("description",), tool.description
    for keys, schema in schemas(tool.parameters):
        if isinstance(text := schema.get("description"), str):
            yield (*keys, "description"), text


def _copies(
    tools: Tools, among: Iterable[int], enough: Callable[[list[tuple[int, Keys]]], bool]
) -> Iterator[tuple[Schema, list[tuple[int, Keys]]]]:
    """Large object schemas that occur often enough, largest first, and never one within another."""
    sites = defaultdict(list)
    for at, keys, schema in _all_schemas({at: tools[at] for at in among}):
        if len(keys) > 1 and "properties" in schema and len(text := _json(schema)) >= LARGE_SCHEMA:
            sites[text].append((at, keys))
    taken: set[tuple[int, Keys]] = set()
    for text in sorted(sites, key=len, reverse=True):
        free = [(at, keys) for at, keys in sites[text] if not any((at, keys[:n]) in taken for n in range(len(keys)))]
        if enough(free):
            taken.update(free)
            yield json.loads(text), free


def _referenced(root: Schema, defined: Schema) -> set[str]:
    used: set[str] = set()
    waiting: list[Any] = [root]
    while waiting:
        for name in REFERENCE.findall(_json(waiting.pop())):
            if name not in defined:  # an anchor or an escaped name, which could be any of them
                return set(defined)
            if name not in used:
                used.add(name)
                waiting.append(defined[name])
    return used


def _has_generated_title(keys: Keys, schema: Schema) -> bool:
    """Whether the title only repeats a name: its key's, or at the top that of a class or function."""
    if not isinstance(title := schema.get("title"), str):
        return False
    return " " not in title if len(keys) == 1 else _letters(title) == _letters(str(keys[-1]))


def _letters(text: str) -> str:
    return re.sub(r"[\W_]", "", text).casefold()


def _name(keys: Keys) -> str:
    """The innermost parameter or definition on the way to a schema."""
    named = [key for above, key in pairwise(keys) if above in ("properties", *DEFINITIONS)]
    return str(named[-1] if named else keys[-1])


def _value_at(tool: Tool, keys: Keys) -> Any:
    return reduce(getitem, keys[1:], getattr(tool, str(keys[0])))


def _without_sentences(passage: set[str], text: str) -> str:
    return SENTENCE.sub(lambda found: "" if found[1] in passage else found[0], text).strip()


def _only_keyword(schema: Schema, keyword: str) -> Schema:
    return {keyword: schema[keyword]} if keyword in schema else {}


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, default=str)
