"""Ways of declaring a tool that several frameworks have in common."""

from dataclasses import replace

from toolcost.infer import api
from toolcost.infer.api import Bound, Call, Const, Function, Instance, Machine, Map, Native, Unknown, Value
from toolcost.libraries.shared.arguments import settings_of
from toolcost.model.cause import Place

_OPTIONS = "<tool options>"


def tool_decorator(call: Call) -> Value:
    """The model of `@tool`, `@tool(...)` and `@tool("name")`."""
    first, options = call.get("func", 0), call.keywords
    if first and api.is_text(first):
        options = api.with_entry(options, Const("name"), first, call.place)
        first = None

    def decorated(function: Value) -> Value:
        """A copy that knows its options, so that it can still be called, or be a method."""
        if isinstance(function, Bound):
            return Bound(decorated(function.function), function.args, function.keywords)
        if not isinstance(function, Function):
            return function
        held = call.machine.map(options, call.place)
        fields = api.with_entry(function.fields.value, Const(_OPTIONS), held, call.place)
        return replace(function, fields=call.machine.map(fields, call.place))

    return decorated(first) if first else Native(lambda inner: decorated(inner.arg(0)))


def tool_options(machine: Machine, function: Value, place: Place) -> Call | None:
    """The arguments of its decorator, if it has one."""
    held = api.find_attribute(machine, function, _OPTIONS, place)
    return settings_of(machine, held, place) if isinstance(held, Map) else None


def declared(machine: Machine, tool: Instance, name: str) -> Value | None:
    """An attribute that the project sets, on the object or in its class."""
    value = api.find_attribute(machine, tool, name, tool.place)
    return None if isinstance(value, Unknown) and value.receiver is tool else value
