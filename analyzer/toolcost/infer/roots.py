"""Walks a route from its outermost end. A function that no caller reached is then walked on its own."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from toolcost.infer import assumptions, classes, limits, loops, modules, stack, statements
from toolcost.infer.callers import Route
from toolcost.infer.definitions import Definition, statements_in
from toolcost.infer.limits import OutOfSteps
from toolcost.infer.machine import Machine
from toolcost.infer.values import NONE, Class, Function, Module, Scope, Unknown, Value
from toolcost.model.cause import Place, Varies
from toolcost.source import ir

# Called after each root, while what that root built is still there, and told whether it is the last call. It returns
# how much has been found so far.
Collect = Callable[[bool], int]


def walk_route(machine: Machine, route: Route, collect: Collect) -> None:
    machine.route, roots = route.functions, _Roots(machine, collect)
    machine.route_modules = route.modules
    # Those that import the others go first, so that the others are loaded in the program's own order.
    paths = sorted(route.modules, key=lambda path: _imports_among(machine, path, route))[::-1]
    loaded = [modules.load_module(machine, path, Place(path)) for path in paths]
    for module in loaded:
        for block in list(module.main_blocks) if isinstance(module, Module) else ():
            assert isinstance(module, Module)
            roots.walk(module.scope, partial(statements.run_block, machine, block.body), limits.ROOT_STEPS)
    for definition in _callers_first(route):
        key, is_home = id(definition.node), definition.path == route.start
        may_go_on = roots.fruitless < limits.FRUITLESS_STEPS and machine.steps < limits.FILE_STEPS
        is_wanted = key not in machine.finished and not definition.parent and (is_home or may_go_on)
        if is_wanted and (function := _function_of(machine, definition)):
            steps = limits.ROOT_STEPS if is_home else limits.CALLER_STEPS
            roots.walk(function.scope.module.scope, partial(_enter, machine, function), steps)
    for module in list(machine.modules.values())[:1]:
        with machine.within(module.scope), machine.paced(Varies.RUN):
            roots.with_budget(partial(collect, True), limits.FILE_STEPS)


def _callers_first(route: Route) -> list[Definition]:
    """Anchors may call one another. Whatever is reached through a caller need not be walked on its own."""
    waiting, ordered = dict(reversed(route.functions.items())), []
    while waiting:
        stack = [waiting.pop(next(iter(waiting)))]
        while stack:
            last = stack[-1]
            callers = (key for key, x in waiting.items() if x.path == last.path and last.node.name in x.node.calls)
            if caller := next(callers, None):
                stack.append(waiting.pop(caller))
            else:
                ordered.append(stack.pop())
    return ordered


def _imports_among(machine: Machine, path: str, route: Route) -> int:
    source = machine.project.module(path) if len(route.modules) > 1 else None
    imports = [x for x in statements_in(source.body) if isinstance(x, ir.Import)] if source else []
    names = ((name, x.level) for x in imports for name in (x.module, f"{x.module}.{x.name}".lstrip(".")))
    return len({modules.resolve(machine, name, path, level) for name, level in names} & route.modules.keys())


def is_cut_short(machine: Machine, route: Route) -> bool:
    """Whether some of the starting file's own anchors may not have been reached."""
    module = machine.modules.get(route.start)
    unfinished = (x for key, x in route.functions.items() if key in machine.entered and key not in machine.finished)
    return any(x.path == route.start for x in unfinished) or bool(
        module and module.cut_short and route.start in route.modules
    )


def _function_of(machine: Machine, definition: Definition) -> Function | None:
    if isinstance(cls := assumptions.class_of(machine, definition, Place(definition.path)), Class):
        classes.lineage(machine, cls)
    return next((function for function in machine.defined if function.node is definition.node), None)


@dataclass
class _Roots:
    machine: Machine
    collect: Collect
    found: int = 0
    fruitless: int = 0  # steps spent on roots that found nothing new

    def walk(self, scope: Scope, root: Callable[[], object], steps: int) -> None:
        machine, found = self.machine, self.found
        mark, defined, start = machine.heap.mark(), len(machine.defined), machine.steps
        with machine.within(scope), machine.paced(Varies.RUN):
            self._walk_and_collect(root, steps)
            while defined < len(machine.defined):
                function, defined = machine.defined[defined], defined + 1
                if machine.route[id(function.node)].parent and id(function.node) not in machine.finished:
                    machine.finished.add(id(function.node))
                    self._walk_and_collect(partial(_enter, machine, function), steps)
        machine.heap.undo(mark)
        self.fruitless += machine.steps - start if self.found == found else 0

    def _walk_and_collect(self, root: Callable[[], object], steps: int) -> None:
        def collect() -> None:
            self.found = self.collect(False)

        self.with_budget(root, steps if self.machine.steps < limits.FILE_STEPS else limits.BUILDER_STEPS)
        self.with_budget(collect, limits.ROOT_STEPS)

    def with_budget(self, work: Callable[[], object], steps: int) -> None:
        self.machine.deadline = self.machine.root_deadline = self.machine.steps + steps
        try:
            work()
        except OutOfSteps:
            self.machine.gave_up = True


def _enter(machine: Machine, function: Function) -> None:
    receiver: list[Value] = []
    if (cls := function.owner) and "builtins.staticmethod" not in function.marks:
        unknown = Unknown("no call of this method was found", function.place)
        receiver = [cls if "builtins.classmethod" in function.marks else assumptions.assume(machine, cls, unknown)]
        if id(function.node) in machine.finished and function.node.name == "__init__":
            return

    def call() -> Value:
        stack.enter(machine, function, *receiver)
        return NONE

    with loops.looping(machine, function.place) as loop:
        loop.assumed, start = True, machine.heap.mark()
        loops.run_pass(machine, loop, call)
        # What it leaves behind in an object or a global is there for the next call, as the turns of a chat are.
        if loop.sends and any(cell is not machine.last_sent for cell in machine.heap.overwritten(start)):
            loops.run_pass(machine, loop, call)
