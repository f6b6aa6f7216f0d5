"""Defining functions and calling anything."""

import re
from functools import partial

from msgspec.structs import replace

from toolcost.infer import (
    assignments,
    assumptions,
    attributes,
    classes,
    containers,
    expressions,
    limits,
    parameters,
    races,
    scopes,
    statements,
    widening,
)
from toolcost.infer.causes import STRUCTURAL, all_causes, only, passed, passing, tainted, union
from toolcost.infer.definitions import is_stub
from toolcost.infer.limits import OutOfSteps
from toolcost.infer.machine import Frame, Machine
from toolcost.infer.merge import merge
from toolcost.infer.models import Call
from toolcost.infer.values import (
    NONE,
    Bound,
    Class,
    Either,
    Entries,
    Function,
    Instance,
    Items,
    Lazy,
    Map,
    Native,
    Scope,
    Seq,
    Unknown,
    Value,
    options_of,
    sequence,
)
from toolcost.model.cause import Cause, Origin, Place, Varies
from toolcost.source import ir

_MEMOISERS = (
    "cache",
    "cache()",
    "cached",
    "cached()",
    "cache_resource",
    "cache_resource()",
    "cache_data",
    "cache_data()",
)
_LOGGERS = ("logging.", "loguru.", "structlog.", "warnings.")  # their arguments are not worth the steps
_BUILDER = re.compile(
    "tool|schema|spec|def|prompt|instruction|system|agent|build|load|make|regist|render|setup|__init__"
)
_GROWS = {"append": Seq, "extend": Seq, "insert": Seq, "setdefault": Map}


def make_function(machine: Machine, node: ir.Function) -> Function:
    scope, place = machine.frame.scope, machine.place(node)
    scope.captured = True

    def default(expression: ir.Expr) -> Value:
        with machine.at_start_up(scope):
            return expressions.evaluate(machine, expression)

    defaults: dict[str, Lazy] = {}
    for parameter in node.parameters:
        if parameter.default is not None and (machine.frame.function or machine.frame.loops):
            value = expressions.evaluate(machine, parameter.default)
            defaults[parameter.name] = Lazy(partial(passed, value, place, "a default here"), place)
        elif parameter.default is not None:
            defaults[parameter.name] = Lazy(partial(default, parameter.default), place)
    function = Function(node, scope, place, machine.map(Entries(), place), defaults)
    if id(node) in machine.route:
        machine.defined.append(function)
    return function


def define_function(machine: Machine, node: ir.Function) -> None:
    if not any(isinstance(x, ir.Attribute) and x.attr in ("setter", "deleter") for x in node.decorators):
        function = make_function(machine, node)
        value = decorate(machine, function, node.decorators, function.place)
        scopes.bind(machine, machine.frame.scope, node.name, value, function.place)


def decorate(machine: Machine, target: Function | Class, decorators: list[ir.Expr], place: Place) -> Value:
    """A decorator whose result is not known is taken to leave the function as it is, and is noted on it."""
    value: Value = target
    for node in reversed(decorators):
        decorator = expressions.evaluate(machine, node)
        is_modelled = not isinstance(decorator, Unknown) or machine.outside.calls.find(decorator.name)
        result = invoke(machine, decorator, place, value) if is_modelled else decorator
        if isinstance(result, Either):
            result = next((x for x in result.options if isinstance(x, Function | Instance | Class)), result)
        if isinstance(result, Function | Class | Instance | Map | Bound):
            value = result
        elif isinstance(decorator, Unknown):
            for marked in {target, value} if isinstance(value, Function | Class) else {target}:
                marked.marks.append(decorator.name)
    return value


def evaluate_call(machine: Machine, node: ir.Call) -> Value:
    place = machine.place(node)
    if isinstance(method := node.func, ir.Attribute):
        receiver = expressions.evaluate(machine, method.value)
        if kind := _GROWS.get(method.attr):
            receiver = assignments.opened(machine, method.value, receiver, kind)
        callee = attributes.get(machine, receiver, method.attr, place)
    else:
        callee = expressions.evaluate(machine, node.func)
    if isinstance(callee, Unknown) and callee.name.startswith(_LOGGERS):
        return Unknown("it comes from a logger", place, name=f"{callee.name}()")
    args = expressions.evaluate_items(machine, node.args)
    call = Call(machine, place, args, expressions.evaluate_keywords(machine, node.keywords))
    machine.awaits += node.awaited
    start, awaits = machine.heap.mark(), machine.awaits
    value = call_value(machine, callee, call)
    if machine.awaits > awaits and not node.awaited:  # a coroutine that is left to be run later
        races.note_task(machine, start)
    return value


def invoke(machine: Machine, callee: Value, place: Place, *args: Value) -> Value:
    return call_value(machine, callee, Call(machine, place, sequence(list(args), place)))


