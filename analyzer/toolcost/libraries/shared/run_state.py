"""The deps or session state that a framework hands to callbacks. It describes the caller, unless more is seen."""

from collections.abc import Iterable, Iterator

from toolcost.index.syntax import statements_in
from toolcost.infer import api
from toolcost.infer.api import NONE, Bound, Entries, Entry, Function, Instance, Machine, Unknown, Value
from toolcost.libraries.shared.arguments import settings_of
from toolcost.model.cause import Origin, Place, Varies
from toolcost.source import ir

_MUTATORS = ("append", "extend", "insert", "add", "update", "remove", "discard", "pop", "clear", "set")


def written_by(machine: Machine, tools: Iterable[Value], holder: str) -> dict[str, Unknown]:
    """The keys under `holder`, as in `context.state["plan"]`, that the tools write.

    The bodies are read and not walked, since a tool may run a whole agent of its own.
    """
    found: dict[str, Unknown] = {}
    for tool in tools:
        function = tool.function if isinstance(tool, Bound) else tool
        if not isinstance(function, Function) or holder not in function.node.words:
            continue
        with machine.within(function.scope):
            for target in _targets(function.node):
                path = _path(machine, target)
                if holder in path[:-1] and (key := path[path.index(holder) + 1]):
                    found.setdefault(key, _changed(machine, key, machine.place(target)))
    return found


def _changed(machine: Machine, key: str, place: Place) -> Unknown:
    cause = machine.cause(Origin.STATE, f"the state `{key}`", place, "a tool changes it here", Varies.STEP)
    return Unknown("a tool changes it", place, (cause,))


def _targets(function: ir.Function) -> Iterator[ir.Expr]:
    for statement in statements_in(function.body):
        match statement:
            case ir.Assign():
                yield from statement.targets
            case ir.Augment() | ir.Delete():
                yield statement.target
            case ir.Evaluate(value=ir.Call(func=ir.Attribute(attr=method, value=target)) as call) if (
                method in _MUTATORS
            ):
                yield target
                yield from (ir.Subscript(call.start, call.end, target, key) for key in _keys(method, call))


def _keys(method: str, call: ir.Call) -> list[ir.Expr]:
    match method, call.args:
        case "update", [ir.DictDisplay(entries=entries)]:
            return [key for key, _ in entries if key]
        case "set" | "pop", [key, *_]:
            return [key]
    return []


def _path(machine: Machine, node: ir.Expr) -> list[str | None]:
    match node:
        case ir.Name():
            return [node.id]
        case ir.Attribute():
            return [*_path(machine, node.value), node.attr]
        case ir.Subscript():
            is_plain = isinstance(node.index, ir.Constant | ir.Name | ir.Attribute)
            key = api.string_of(api.evaluate(machine, node.index)) if is_plain else None
            return [*_path(machine, node.value), key]
        case ir.Call(func=ir.Attribute(attr="setdefault", value=target), args=[index, *_]):
            return _path(machine, ir.Subscript(node.start, node.end, target, index))
    return [None]


def written_out(given: Entries) -> dict[str, Entry]:
    """A constant that every session starts with is a setting."""
    return {key: entry for key, entry in given.known.items() if isinstance(key, str) and api.string_of(entry.value)}


def unsteady(given: Entries) -> dict[str, Entry]:
    """What a local caller passes that would change even for one user, such as the time."""
    return {
        key: entry
        for key, entry in given.known.items()
        if isinstance(key, str) and api.only(api.all_causes(entry.value), Origin.CLOCK, Origin.RANDOM, Origin.ORDER)
    }


def caller_object(
    machine: Machine, kind: Value | None, passed: Value | None, about: Unknown, written: dict[str, Unknown]
) -> Value:
    """The deps or context of a run: the caller's, but for the fields that are `written` at every step."""
    place = about.place
    made = api.of_type(machine, kind or (passed.cls if isinstance(passed, Instance) else None) or NONE, about)
    changing = {
        name: entry.value for name, entry in unsteady(settings_of(machine, passed, place).keywords).items()
    } | written
    if not isinstance(made, Instance):
        if not changing:
            return made
        made = Instance(None, "", machine.map(Entries(), place), place, assumed=True, causes=about.causes)
    for name, value in changing.items():
        api.set_attribute(machine, made, name, value, place)
    return made


def step_state(machine: Machine, what: str, place: Place) -> Unknown:
    """Something that the framework updates at every step, such as the messages so far or a step's number."""
    cause = machine.cause(Origin.STATE, what, place, "it changes at every step", Varies.STEP)
    return Unknown("the framework fills it in at each step", place, (cause,), "state")
