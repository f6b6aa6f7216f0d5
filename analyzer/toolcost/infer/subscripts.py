"""Indexing and slicing, to read, write and delete."""

from msgspec.structs import replace

from toolcost.infer import assignments, attributes, calls, clocks, containers, expressions, history
from toolcost.infer.causes import SHUFFLING, all_causes, only, own_causes, passing, tainted, union, without
from toolcost.infer.machine import Machine
from toolcost.infer.merge import each, merge
from toolcost.infer.text import Stencil, is_text, parts_of, sample_of
from toolcost.infer.values import (
    NONE,
    Causes,
    Class,
    Const,
    Instance,
    Item,
    Items,
    Map,
    Seq,
    Text,
    Unknown,
    Value,
    integer_of,
    key_of,
    options_of,
    string_of,
)
from toolcost.model.cause import Origin, Place
from toolcost.source import ir

Bounds = tuple[Value, Value, Value]


def evaluate_subscript(machine: Machine, node: ir.Subscript) -> Value:
    value, place = expressions.evaluate(machine, node.value), machine.place(node)
    if isinstance(node.index, ir.Slice):
        bounds = _bounds(machine, node.index)
        return each(value, place, lambda option: slice_of(machine, option, bounds, place))
    return item_of(machine, value, expressions.evaluate(machine, node.index), place)


def _bounds(machine: Machine, node: ir.Slice) -> Bounds:
    lower, upper, step = (expressions.evaluate(machine, x) if x else NONE for x in (node.lower, node.upper, node.step))
    return lower, upper, step


def item_of(machine: Machine, value: Value, index: Value, place: Place) -> Value:
    return each(attributes.not_none(value), place, lambda option: _item_of(machine, option, index, place))


def _item_of(machine: Machine, value: Value, index: Value, place: Place) -> Value:
    position = integer_of(index)
    match value:
        case Map():
            if value.factory and key_of(index) not in value.value.known:
                fresh = calls.invoke(machine, value.factory, value.made)
                if isinstance(fresh, Const):
                    return containers.look_up(value.value, index, place, fresh) or fresh
                machine.heap.write(value, containers.with_entry(value.value, index, fresh, place), place)
                return fresh
            return containers.look_up(value.value, index, place) or Unknown("the key is not in the mapping", place)
        case Seq() if position is not None:
            return item_at(value.value, position, place)
        case Seq() if value.value.items:
            picked_by = union(attributes.choice_by(index, place), only(own_causes(index), Origin.RANDOM))
            return merge(value.value.values, place, picked_by)
        case Const(str() as text) if position is not None and -len(text) <= position < len(text):
            return Const(text[position])
        case Unknown(readings=(_, *_)) if position is not None:
            return clocks.reread(value, lambda reading: reading[position], place)
        case Unknown() if (key := string_of(index)) is not None and not _is_generic(value):
            return attributes.get_unknown(machine, value, key, place)
        case Unknown() if _is_generic(value):
            return replace(value, operands=(index,))
        case Unknown():
            causes = union(value.causes, only(all_causes(index), Origin.USER, Origin.STATE))
            return Unknown(value.reason, value.place, causes, value.name.removesuffix("[]") + "[]")
        case Class():
            return attributes.get(machine, value, name, place) if (name := string_of(index)) else value
        case Instance() if method := attributes.method_of(machine, value, "__getitem__"):
            return calls.invoke(machine, method, place, index)
        case Instance(library="typing.NamedTuple") if position is not None:
            return item_at(containers.iterate(machine, value, place), position, place)
        case Instance() if (key := string_of(index)) is not None:
            return attributes.get(machine, value, key, place)
    return Unknown("the item is not known", place, own_causes(value))


def _is_generic(value: Unknown) -> bool:
    """A type with parameters, such as `list[str]` or `Agent[Deps]`."""
    last = value.name.rpartition(".")[2]
    return value.name.startswith("builtins.") or (last[:1].isupper() and not last.isupper() and last.isidentifier())


def _candidates(contents: Items, position: int) -> list[int]:
    """The indices of the items that may stand at a position."""
    indices = range(len(contents.items)) if position >= 0 else range(len(contents.items) - 1, -1, -1)
    wanted = position if position >= 0 else -position - 1
    found, least, most = [], 0, 0.0
    for index in indices:
        item = contents.items[index]
        if least > wanted:
            break
        most += float("inf") if item.many else 1
        if most > wanted:
            found.append(index)
        least += not item.optional
    return found


