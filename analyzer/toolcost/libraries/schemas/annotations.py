"""Annotations as inference sees them: a subscripted type is an Unknown with an operand, and `a | b` one with two."""

from contextlib import AbstractContextManager

from toolcost.infer import api
from toolcost.infer.api import Class, Instance, Machine, Scope, Seq, Unknown, Value
from toolcost.source import ir

_WRAPPERS = ("Annotated", "Required", "NotRequired", "ReadOnly", "Final", "InitVar", "SkipValidation", "SerializeAsAny")


def evaluated(machine: Machine, node: ir.Expr, scope: Scope, *, at_start_up: bool = True) -> Value:
    context: AbstractContextManager[object] = machine.at_start_up(scope) if at_start_up else machine.within(scope)
    with context:
        return api.evaluate(machine, node)


def kind_of(value: Value | None) -> str:
    """The last name of something from outside the project, or of what made it."""
    name = value.name if isinstance(value, Unknown) else value.library if isinstance(value, Instance) else ""
    return name.removesuffix("()").rpartition(".")[2]


def arguments_of(value: Unknown) -> list[Value]:
    if len(value.operands) == 1 and isinstance(index := value.operands[0], Seq) and index.kind == "tuple":
        return index.value.values
    return list(value.operands)


def unwrapped(annotation: Value) -> tuple[Value, list[Value]]:
    """The type itself, and its metadata. Wrappers such as `NotRequired` count as metadata."""
    metadata: list[Value] = []
    annotation = api.options_of(annotation)[0]
    while isinstance(annotation, Unknown) and kind_of(annotation) in _WRAPPERS and arguments_of(annotation):
        inner, *rest = arguments_of(annotation)
        metadata[:0] = [annotation, *rest]
        annotation = api.options_of(inner)[0]
    return annotation, metadata


def members_of(annotation: Value) -> list[Value]:
    """The members of a union, or else the annotation alone."""
    if isinstance(annotation, Unknown) and kind_of(annotation) in ("|", "Union", "Optional"):
        return arguments_of(annotation)
    return [annotation]


def kinds_in(machine: Machine, annotation: Value, depth: int = 0) -> set[str]:
    """The last names by which a library may recognise the annotation."""
    inner, metadata = unwrapped(annotation)
    kinds = set(map(kind_of, [inner, *metadata]))
    for cls in (x.cls if isinstance(x, Instance) else x for x in (inner, *metadata)):
        if isinstance(cls, Class):
            api.lineage(machine, cls)
            kinds.update(library.rpartition(".")[2] for library in cls.libraries)
    members = members_of(inner)
    return kinds.union(*(kinds_in(machine, x, depth + 1) for x in members if x is not inner and depth < 3))


def settings_in(machine: Machine, value: Instance) -> dict[str, Value]:
    entries = api.entries_of(machine, value, value.place)
    return {key: entry.value for key, entry in entries.known.items() if isinstance(key, str)}
