"""Parents, sub-agents, and who may transfer to whom."""

from collections.abc import Iterator

from toolcost.infer import attributes, containers
from toolcost.infer.conditions import truth
from toolcost.infer.machine import Call, Machine
from toolcost.infer.patterns import matches
from toolcost.infer.values import NONE, Instance, Unknown, Value, options_of
from toolcost.libraries.shared.arguments import given, settings_of
from toolcost.model.cause import Place

LLM_AGENT = "google.adk.**.{,Llm}Agent"


def members(machine: Machine, value: Value | None, place: Place) -> list[Instance]:
    listed = containers.iterate(machine, given(value) or NONE, place).values
    return [x for member in listed for x in options_of(member) if isinstance(x, Instance)]


def children(machine: Machine, agent: Instance) -> list[Instance]:
    return members(machine, attributes.field_of(agent, "sub_agents"), agent.place)


def descendants(machine: Machine, root: Instance) -> Iterator[Instance]:
    machine.spend()
    yield root
    for child in children(machine, root):
        yield from descendants(machine, child)


def lineage_of(machine: Machine, agent: Instance) -> list[Call]:
    """The agent, then its ancestors."""
    found = [agent]
    while isinstance(parent := attributes.field_of(found[-1], "parent_agent"), Instance) and parent not in found:
        found.append(parent)
    return [settings_of(machine, member, member.place) for member in found]


def _sub_agents(agent: Call) -> list[Value]:
    listed = given(agent.get("sub_agents"))
    return containers.iterate(agent.machine, listed, agent.place).values if listed else []


def transfer_targets(lineage: list[Call]) -> list[Call]:
    agent, machine = lineage[0], lineage[0].machine
    found = _sub_agents(agent)
    if len(lineage) > 1 and matches((parent := lineage[1]).name, LLM_AGENT):
        if not truth(agent.get("disallow_transfer_to_parent")):
            found.append(parent.this)
        if not truth(agent.get("disallow_transfer_to_peers")):
            found += [x for x in _sub_agents(parent) if x is not agent.this]
    return [settings_of(machine, target, agent.place) for target in found]


def unseen_parent(machine: Machine, top: Value) -> list[Value]:
    """Stands for what the tree would inherit from a parent in a file that was not walked."""
    if not isinstance(top, Instance) or top.label in ("", "root_agent"):
        return []
    mentioning = machine.project.files_mentioning
    unseen = set(mentioning(top.label)).intersection(mentioning("sub_agents")).difference(machine.modules)
    return [Unknown("another file may give this agent a parent", top.place)] if unseen else []
