"""Classes marked `@CrewBase`, whose agents and tasks are methods that take their settings from YAML files."""

import posixpath

from toolcost.infer import api
from toolcost.infer.api import Bound, Call, Class, Const, Function, Instance, Machine, ModelTable, Unknown, Value
from toolcost.libraries.shared.arguments import expanded, settings_of

calls = ModelTable()


@calls("crewai.**.CrewBase")
def _crew_base(call: Call) -> Value:
    machine, place, cls = call.machine, call.place, call.arg(0)
    if not isinstance(cls, Class):
        return cls
    for kind in ("agents", "tasks"):
        path = api.string_of(api.find_member(machine, cls, f"{kind}_config")) or f"config/{kind}.yaml"
        beside = posixpath.join(api.PROJECT_FOLDER, posixpath.dirname(cls.place.path), path)
        text = api.read_file(machine, Const(beside), place)
        config = api.invoke(machine, Unknown("", place, name="yaml.safe_load"), place, text)
        api.set_attribute(machine, cls, f"{kind}_config", config, place)
    return cls


def marked_methods(machine: Machine, owner: Value | None, mark: str) -> dict[str, Value]:
    """The object's methods under one of the library's decorators, in the order written."""
    if not isinstance(owner, Instance) or owner.cls is None:
        return {}
    return {
        name: Bound(member, (owner,))
        for base in reversed(api.lineage(machine, owner.cls))
        for name, cell in base.scope.variables.items()
        if isinstance(member := cell.value, Function)
        and any(x.startswith("crewai.") and x.endswith(f".{mark}") for x in member.marks)
    }


def take_config(call: Call) -> None:
    """Fill in what an agent or a task is not given from its `config`, where a name may stand for a marked method."""
    machine, place, made = call.machine, call.place, call.receiver
    if not isinstance(made, Instance) or call.get("config") is None:
        return
    config = settings_of(machine, call.get("config"), place)
    machine.heap.write(made.fields, api.updated(config.keywords, made.fields.value), place)

    def resolved(name: Value, mark: str) -> Value:
        method = marked_methods(machine, machine.frame.receiver, mark).get(api.string_of(name) or "")
        return api.invoke(machine, method, place) if method else name

    for key in ("llm", "agent", "tools"):
        if (named := config.get(key)) is None or call.get(key):
            continue
        if key == "tools":
            named = machine.seq(expanded(machine, named, place, lambda name: resolved(name, "tool")), place)
        api.set_attribute(machine, made, key, resolved(named, key), place)