def item_at(contents: Items, position: int, place: Place) -> Value:
    found = [contents.items[index] for index in _candidates(contents, position)]
    if not found:
        return Unknown("the index is out of range", place)
    picked_by = passing(only(contents.causes, *SHUFFLING), place, "an item is picked here")
    if picked_by and not all(item.pinned for item in found):
        return tainted(
            merge([item.value for item in contents.items if not item.pinned or item in found], place), picked_by
        )
    return merge([item.value for item in found], place)


def sliced(contents: Items, lower: int | None, upper: int | None, step: int | None = None) -> Items:
    items = contents.items
    if contents.certain or (lower is None and upper is None and step in (None, -1)):
        part = items[lower:upper:step]
        return Items(part, without(contents.causes, *SHUFFLING) if all(x.pinned for x in part) else contents.causes)
    lower = lower or 0
    head = next(index for index, item in enumerate(items) if not item.certain)
    tail = next(index for index, item in enumerate(reversed(items)) if not item.certain)
    if lower >= 0 and upper is not None and 0 <= upper <= head:
        return Items(items[lower:upper:step])
    if -tail <= lower < 0:
        return Items(items[lower:upper:step])
    if 0 <= lower <= head and step is None and (upper is None or -tail <= upper < 0):
        return Items(items[lower:upper], contents.causes)
    if 0 <= lower <= head and upper is not None and upper < 0:
        kept = (item if index < head else replace(item, optional=True) for index, item in enumerate(items))
        return Items(tuple(kept)[lower : len(items) - tail], contents.causes)
    start = head if lower < 0 and history.is_open(contents) else min(max(lower, 0), head)
    return Items(tuple(replace(item, optional=True) for item in items[start:]), contents.causes)


def slice_of(machine: Machine, value: Value, bounds: Bounds, place: Place) -> Value:
    lower, upper, step = numbers = [integer_of(bound) for bound in bounds]
    known = step != 0 and all(
        number is not None or bound == NONE for number, bound in zip(numbers, bounds, strict=True)
    )
    match value:
        case Const(str() as text) if known:
            return Const(text[lower:upper:step])
        case Unknown(readings=(_, *_)) if known:
            return clocks.reread(value, lambda reading: reading[lower:upper:step], place)
        case Unknown():
            causes = union(value.causes, _by_age(machine, bounds, place))
            return Unknown(value.reason, value.place, causes, value.name)
        case Seq():
            open_ended = history.is_open(value.value)
            if known:
                contents = sliced(value.value, lower, upper, step)
            else:
                from_end = open_ended and history.counted_from_end(bounds[0])
                contents = (
                    sliced(value.value, -len(value.value.items) - 1, None)
                    if from_end
                    else _thinned(value.value, bounds)
                )
            causes = _by_age(machine, bounds, place) if open_ended else ()
            chosen = attributes.choice_by(merge(bounds, place), place) if not open_ended else ()
            return machine.seq(replace(contents, causes=union(contents.causes, causes, chosen)), place, value.kind)
    if is_text(value) and bounds[0] in (NONE, Const(0)) and step is None:
        # Cutting off the end leaves the start, as far as it is known.
        stencil = Stencil(place)
        whole = isinstance(value, Text) and upper is not None and upper >= len(sample_of(parts_of(value, place)))
        if known and not whole:
            return stencil.decode(stencil.encode(value)[:upper])
        return Text((*parts_of(value, place), *parts_of(Unknown("a text is cut at an unknown length", place), place)))
    return Unknown("a slice of it is not followed", place, all_causes(value))


def _thinned(contents: Items, bounds: Bounds) -> Items:
    start = integer_of(bounds[0]) or 0
    return Items(tuple(replace(item, optional=True) for item in contents.items[max(start, 0) :]), contents.causes)


def _by_age(machine: Machine, bounds: Bounds, place: Place) -> Causes:
    if bounds == (NONE, NONE, Const(-1)):
        return history.recency(machine, place, history.NEWEST_FIRST)
    if bounds[1] == NONE and (kept := history.counted_from_end(bounds[0])):
        return history.window(machine, place, kept=kept)
    return history.recency(machine, place) if history.counted_from_end(bounds[1]) else ()


