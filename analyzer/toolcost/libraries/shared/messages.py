"""Messages in any library's shape, or a project's own, as dicts with a role."""

import re
from functools import partial

from msgspec.structs import replace

from toolcost.infer import api
from toolcost.infer.api import Const, Either, Instance, Item, Items, Machine, Map, Seq, Unknown, Value
from toolcost.model.cause import Place

_ROLES = {
    **dict.fromkeys(("system", "developer"), "system"),
    **dict.fromkeys(("user", "human"), "user"),
    **dict.fromkeys(("assistant", "ai", "model"), "assistant"),
    **dict.fromkeys(("tool", "function"), "tool"),
}
_MESSAGE_CLASS = re.compile(rf"(?i:({'|'.join(_ROLES)}))(?:Result|Chat|Prompt)?(?:Message|Msg|Part)$")


def message(machine: Machine, role: str, content: Value, place: Place) -> Map:
    return machine.map({"role": Const(role), "content": content}, place)


def role_and_content(value: Value) -> tuple[str, Value] | None:
    match value:
        case Seq(kind="tuple") if len(value.value.items) == 2:
            role, content = value.value.values
            return (known, content) if (known := _ROLES.get(api.string_of(role) or "")) else None
        case Map() | Instance():
            fields = (value if isinstance(value, Map) else value.fields).value.known
            entry = next((fields[key] for key in ("content", "text", "parts") if key in fields), None)
            body = entry.value if entry else next(iter(value.args), None) if isinstance(value, Instance) else None
            known = _ROLES.get(_role_name(value, fields["role"].value if "role" in fields else None).lower())
            return (known, body) if known and body is not None else None
    return None


def _role_name(value: Map | Instance, role: Value | None) -> str:
    if isinstance(role, Instance):
        role = api.field_of(role, "value")
    if isinstance(role, Unknown) and role.name.rpartition(".")[2].isupper():  # a member of a library's enum
        return role.name.rpartition(".")[2]
    if role is not None or isinstance(value, Map):
        return api.string_of(role) or ""
    found = _MESSAGE_CLASS.search(value.cls.node.name if value.cls else value.library)
    return found[1] if found else ""


def is_system(value: Value) -> bool:
    return any((found := role_and_content(option)) and found[0] == "system" for option in api.options_of(value))


def message_list(machine: Machine, value: Value, place: Place) -> Value:
    """A conversation, or the one text that stands for it, as a list of dicts."""

    def as_dict(item: Value) -> Value:
        found = None if isinstance(item, Map) else role_and_content(item)
        return message(machine, *found, item.place if isinstance(item, Instance) else place) if found else item

    options = api.options_of(api.not_none(value))
    if any(map(api.is_text, options)) and not any(isinstance(option, Seq) for option in options):
        return machine.seq([message(machine, "user", value, place)], place)
    if not any(isinstance(option, Seq) for option in options):
        return value if isinstance(options[0], Unknown) else machine.seq([api.each(value, place, as_dict)], place)
    contents = api.iterate(machine, api.not_none(value), place)
    items = tuple(replace(item, value=api.each(item.value, place, as_dict)) for item in contents.items)
    items = (
        tuple(replace(x, value=api.each(x.value, place, partial(_as_system, machine))) for x in items[:1]) + items[1:]
    )
    return machine.seq(Items(_system_first(items), contents.causes), place)


def _as_system(machine: Machine, value: Value) -> Value:
    """A first message that some provider gives another role is still the system message."""
    role = value.value.known.get("role") if isinstance(value, Map) else None
    if not (
        isinstance(value, Map) and role and isinstance(role.value, Either) and Const("system") in role.value.options
    ):
        return value
    known = value.value.known | {"role": replace(role, value=Const("system"))}
    return machine.map(replace(value.value, known=known), value.made)


def _system_first(items: tuple[Item, ...]) -> tuple[Item, ...]:
    """Where only some paths open with a system message, what the other paths open with does not come before it."""
    for index, item in enumerate(items):
        if found := [option for option in api.options_of(item.value) if is_system(option)]:
            if index == 0 and len(found) < len(api.options_of(item.value)):
                return (replace(item, value=api.merge(found, item.place)), *items[1:])
            return (item, *items[:index], *items[index + 1 :]) if not item.many else items
        if item.certain or item.many:
            break
    return items
