"""Ways of declaring a tool that several frameworks have in common."""

from dataclasses import replace

from toolcost.infer import attributes, containers, formatting
from toolcost.infer.machine import Machine
from toolcost.infer.models import Call
from toolcost.infer.snapshot import lift
from toolcost.infer.text import concat, hole, is_text
from toolcost.infer.values import Bound, Const, Function, Instance, Items, Map, Native, Text, Unknown, Value
from toolcost.libraries.frameworks import settings_of, stock_text, unknown_tools
from toolcost.libraries.mcp.clients import LISTED_AT_RUN_TIME
from toolcost.model.cause import Place

_OPTIONS = "<tool options>"


def tool_decorator(call: Call) -> Value:
    """The model of `@tool`, `@tool(...)` and `@tool("name")`."""
    first, options = call.get("func", 0), call.keywords
    if first and is_text(first):
        options = containers.with_entry(options, Const("name"), first, call.place)
        first = None

    def decorated(function: Value) -> Value:
        """A copy that knows its options, so that it can still be called, or be a method."""
        if isinstance(function, Bound):
            return Bound(decorated(function.function), function.args, function.keywords)
        if not isinstance(function, Function):
            return function
        held = call.machine.map(options, call.place)
        fields = containers.with_entry(function.fields.value, Const(_OPTIONS), held, call.place)
        return replace(function, fields=call.machine.map(fields, call.place))

    return decorated(first) if first else Native(lambda inner: decorated(inner.arg(0)))


def tool_options(machine: Machine, function: Value, place: Place) -> Call | None:
    """The arguments of its decorator, if it has one."""
    held = attributes.find(machine, function, _OPTIONS, place)
    return settings_of(machine, held, place) if isinstance(held, Map) else None


def declared(machine: Machine, tool: Instance, name: str) -> Value | None:
    """An attribute that the project sets, on the object or in its class."""
    value = attributes.find(machine, tool, name, tool.place)
    return None if isinstance(value, Unknown) and value.receiver is tool else value


def not_followed(tool: Value, place: Place) -> Items | Value:
    """What is left when a tool is neither a function nor of a class that is understood."""
    if not isinstance(tool, Instance):
        return tool if isinstance(tool, Unknown | Map) else unknown_tools("this tool is not followed", place)
    kind = tool.library.rpartition(".")[2] or "this object"
    return unknown_tools(
        LISTED_AT_RUN_TIME if "MCP" in kind else f"`{kind}` is defined outside the project", tool.place
    )


def stock_tool(
    machine: Machine, place: Place, name: str, tokens: int, /, *rest: Value, closed: bool = False, **texts: int
) -> Value:
    """A library's own tool. Its wording is given as tokens: of the description, and of each string parameter's text."""
    properties = {key: {"type": "string", "description": stock_text(size)} for key, size in texts.items()}
    schema = {"type": "object", "properties": properties, "required": list(texts)}
    label = Const(f"[{name}]")  # keeps two stand-ins from reading as one description
    definition = {
        "name": name,
        "description": concat([label, stock_text(tokens - len(name) // 5), *rest], place),
        "parameters": schema | ({"additionalProperties": False} if closed else {}),
    }
    return lift(machine, definition, place)


def in_prose(machine: Machine, tools: Items, place: Place) -> Value:
    """Definitions as a prompt lists them: a name, a description and the parameters."""
    pieces: list[Value] = [Text((hole(tools.causes),))] if tools.causes else []
    for tool in tools.values:
        fields = settings_of(machine, tool, place)
        inputs = settings_of(machine, fields.get("parameters"), place).get("properties")
        for part in filter(None, [fields.get("name") or tool, fields.get("description"), inputs]):
            pieces += [formatting.to_text(machine, part, place), Const("\n")]
    return concat(pieces, place)
