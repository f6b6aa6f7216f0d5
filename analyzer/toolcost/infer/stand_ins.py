"""Objects that stand for any of their class. A constructor can be dear, so one object serves walk after walk."""

from collections.abc import Hashable

from msgspec import Struct

from toolcost.infer import assumptions, classes
from toolcost.infer.machine import Machine
from toolcost.infer.values import Class, Function, Instance, Unknown, Value


class _Kept(Struct):
    instance: Instance
    times: range  # of its constructor's run
    parts: list[Instance]  # the objects that were made in it


def of_class(machine: Machine, cls: Class, unknown: Unknown) -> Value:
    key = cls, tuple((cause.origin, cause.place) for cause in unknown.causes)
    if key not in machine.stand_ins:
        machine.stand_ins[key] = _kept_or_new(machine, cls, unknown, key=(of_class, key))
    return machine.stand_ins[key]


def _kept_or_new(machine: Machine, cls: Class, unknown: Unknown, key: Hashable) -> Value:
    init = classes.find_member(machine, cls, "__init__")
    is_on_chain = isinstance(init, Function) and id(init.node) in machine.chain.functions
    if is_on_chain or machine.at_hand or not machine.remembers:  # these make it depend on the walk
        return assumptions.assume(machine, cls, unknown)
    kept: _Kept | None = machine.notes.get(key)
    if kept and kept.times in machine.demand.reused:
        machine.demand.reused[kept.times] = machine.heap.next_tick()
        machine.made += kept.parts
        return kept.instance
    start, told, made = machine.heap.tick + 1, machine.told, len(machine.made)
    value = assumptions.assume(machine, cls, unknown)
    if isinstance(value, Instance):
        assumptions.prepare(machine, value)
        if machine.told == told:
            machine.notes[key] = kept = _Kept(value, range(start, machine.heap.tick + 1), machine.made[made:])
            machine.demand.reused[kept.times] = start
    return value
