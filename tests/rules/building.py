"""Requests as inference would hand them to the rules."""

from tests.flat import with_fields
from toolcost.config import AgentSettings
from toolcost.model.cause import Cause, Hop, Origin, Place, Unresolved, Variation, Varies
from toolcost.model.request import Block, Breakpoint, InCode, Loop, Request, Tool
from toolcost_rules import RULES

POLICY = "Check the order before you promise anything. " * 700
CALL = Place("agent.py", 90)
GAP = (Unresolved("read from a database", Place("agent.py", 80)),)
MARK = Breakpoint(place=Place("agent.py", 70))
SCHEMA = {"type": "object", "properties": {"id": {"type": "string"}}}
TOOLS = tuple(
    Tool(name=name, description=description, parameters=SCHEMA)
    for name, description in [("find_order", "Look up an order."), ("refund", "Send money back.")]
)
BATCH = Loop(kind="batch")


def cause(origin, varies, line=5):
    return Cause(Origin(origin), Varies(varies), f"the {origin}", (Hop(Place("agent.py", line), "made here"),))


def block(*parts, role="system", **fields):
    """A block of text, with causes where they stand among the parts."""
    text, variations = "", []
    for part in parts:
        if isinstance(part, str):
            text += part
        else:
            variations.append(part if isinstance(part, Variation) else Variation(part, len(text)))
    return Block(role=role, text=text, variations=tuple(variations), **fields)


def user(*parts, **fields):
    return block(*parts, role="user", message=1, **fields)


QUESTION = user("Where is my order?")
HISTORY = user(cause("state", "step", 60), history=True)


def agent(model, api, *system, **fields):
    """A conversation loop with two small tools."""
    usual = Request(
        model=model,
        api=api,
        system=system,
        tools=TOOLS,
        messages=(QUESTION, HISTORY),
        code=InCode(loop=Loop(), place=CALL),
    )
    return with_fields(usual, **fields)


def claude(*system, **fields):
    return agent("claude-sonnet-4-6", "messages", *system, **{"provider": "anthropic"} | fields)


def chat(*system, **fields):
    return agent("gpt-4.1", "chat", *system, **{"provider": "openai"} | fields)


def responses(*system, model="gpt-5.4", **fields):
    return agent(model, "responses", *system, **{"provider": "openai"} | fields)


def faults(request):
    checks = [rule for rule in RULES if rule.check]
    return [(rule.name, fault) for rule in checks for fault in rule.check(request, AgentSettings())]


def found(request):
    return sorted(f"{fault.severity} {name}" for name, fault in faults(request))
