"""Messages in any library's shape, or a project's own, as dicts with a role."""

from functools import partial

from msgspec.structs import replace

from toolcost.infer import api
from toolcost.infer.api import Const, Either, Instance, Item, Items, Machine, Map, Seq, Unknown, Value
from toolcost.model.cause import Place


def message(machine: Machine, role: str, content: Value, place: Place) -> Map:
    return machine.map({"role": Const(role), "content": content}, place)


def role_and_content(value: Value) -> tuple[str, Value] | None:
    body = None
    if isinstance(value, Seq):
        body = value.value.values[-1] if value.value.items else None
    elif isinstance(value, Map | Instance):
        fields = (value if isinstance(value, Map) else value.fields).value.known
        entry = next((fields[key] for key in ("content", "text", "parts") if key in fields), None)
        body = entry.value if entry else next(iter(value.args), None) if isinstance(value, Instance) else None
    role = api.role_of(value)
    return (role, body) if role and role in ("system", "user", "assistant", "tool") and body is not None else None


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
        if found := [option for option in api.options_of(item.value) if api.is_system(option)]:
            if index == 0 and len(found) < len(api.options_of(item.value)):
                return (replace(item, value=api.merge(found, item.place)), *items[1:])
            return (item, *items[:index], *items[index + 1 :]) if not item.many else items
        if item.certain or item.many:
            break
    return items
