"""The user's functions that a framework calls."""

from collections.abc import Callable
from functools import partial

from toolcost.infer import api
from toolcost.infer.api import Bound, Call, Function, Machine, Native, Value
from toolcost.model.cause import Place, Varies


def is_callback(value: Value | None) -> bool:
    return isinstance(value, Function | Bound)


def call_back(machine: Machine, function: Value, pace: Varies, place: Place, *args: Value) -> Value:
    """Call the user's function as often as the framework does, with as many of the arguments as it takes."""
    target = function.function if isinstance(function, Bound) else function
    if isinstance(target, Function) and all(x.kind != "*" for x in target.node.parameters):
        taken = sum(x.kind == "positional" for x in target.node.parameters)
        args = args[: taken - (len(function.args) if isinstance(function, Bound) else 0)]
    step = partial(api.invoke, machine, function, place, *args)
    with machine.paced(pace):
        return api.counting_on(machine, step) if pace is Varies.STEP else step()


def as_decorator(call: Call, decorate: Callable[[Value], Value]) -> Value:
    """The result of a decorator that may stand bare or be given options first."""
    function = call.get("func", 0)
    return decorate(function) if function else Native(lambda inner: decorate(inner.arg(0)))
