"""A CrewAI agent's tools: its own, and those for delegating and remembering."""

import dataclasses
import re
from collections import Counter
from hashlib import sha256

from msgspec.structs import replace

from toolcost.infer import api
from toolcost.infer.api import Call, Const, Instance, Items, Machine, Map, Value
from toolcost.libraries import schemas
from toolcost.libraries.frameworks.langchain import tools as langchain_tools
from toolcost.libraries.schemas import shaping
from toolcost.libraries.shared.arguments import expanded, given, settings_of
from toolcost.libraries.shared.callbacks import is_callback
from toolcost.libraries.shared.stock import stock_tool
from toolcost.libraries.shared.tool_declarations import declared, tool_options
from toolcost.libraries.shared.tool_lists import LISTED_AT_RUN_TIME, name_of, not_followed, unknown_tools
from toolcost.model.cause import Place

_LONGEST_NAME = 64
_LIMITS = {"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"}
# The tokens of each description, and of its parameters' texts.
_DELEGATION = {
    "delegate_work_to_coworker": (61, {"task": 4, "context": 5, "coworker": 9}),
    "ask_question_to_coworker": (64, {"question": 4, "context": 5, "coworker": 8}),
}
_ELSEWHERE = {
    "mcps": LISTED_AT_RUN_TIME,
    "apps": "a platform lists these tools when the program runs",
}


def _drop_limits(draft: schemas.Draft) -> None:
    shaping.drop_keys(draft.parameters or {}, *_LIMITS)


_STYLE = schemas.Style(
    description="raw", titles="none", references="inlined", defaults=False, strict=True, class_docstring=False
)
_CLAUDE_STYLE = dataclasses.replace(_STYLE, finish=_drop_limits)


def _sent_name(name: Value) -> Value:
    if (text := api.string_of(name)) is None:
        return name
    text = re.sub("(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "_", text).lower()
    text = re.sub(r"^(?=\d)", "_", "_".join(re.findall("[a-z0-9]+", re.sub("['\"]", "", text))))
    if len(text) > _LONGEST_NAME:
        text = f"{text[: _LONGEST_NAME - 9].rstrip('_')}_{sha256(text.encode()).hexdigest()[:8]}"
    return Const(text)


def _from_langchain(tool: Call, style: schemas.Style) -> Items | Value:
    if (name := tool.get("name")) is None or (parameters := tool.get("parameters")) is None:
        return unknown_tools("a LangChain tool is defined outside the project", tool.place)
    parameters = schemas.reshaped(tool.machine, parameters, style, tool.place)
    fields = {"name": _sent_name(name), "description": tool.arg(0, "description"), "parameters": parameters}
    return tool.machine.map(fields, tool.place)


def _definition(machine: Machine, tool: Value, style: schemas.Style, place: Place) -> Items | Value:
    if is_callback(tool):
        options = tool_options(machine, tool, place) or Call(machine, place)
        name = options.get("name") or api.get_attribute(machine, tool, "__name__", place)
        return schemas.function_definition(machine, tool, style, name=_sent_name(name))
    if isinstance(tool, Instance) and tool.library.startswith("langchain"):
        return _from_langchain(
            settings_of(machine, langchain_tools.definition(machine, tool, place), tool.place), style
        )
    if not isinstance(tool, Instance) or (method := api.method_of(machine, tool, "_run")) is None:
        return not_followed(tool, place)
    return schemas.function_definition(
        machine,
        method,
        style,
        name=_sent_name(api.get_attribute(machine, tool, "name", place)),
        description=api.get_attribute(machine, tool, "description", place),
        schema=declared(machine, tool, "args_schema"),
    )


def _numbered(machine: Machine, tools: Items) -> Items:
    """The second tool of a name gets `_2`."""
    seen: Counter[str | None] = Counter()
    items = []
    for item in tools.items:
        name = name_of(item.value) if item.certain else None
        seen[name] += 1
        if name and seen[name] > 1 and isinstance(tool := item.value, Map):
            entries = api.with_entry(tool.value, Const("name"), Const(f"{name}_{seen[name]}"), tool.made)
            item = replace(item, value=machine.map(entries, tool.made))
        items.append(item)
    return Items(tuple(items), tools.causes)


def offered(agent: Call, own: Value | None, coworkers: list[Value], *, to_claude: bool, remembers: bool) -> Items:
    """`coworkers` are the roles that it may delegate to."""
    machine, place, style = agent.machine, agent.place, _CLAUDE_STYLE if to_claude else _STYLE
    pieces = [expanded(machine, own, place, lambda tool: _definition(machine, tool, style, place))]
    if coworkers:
        roles = [x for role in coworkers for x in (Const(", "), role)]
        delegation = [
            stock_tool(machine, place, name, size, *roles, closed=True, **texts)
            for name, (size, texts) in _DELEGATION.items()
        ]
        pieces.append(api.sequence(delegation, place))
    pieces += [unknown_tools(reason, place) for key, reason in _ELSEWHERE.items() if given(agent.get(key))]
    if remembers:
        memory = [
            stock_tool(machine, place, "search_memory", 120, closed=True, queries=30),
            stock_tool(machine, place, "save_to_memory", 42, closed=True, contents=30),
        ]
        pieces.append(api.sequence(memory, place))
    return _numbered(machine, api.chained(pieces))
