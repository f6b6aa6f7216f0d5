"""Equality, identity, order and membership. None is an answer that cannot be decided."""

import operator as python
from collections.abc import Callable
from itertools import product
from typing import Any

from toolcost.infer.conversation import roles
from toolcost.infer.domain.causes import own_causes, union, without
from toolcost.infer.domain.merge import same
from toolcost.infer.domain.text import is_text
from toolcost.infer.domain.values import (
    FALSE,
    NONE,
    TRUE,
    Class,
    Const,
    Function,
    Instance,
    Items,
    Map,
    Module,
    Seq,
    Text,
    Unknown,
    Value,
    key_of,
    options_of,
    string_of,
)
from toolcost.infer.evaluate import attributes, calls, conditions, containers, environment, operators
from toolcost.infer.state.machine import Machine
from toolcost.model.cause import Origin, Place

_ORDERINGS: dict[str, Callable[[Any, Any], bool]] = {"<": python.lt, "<=": python.le, ">": python.gt, ">=": python.ge}


def membership(value: Value, contents: Items) -> bool | None:
    answer: bool | None = False
    for item in contents.items:
        if (found := equal(value, item.value)) and not item.optional:
            return True
        answer = answer if found is False else None
    return answer


def equal(left: Value, right: Value) -> bool | None:
    if isinstance(left, Const) and isinstance(right, Const):
        return left.value == right.value
    if len(options_of(left)) > 1 or len(options_of(right)) > 1:
        answers = {equal(a, b) for a in options_of(left) for b in options_of(right)}
        return answers.pop() if len(answers) == 1 else None
    left, right = options_of(left)[0], options_of(right)[0]
    if left is right and not isinstance(left, Unknown | Text):
        return True
    for one, other in ((left, right), (right, left)):
        if isinstance(one, Text) and isinstance(start := one.parts[0], str) and (text := string_of(other)) is not None:
            return None if text.startswith(start) else False
        if isinstance(one, Const) and not isinstance(one.value, str) and isinstance(other, Text):
            return False
        if isinstance(one, Const) and isinstance(other, Seq | Map | Function | Class | Module):
            return False
    if isinstance(left, Seq | Map) and isinstance(right, Seq | Map):
        return _equal_containers(left, right)
    if isinstance(left, Instance) and isinstance(right, Instance) and not left.library.startswith("enum."):
        return None if same(left, right) or left.assumed or right.assumed else False
    keys = key_of(left), key_of(right)
    return None if None in keys else keys[0] == keys[1]


def _equal_containers(left: Seq | Map, right: Seq | Map) -> bool | None:
    if isinstance(left, Map) and isinstance(right, Map):
        shared = ((entry, right.value.known.get(key)) for key, entry in left.value.known.items())
        differ = any(
            b and not (a.optional or b.optional) and isinstance(a.value, Const) and equal(a.value, b.value) is False
            for a, b in shared
        )
        return False if differ else None
    if not (isinstance(left, Seq) and isinstance(right, Seq)) or left.kind != right.kind:
        return None
    if left.kind == "set" or any(side.value.causes or not side.value.certain for side in (left, right)):
        return None
    if len(left.value.items) != len(right.value.items):
        return False
    pairs = zip(left.value.values, right.value.values, strict=True)
    answers = {None if isinstance(a, Seq | Map) else equal(a, b) for a, b in pairs}
    return False if False in answers else None if None in answers else True


def _identical(left: Value, right: Value) -> bool | None:
    answers = set()
    for a in options_of(left):
        for b in options_of(right):
            if NONE in (a, b):
                other = b if a == NONE else a
                unsure = isinstance(other, Unknown) and not other.readings and key_of(other) is None
                answers.add(None if unsure or (isinstance(other, Instance) and other.assumed) else other == NONE)
            elif isinstance(a, Seq | Map | Instance) and isinstance(b, Seq | Map | Instance):
                answers.add(a is b)
            elif isinstance(a, Const) and isinstance(b, Const) and type(a.value) is not type(b.value):
                answers.add(False)
            else:
                answers.add(equal(a, b))
    return answers.pop() if len(answers) == 1 else None


def _contains(machine: Machine, value: Value, container: Value, place: Place) -> bool | None:
    if all(map(is_text, options_of(container))):
        wanted, answers = string_of(value), {string_of(option) for option in options_of(container)}
        found = {None if wanted is None or text is None else wanted in text for text in answers}
        return found.pop() if len(found) == 1 else None
    if environment.is_environment(container) and string_of(value) in machine.outside.environment:
        return True
    if isinstance(container, Instance) and (method := attributes.method_of(machine, container, "__contains__")):
        return conditions.truth(calls.invoke(machine, method, place, value))
    if isinstance(container, Map) and not container.value.others and (key := key_of(value)) is not None:
        entry = container.value.known.get(key)
        return None if entry and entry.optional else entry is not None
    contents = container.value if isinstance(container, Seq) else containers.iterate(machine, container, place)
    machine.steps += len(contents.items) // 16
    return membership(value, contents)


def _ordered(operator: str, left: Value, right: Value) -> bool | None:
    answers = set()
    for a, b in product(options_of(left), options_of(right)):
        if not (isinstance(a, Const) and isinstance(b, Const)):
            return None
        try:
            answers.add(_ORDERINGS[operator](a.value, b.value))
        except TypeError:
            return None
    return answers.pop() if len(answers) == 1 else None


def compare(machine: Machine, operator: str, left: Value, right: Value, place: Place) -> Value:
    if operator in _ORDERINGS:
        answer = _ordered(operator, left, right)
    elif operator in ("in", "not in"):
        answer = _contains(machine, left, right, place)
    else:
        answer = _identical(left, right) if operator.startswith("is") else equal(left, right)
    if answer is None and operator not in _ORDERINGS and roles.rules_out_system(machine, left, right):
        answer = False
    if answer is not None:
        return TRUE if answer != (operator in ("!=", "not in", "is not")) else FALSE
    causes = union(own_causes(left), own_causes(conditions.as_condition(right, place)))
    return operators.undecided(operator, place, left, right, causes=without(causes, Origin.ORDER))