def call_value(machine: Machine, callee: Value, call: Call) -> Value:
    machine.spend()
    match callee:
        case Function():
            return _call_function(machine, callee, call)
        case Unknown():
            return _call_outside(machine, callee, call)
        case Bound(Function() as method, (Instance(assumed=True) as receiver,)) if is_stub(method.node):
            overrides = assumptions.methods_named(machine, method.node.name, call.place, receiver.causes)
            return _call_any(machine, overrides, call) or call.unknown(f"`{method.node.name}` is left to a subclass")
        case Bound(function, args, keywords):
            bound = classes.with_receiver(call, *args)
            bound.keywords = containers.updated(keywords, call.keywords)
            return call_value(machine, function, bound)
        case Class():
            return classes.construct(machine, callee, call)
        case Native(model):
            return model(call) or NONE
        case Instance() if special := attributes.method_of(machine, callee, "__call__"):
            return call_value(machine, special, call)
        case Instance(library=library) if library:
            return _call_outside(machine, Unknown("", call.place, (), f"{library}()", callee), call)
        case Either((option,), causes):
            return tainted(call_value(machine, option, call), causes)
        case Either(options, causes):
            callable_options = [option for option in options if option != NONE]
            return _call_any(machine, callable_options, call, Unknown("", call.place, causes)) or NONE
    return call.unknown("what is called here is not known")


def _call_any(machine: Machine, callees: list[Value], call: Call, condition: Value = NONE) -> Value | None:
    def call_one(callee: Value) -> Value:
        return call_value(machine, callee, Call(machine, call.place, call.args, call.keywords, receivers=receivers))

    causes = condition.causes if isinstance(condition, Unknown) else ()
    objects = tuple(callee.receiver for callee in callees if isinstance(callee, Unknown) and callee.receiver)
    receivers = Either(objects, causes) if len(objects) > 1 else None
    changes_nothing = all(isinstance(x, Unknown) and not isinstance(x.receiver, Seq | Map) for x in callees)
    if len(callees) < 2 or changes_nothing:
        return merge([call_one(callee) for callee in callees], call.place, causes) if callees else None
    return machine.fork(condition, [partial(call_one, callee) for callee in callees], call.place)


def _call_outside(machine: Machine, callee: Unknown, call: Call) -> Value:
    name = call.name = callee.name
    call.receiver, method = callee.receiver, call.method
    if (wrapper := machine.outside.wrappers.get(name.replace("()", ""))) and (value := wrapper(call)):
        return value
    if method == "__init__" and isinstance(callee.receiver, Instance):
        classes.initialise(machine, callee.receiver, call)
        return NONE
    if method[:1].isupper() and method.isidentifier() and not name.startswith(("?", "reply")):
        made = classes.initialise(machine, Instance(None, name, machine.map(Entries(), call.place), call.place), call)
        return made if machine.outside.calls.find(name) else machine.outside.unmodelled(call) or made
    if call.receiver is None and "." in name and callee.causes:
        call.receiver = callee
    if (value := machine.outside.calls.apply(call)) is not None:
        return value
    if name.startswith("?") and (
        value := _call_any(machine, assumptions.methods_named(machine, method, call.place, callee.causes), call)
    ):
        return value
    # A look-up by the caller's id is as personal as the id, but a clock among the arguments proves nothing.
    carried = (
        only(call.causes, Origin.USER, Origin.STATE)
        if not isinstance(callee.receiver, Instance)
        else _of_arguments(call)
    )
    causes = passing(union(callee.causes, carried), call.place, "passed through a call here")
    reason = callee.reason if name.startswith(("?", "reply")) else ""
    result = call.unknown(reason, causes)
    return machine.outside.unmodelled(call) or Unknown(
        result.reason, result.place, causes, result.name, callee.receiver
    )


def _of_arguments(call: Call) -> tuple[Cause, ...]:
    return only(Call(call.machine, call.place, call.args, call.keywords).causes, Origin.USER, Origin.STATE)


def qualified_name(machine: Machine, function: Function) -> str:
    owner = [function.owner.node.name] if function.owner else []
    return ".".join([machine.project.module_name(function.scope.module.path), *owner, function.node.name])


def enter(machine: Machine, function: Function, *args: Value) -> Value:
    """Call a function whose other arguments are not known."""
    call = Call(machine, function.place, sequence(list(args), function.place))
    return _call_function(machine, function, call, unseen_caller=True)


def _call_function(machine: Machine, function: Function, call: Call, *, unseen_caller: bool = False) -> Value:
    if machine.outside.wrappers and (wrapper := machine.outside.wrappers.get(qualified_name(machine, function))):
        call.name = qualified_name(machine, function)
        call.keywords = containers.updated(parameters.by_name(function, call), call.keywords)
        return (None if unseen_caller else wrapper(call)) or NONE
    on_route = id(function.node) in machine.route
    repeats = sum(frame.function is not None and frame.function.node is function.node for frame in machine.frames)
    depth = 0 if on_route else machine.frame.side_depth + (1 if not repeats or machine.frame.side_depth < 2 else 0)
    is_blind = on_route or any(isinstance(x, Unknown) for value in call.args.values for x in options_of(value))
    most = limits.BLIND_RECURSION if is_blind else limits.RECURSION
    if depth > limits.SIDE_DEPTH or len(machine.frames) > limits.CALL_DEPTH or repeats >= most:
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
        if function.marks and any(mark.endswith(_MEMOISERS) for mark in function.marks):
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
