"""Walks a route from its outermost end. A function that no caller reached is then walked on its own."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial

from toolcost.infer import assumptions, calls, classes, limits, loops, modules, statements
from toolcost.infer.callers import Route
from toolcost.infer.limits import OutOfSteps
from toolcost.infer.machine import Machine
from toolcost.infer.values import NONE, Class, Function, Module, Scope, Unknown, Value
from toolcost.model.cause import Place, Varies


def walk_route(machine: Machine, route: Route, collect: Callable[[bool], None]) -> None:
    """`collect` is called after each root, while what that root built is still there, and is told which is the last."""
    machine.route = route.functions
    loaded = [modules.load_module(machine, path, Place(path)) for path in reversed(route.modules)]
    for module in loaded:
        if isinstance(module, Module):
            for block in list(module.main_blocks):
                _root(machine, module.scope, partial(statements.run_block, machine, block.body), collect)
    for key, definition in reversed(route.functions.items()):
        # Once the budget is spent, only the functions of the starting file still get a share.
        is_home = definition.path == next(iter(route.functions.values())).path
        if key in machine.finished or definition.parent or (machine.steps > limits.FILE_STEPS and not is_home):
            continue
        modules.load_module(machine, definition.path, Place(definition.path))
        if isinstance(cls := assumptions.class_of(machine, definition, Place(definition.path)), Class):
            classes.lineage(machine, cls)
        if function := next((x for x in machine.defined if x.node is definition.node), None):
            _root(machine, function.scope.module.scope, partial(_enter, machine, function), collect)
    for module in list(machine.modules.values())[:1]:
        with machine.within(module.scope), machine.paced(Varies.RUN):
            _with_budget(machine, partial(collect, True))


def _root(machine: Machine, scope: Scope, walk: Callable[[], object], collect: Callable[[bool], None]) -> None:
    mark, defined = machine.heap.mark(), len(machine.defined)
    with machine.within(scope), machine.paced(Varies.RUN):
        _with_budget(machine, walk)
        _with_budget(machine, partial(collect, False))
        while defined < len(machine.defined):
            function, defined = machine.defined[defined], defined + 1
            if machine.route[id(function.node)].parent and id(function.node) not in machine.finished:
                machine.finished.add(id(function.node))
                _with_budget(machine, partial(_enter, machine, function))
                _with_budget(machine, partial(collect, False))
    machine.heap.undo(mark)


def _with_budget(machine: Machine, work: Callable[[], object]) -> None:
    share = limits.ROOT_STEPS if machine.steps < 2 * limits.FILE_STEPS else limits.SIDE_STEPS
    machine.deadline = machine.root_deadline = machine.steps + share
    with suppress(OutOfSteps):
        work()


def _enter(machine: Machine, function: Function) -> None:
    receiver: list[Value] = []
    if (cls := function.owner) and "builtins.staticmethod" not in function.marks:
        unknown = Unknown("no call of this method was found", function.place)
        receiver = [cls if "builtins.classmethod" in function.marks else assumptions.assume(machine, cls, unknown)]
        if id(function.node) in machine.finished and function.node.name == "__init__":
            return

    def call() -> Value:
        calls.enter(machine, function, *receiver)
        return NONE

    with loops.looping(machine, function.place) as loop:
        loop.assumed, start = True, machine.heap.mark()
        loops.run_pass(machine, loop, call)
        # What it leaves behind in an object or a global is there for the next call, as the turns of a chat are.
        if loop.sends and any(cell is not machine.last_sent for cell in machine.heap.overwritten(start)):
            loops.run_pass(machine, loop, call)
