"""What several threads or tasks add to one container lands in the order in which they happen to run."""

from collections import Counter
from typing import Any

from msgspec.structs import replace

from toolcost.infer.causes import union
from toolcost.infer.heap import Cell, Mark
from toolcost.infer.machine import Machine
from toolcost.infer.values import Entries, Items, Seq
from toolcost.model.cause import Hop, Origin, Place


def _size(contents: Items | Entries) -> int:
    return len(contents.items) if isinstance(contents, Items) else len(contents.known) + len(contents.others)


def _writers(machine: Machine) -> Counter[Cell[Any]]:
    writers: Counter[Cell[Any]] = machine.memos.setdefault(_writers, Counter())
    return writers


def note_task(machine: Machine, start: Mark) -> None:
    """The work since the mark may run beside other such work."""
    stands_for_many = any(loop.on_many for loop in machine.frame.loops)
    for cell, old in machine.heap.overwritten(start).items():
        is_set = isinstance(cell, Seq) and cell.kind == "set"
        if isinstance(old, Items | Entries) and not is_set and _size(cell.value) > _size(old):
            _writers(machine)[cell] += 1 + stands_for_many


def run_together(machine: Machine, place: Place) -> None:
    for cell, writers in _writers(machine).items():
        if writers > 1:
            cause = machine.cause(
                Origin.ORDER, "the order in which tasks finish", cell.place, "each task adds to it here"
            )
            cause = replace(cause, trace=(*cause.trace, Hop(place, "they run side by side here")))
            machine.heap.write(cell, replace(cell.value, causes=union(cell.value.causes, (cause,))), cell.place)
