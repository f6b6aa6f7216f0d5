"""Walks a call of one of the project's functions, within a budget that depends on what the call may be worth."""

import re

from msgspec.structs import replace

from toolcost.infer import (
    containers,
    limits,
    parameters,
    statements,
    widening,
)
from toolcost.infer.causes import STRUCTURAL, all_causes, only, passed, passing
from toolcost.infer.limits import OutOfSteps
from toolcost.infer.machine import Frame, Machine
from toolcost.infer.models import Call
from toolcost.infer.values import (
    NONE,
    Function,
    Instance,
    Items,
    Scope,
    Seq,
    Unknown,
    Value,
    options_of,
    sequence,
)
from toolcost.model.cause import Origin, Varies

_MEMOISERS = ("cache", "cached", "cache_resource", "cache_data")
_BUILDER = re.compile(
    "tool|schema|spec|def|prompt|instruction|system|agent|build|load|make|regist|render|setup|__init__"
)


def _qualified_name(machine: Machine, function: Function) -> str:
    owner = [function.owner.node.name] if function.owner else []
    return ".".join([machine.project.module_name(function.scope.module.path), *owner, function.node.name])


def enter(machine: Machine, function: Function, *args: Value) -> Value:
    """Call a function whose other arguments are not known."""
    call = Call(machine, function.place, sequence(list(args), function.place))
    return call_function(machine, function, call, unseen_caller=True)


def call_function(machine: Machine, function: Function, call: Call, *, unseen_caller: bool = False) -> Value:
    if machine.outside.wrappers and (wrapper := machine.outside.wrappers.get(_qualified_name(machine, function))):
        call.name = _qualified_name(machine, function)
        call.keywords = containers.updated(parameters.by_name(function, call), call.keywords)
        return (None if unseen_caller else wrapper(call)) or NONE
    on_route = id(function.node) in machine.route
    repeats = sum(frame.function is not None and frame.function.node is function.node for frame in machine.frames)
    depth = 0 if on_route else machine.frame.side_depth + (1 if not repeats or machine.frame.side_depth < 2 else 0)
    is_blind = on_route or any(isinstance(x, Unknown) for value in call.args.values for x in options_of(value))
    most = limits.BLIND_RECURSION if is_blind else limits.RECURSION
    if depth > limits.SIDE_DEPTH or machine.buried + len(machine.frames) > limits.CALL_DEPTH or repeats >= most:
        return _given_up(function, call, "is nested too deeply in other calls")
    outer, start, mark = machine.deadline, machine.steps, machine.heap.mark()
    if depth <= 1:
        machine.deadline = (
            machine.root_deadline if on_route else min(outer, start + _allowance(machine, function, call))
        )
    try:
        return _run(machine, function, call, depth, unseen_caller)
    except OutOfSteps:
        if depth != 1:
            raise
        machine.too_long.add(id(function.node))
        unknown = _given_up(function, call, "takes too many steps to follow")
        widening.give_up(machine, mark, replace(unknown, causes=()))
        return unknown
    finally:
        # Steps spent on the way to an anchor are not charged to a side call that happens to enclose them.
        machine.deadline = min(outer + (machine.steps - start) * on_route, max(machine.root_deadline, outer))


def _allowance(machine: Machine, function: Function, call: Call) -> int:
    """Most code that a route passes has no bearing on the prefix. What does is usually named for it."""
    guards = (guard for frame in machine.frames for guard in frame.guards if isinstance(guard, Unknown))
    acts_on_reply = any(only(guard.causes, Origin.STATE) for guard in guards) and machine.pace is not Varies.STEP
    if acts_on_reply or id(function.node) in machine.too_long:
        return limits.ERRAND_STEPS
    arguments = [*call.args.values, *(entry.value for entry in call.keywords.known.values())]
    given = [x for x in arguments if not (isinstance(x, Instance) and x.cls and x is arguments[0])]
    is_blind = bool(given) and all(isinstance(x, Unknown) or (isinstance(x, Instance) and x.assumed) for x in given)
    is_builder = machine.importing or _BUILDER.search(function.node.name)
    if is_builder and not is_blind and not only(all_causes(*given), Origin.STATE):
        return limits.BUILDER_STEPS
    return limits.SIDE_STEPS


def _given_up(function: Function, call: Call, why: str) -> Unknown:
    call.machine.gave_up = True
    return Unknown(f"`{function.node.name}` {why}", call.place, only(call.causes, Origin.USER, Origin.STATE))


def _run(machine: Machine, function: Function, call: Call, depth: int, unseen_caller: bool) -> Value:
    scope, mark, pace = Scope(function.scope.module, function.scope), machine.heap.mark(), machine.pace
    with machine.within(scope, None if unseen_caller else call.place) as frame:
        frame.function, frame.side_depth = function, depth
        machine.entered.add(id(function.node))
        if function.marks and any(mark.removesuffix("()").endswith(_MEMOISERS) for mark in function.marks):
            machine.pace = Varies.PROCESS
        try:
            parameters.bind_arguments(machine, function, call, unseen_caller=unseen_caller)
            value = _run_body(machine, function, frame)
        finally:
            machine.pace = pace
    if not scope.captured:
        machine.heap.forget(mark, set(scope.variables.values()))
    machine.finished.add(id(function.node))
    if isinstance(value, Seq) and value.born > mark.tick and only(value.value.causes, *STRUCTURAL):
        causes = passing(value.value.causes, call.place, "returned to here")
        machine.heap.write(value, Items(value.value.items, causes), value.place)
    return passed(value, call.place, "returned to here")


def _run_body(machine: Machine, function: Function, frame: Frame) -> Value:
    if function.node.generator:
        frame.yields = machine.seq([], function.place)
    frame.returns = machine.exits()
    outcome = NONE if statements.run_block(machine, function.node.body) else frame.result
    value = machine.gather(frame.returns, outcome, function.place)
    return frame.yields or value or Unknown(f"`{function.node.name}` always raises", function.place)
