"""The state of one inference: the heap, the call stack, and the forks that are open."""

from __future__ import annotations

from collections.abc import Callable, Collection, Hashable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeVar

from msgspec import Struct

from toolcost.infer import limits
from toolcost.infer.causes import choice_under, chosen_at
from toolcost.infer.definitions import Definition
from toolcost.infer.heap import Cell, Changes, Heap, Mark
from toolcost.infer.limits import OutOfSteps
from toolcost.infer.merge import capped, merge, merge_contents
from toolcost.infer.models import Outside
from toolcost.infer.values import (
    NONE,
    Const,
    Entries,
    Entry,
    Function,
    Instance,
    Items,
    Map,
    Module,
    Scope,
    Seq,
    SeqKind,
    Unknown,
    Value,
    sequence,
)
from toolcost.model.cause import Cause, Hop, Origin, Place, Varies
from toolcost.source import ir
from toolcost.source.project import Project

T = TypeVar("T")
Way = Callable[[], Value | None]  # None if the path does not go on: it returned, jumped or raised


class Path(Struct):
    changes: Changes
    value: Value
    guards: Sequence[Value]  # the tests that set it apart from the paths after it
    place: Place | None = None  # of its `return`


class Exits(Struct):
    """The paths that left early for one point, such as the end of a function."""

    mark: Mark
    depth: int  # how many of the frame's guards were open at the start
    paths: list[Path] = []


class LoopRun(Struct, eq=False):
    place: Place
    breaks: Exits
    limit: int | None = None
    passes: int = 0
    sends: bool = False  # a pass sent a request and went on to the next
    distinct: bool = False  # its passes work on different known items
    on_many: bool = False  # the current item stands for any number like it,
    in_history: bool = False  # and those are earlier messages
    cut_by: tuple[Cause, ...] = ()  # a `break` that leaves older messages out
    continues: Exits | None = None
    endings: list[Value] = []  # the innermost test on each way out
    first_sent: dict[Hashable, int] = {}
    assumed: bool = False  # not in the code: an entry point that is called again


class Frame(Struct):
    scope: Scope
    returns: Exits
    place: Place | None = None  # of the call
    function: Function | None = None
    receiver: Value | None = None
    guards: list[Value] = []  # undecided tests around the current statement
    passed: list[Value] = []  # undecided tests whose other way has left
    loops: list[LoopRun] = []
    yields: Seq | None = None
    forked: bool = False
    result: Value | None = None  # of a return that every path takes
    side_depth: int = 0
    serves_callers: bool = False