def store(machine: Machine, node: ir.Subscript, value: Value) -> None:
    target, place = expressions.evaluate(machine, node.value), machine.place(node)
    if isinstance(node.index, ir.Slice):
        bounds, added = _bounds(machine, node.index), containers.iterate(machine, value, place)
        for seq in options_of(target):
            if isinstance(seq, Seq):
                _replace_slice(machine, seq, bounds, added, place)
        return
    index = expressions.evaluate(machine, node.index)
    if string_of(index) is not None:
        target = assignments.opened(machine, node.value, target, Map)
    targets = options_of(attributes.not_none(target))
    machine.change_any(targets, lambda option: store_item(machine, option, index, value, place), place)


def store_item(machine: Machine, target: Value, index: Value, value: Value, place: Place) -> None:
    if isinstance(target, Map):
        machine.steps += len(target.value.known) // 64
        entries = history.noting_edit(machine, target.value, index, value, place, of=target)
        machine.heap.write(target, containers.with_entry(entries, index, value, place), place)
    elif isinstance(target, Instance) and (method := attributes.method_of(machine, target, "__setitem__")):
        calls.invoke(machine, method, place, index, value)
    elif isinstance(target, Seq):
        items, position = list(target.value.items), integer_of(index)
        slots = range(len(items)) if position is None else _candidates(target.value, position)
        for slot in slots:
            if len(slots) == 1 and position is not None:
                items[slot] = replace(items[slot], value=value, place=place)
            elif position is not None or not items[slot].certain or target.value.certain:
                items[slot] = replace(items[slot], value=merge([items[slot].value, value], place))
        machine.heap.write(target, Items(tuple(items), target.value.causes), place)


def _replace_slice(machine: Machine, seq: Seq, bounds: Bounds, added: Items, place: Place) -> None:
    contents, (lower, upper, _) = seq.value, map(integer_of, bounds)
    before = slice_of(machine, seq, (NONE, bounds[0] if bounds[0] != NONE else Const(0), NONE), place)
    after = slice_of(machine, seq, (bounds[1], NONE, NONE), place) if bounds[1] != NONE else None
    pieces = [piece.value for piece in (before, after) if isinstance(piece, Seq)]
    result = containers.chained([pieces[0], added, *pieces[1:]])
    if history.is_open(contents) and upper is not None and upper > 0:
        dropped = history.window(machine, place, dropped=upper - (lower or 0)) if upper > (lower or 0) else ()
        result = replace(result, causes=union(result.causes, dropped))
    machine.heap.write(seq, result, place)


def remove_at(machine: Machine, seq: Seq, position: int | None, place: Place) -> Value:
    contents = seq.value
    slots = range(len(contents.items)) if position is None else _candidates(contents, position)
    exact = position is not None and len(slots) == 1 and not contents.items[slots[0]].many
    items: list[Item] = [
        replace(item, optional=True) if index in slots else item
        for index, item in enumerate(contents.items)
        if not (exact and index in slots)
    ]
    early = history.is_open(contents) and position is not None and position >= 0
    causes = union(contents.causes, history.window(machine, place, dropped=1) if early else ())
    machine.heap.write(seq, Items(tuple(items), causes), place)
    return item_at(contents, position or 0, place)


def remove_key(machine: Machine, target: Map, key: Value, place: Place) -> None:
    entries, known = target.value, key_of(key)
    if known is None:
        chosen = attributes.choice_by(key, place)
        kept = {k: replace(e, optional=True, causes=union(e.causes, chosen)) for k, e in entries.known.items()}
    else:
        kept = {k: entry for k, entry in entries.known.items() if k != known}
    machine.heap.write(target, replace(entries, known=kept), place)


def delete(machine: Machine, node: ir.Subscript) -> None:
    place = machine.place(node)
    for target in options_of(expressions.evaluate(machine, node.value)):
        if isinstance(node.index, ir.Slice):
            if isinstance(target, Seq):
                _replace_slice(machine, target, _bounds(machine, node.index), Items(), place)
        elif isinstance(target, Map):
            remove_key(machine, target, expressions.evaluate(machine, node.index), place)
        elif isinstance(target, Seq):
            remove_at(machine, target, integer_of(expressions.evaluate(machine, node.index)), place)
