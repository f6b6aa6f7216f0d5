"""Parents, sub-agents, and who may transfer to whom."""

from collections.abc import Iterator

from toolcost.infer import api
from toolcost.infer.api import NONE, Call, Instance, Machine, Unknown, Value
from toolcost.libraries.shared.arguments import given, settings_of
from toolcost.model.cause import Place

LLM_AGENT = "google.adk.**.{,Llm}Agent"


def members(machine: Machine, value: Value | None, place: Place) -> list[Instance]:
    listed = api.iterate(machine, given(value) or NONE, place).values
    return [x for member in listed for x in api.options_of(member) if isinstance(x, Instance)]


def children(machine: Machine, agent: Instance) -> list[Instance]:
    return members(machine, api.field_of(agent, "sub_agents"), agent.place)


def descendants(machine: Machine, root: Instance) -> Iterator[Instance]:
    machine.spend()
    yield root
    for child in children(machine, root):
        yield from descendants(machine, child)


def lineage_of(machine: Machine, agent: Instance) -> list[Call]:
    """The agent, then its ancestors."""
    found = [agent]
    while isinstance(parent := api.field_of(found[-1], "parent_agent"), Instance) and parent not in found:
        found.append(parent)
    return [settings_of(machine, member, member.place) for member in found]


def _sub_agents(agent: Call) -> list[Value]:
    listed = given(agent.get("sub_agents"))
    return api.iterate(agent.machine, listed, agent.place).values if listed else []


def transfer_targets(lineage: list[Call]) -> list[Call]:
    agent, machine = lineage[0], lineage[0].machine
    found = _sub_agents(agent)
    if len(lineage) > 1 and api.matches((parent := lineage[1]).name, LLM_AGENT):
        if not api.truth(agent.get("disallow_transfer_to_parent")):
            found.append(parent.this)
        if not api.truth(agent.get("disallow_transfer_to_peers")):
            found += [x for x in _sub_agents(parent) if x is not agent.this]
    return [settings_of(machine, target, agent.place) for target in found]


def unseen_parent(machine: Machine, top: Value) -> list[Value]:
    """Stands for what the tree would inherit from a parent in a file that was not walked."""
    if not isinstance(top, Instance) or top.label in ("", "root_agent"):
        return []
    mentioning = machine.project.files_mentioning
    unseen = set(mentioning(top.label)).intersection(mentioning("sub_agents")).difference(machine.modules)
    return [Unknown("another file may give this agent a parent", top.place)] if unseen else []