class Machine:
    def __init__(self, project: Project, outside: Outside) -> None:
        self.project, self.outside = project, outside
        self.heap = Heap()
        self.frames: list[Frame] = []
        self.modules: dict[str, Module] = {}
        self.buried = 0  # frames that wait for something that is evaluated on demand
        self.importing = 0
        self.steps = 0
        self.awaits = 0
        self.deadline = self.root_deadline = limits.ROOT_STEPS
        self.pace = Varies.RUN  # how often the current code is evaluated
        self.route: dict[int, Definition] = {}  # by id of the node: functions on the way to an anchor
        self.route_modules: Collection[str] = ()
        self.defined: list[Function] = []  # those of them that have been defined,
        self.entered: set[int] = set()  # entered,
        self.finished: set[int] = set()  # and walked to their end
        self.last_sent: Cell[Value] = Cell(Const(0), Place(""))  # a cell, so that it follows the path
        self.too_long: set[int] = set()  # ids of the functions that ran out of steps
        self.gave_up = False  # on some call, whose effects are therefore missing
        self.memos: dict[Hashable, Any] = {}
        self._places: dict[tuple[ir.Module, int, int], Place] = {}

    @property
    def frame(self) -> Frame:
        return self.frames[-1]

    @property
    def loops(self) -> list[LoopRun]:
        return [loop for frame in self.frames for loop in frame.loops]

    def place(self, node: ir.Node) -> Place:
        source = self.frames[-1].scope.module.source
        if (place := self._places.get(span := (source, node.start, node.end))) is None:
            place = self._places[span] = source.place(node)
        return place

    def spend(self, steps: int = 1) -> None:
        self.steps += steps
        if self.steps > self.deadline:
            raise OutOfSteps

    def cause(self, origin: Origin, what: str, place: Place, note: str, varies: Varies | None = None) -> Cause:
        """Unless it has a pace of its own, a value changes as often as the code that makes it is evaluated."""
        born = 0 if varies or self.pace is Varies.PROCESS else self.heap.next_tick()
        return Cause(origin, varies or self.pace, what, (Hop(place, note),), born=born)

    def seq(self, contents: Items | list[Value], place: Place, kind: SeqKind = "list") -> Seq:
        items = contents if isinstance(contents, Items) else sequence(contents, place)
        self.steps += len(items.items) // 8
        return self.heap.add(Seq(kind, capped(items), place))

    def map(self, contents: Entries | dict[str, Value], place: Place) -> Map:
        if isinstance(contents, dict):
            contents = Entries({key: Entry(Const(key), value, place) for key, value in contents.items()})
        return self.heap.add(Map(contents, place))

    def instance(self, library: str, place: Place, /, *args: Value, **fields: Value) -> Instance:
        return Instance(None, library, self.map(fields, place), place, args)

    def exits(self) -> Exits:
        return Exits(self.heap.mark(), len(self.frame.guards) if self.frames else 0)

    @contextmanager
    def paced(self, pace: Varies) -> Iterator[None]:
        outer, self.pace = self.pace, pace
        try:
            yield
        finally:
            self.pace = outer

    @contextmanager
    def within(self, scope: Scope, place: Place | None = None) -> Iterator[Frame]:
        self.frames.append(frame := Frame(scope, Exits(self.heap.mark(), 0), place))
        try:
            yield frame
        finally:
            self.frames.pop()

    @contextmanager
    def at_start_up(self, scope: Scope) -> Iterator[None]:
        """Evaluate on demand what the program evaluates once, apart from the current stack and its budget."""
        outer = self.frames, self.deadline, self.root_deadline, self.steps, self.last_sent
        self.buried += len(self.frames)
        self.frames, self.last_sent = [], Cell(Const(0), Place(""))
        self.deadline = self.root_deadline = min(self.steps, limits.FILE_STEPS) + limits.ROOT_STEPS
        try:
            with self.heap.lasting(), self.paced(Varies.PROCESS), self.within(scope):
                yield
        finally:
            self.frames, deadline, root_deadline, start, self.last_sent = outer
            self.buried -= len(self.frames)
            self.deadline, self.root_deadline = deadline + self.steps - start, root_deadline + self.steps - start

    def fork(self, condition: Value, ways: Sequence[Way], place: Place) -> Value | None:
        """Walk each way from the same state, and merge those that go on."""
        frame, mark, paths = self.frame, self.heap.mark(), []
        frame.forked = True
        frame.guards.append(condition)
        try:
            for way in ways:
                passed = len(frame.passed)
                if (value := way()) is not None:
                    paths.append(Path(self.heap.changes(mark), value, [condition]))
                del frame.passed[passed:]
                self.heap.undo(mark)
        finally:
            frame.guards.pop()
        if len(paths) < len(ways):
            frame.passed.append(condition)
        return self._join(mark, paths, place)

    def change_any(self, targets: Sequence[T], change: Callable[[T], object], place: Place) -> None:
        """Change one of several objects. Each is then changed on some paths only."""

        def way(target: T) -> Way:
            return lambda: (change(target), NONE)[1]

        if len(targets) > 1:
            self.fork(NONE, [way(target) for target in targets], place)
        elif targets:
            change(targets[0])

    def leave(self, exits: Exits, value: Value = NONE, place: Place | None = None) -> None:
        exits.paths.append(Path(self.heap.changes(exits.mark), value, self.frame.guards[exits.depth :], place))

    def gather(self, exits: Exits, value: Value | None, place: Place) -> Value | None:
        """Merge the paths that left early with the current one, which has this value if it is still going."""
        if not exits.paths:
            return value
        if value is not None:
            self.leave(exits, value)
        self.heap.undo(exits.mark)
        return self._join(exits.mark, exits.paths, place)

    def _join(self, mark: Mark, paths: list[Path], place: Place) -> Value | None:
        if not paths:
            return None
        changes, value = paths[-1].changes, paths[-1].value
        for path in reversed(paths[:-1]):
            choice = choice_under(*path.guards)
            self.steps += (len(changes) + len(path.changes)) // 8
            if path.value is not value:
                value = merge([path.value, value], place, chosen_at(choice, path.place or place))
            for cell in changes.keys() - path.changes.keys():
                if cell.born <= mark.tick:
                    path.changes[cell] = cell.value, changes[cell][1]
            for cell, (held, written) in path.changes.items():
                if cell in changes:
                    held = merge_contents(held, changes[cell][0], written, choice)
                elif cell.born <= mark.tick:
                    held = merge_contents(held, cell.value, written, choice)
                changes[cell] = held, written
        for cell, (held, written) in changes.items():
            self.heap.write(cell, held, written)
        return value

    def unknown(self, reason: str, node: ir.Node) -> Unknown:
        return Unknown(reason, self.place(node))
