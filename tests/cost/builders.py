"""Requests and settings for the tests of the cost model."""

from tests.flat import with_fields
from toolcost.config import Settings
from toolcost.model.cause import Cause, Hop, Origin, Place, Variation, Varies
from toolcost.model.request import Block, Breakpoint, Loop, Request, Tool

MARK = Breakpoint()
LOOP = Loop()
TURNS = Block(role="", text="", message=1, history=True)


def settings(**flags):
    return Settings().with_flags(**{"prices_on": "2026-12-25", **flags}).for_top_level()


def words(count):
    return " word" * count


def cause(varies=Varies.STEP, origin=Origin.CLOCK, line=1):
    return Cause(origin, varies, f"the {origin}", (Hop(Place("agent.py", line), "made here"),))


def system(size, mark=None, varying=None, at=0):
    variations = (Variation(varying, at * len(words(1))),) if varying else ()
    return Block(role="system", text=words(size), breakpoint=mark, variations=variations)


def tools(count=10, mark=None):
    plain = [Tool(name=f"tool_{number}", description=words(200)) for number in range(count - 1)]
    return (*plain, Tool(name="last", description=words(200), breakpoint=mark))


def agent(*blocks, model="claude-opus-5-5", **fields):
    """A loop on a model that adds no text between the system prompt and the messages."""
    question = Block(role="user", text="", message=0, variations=(Variation(cause(Varies.USER, Origin.USER, 99)),))
    usual = {"tools": tools(), "loop": LOOP, "messages": (question, TURNS)}
    return with_fields(Request(model=model, system=blocks), **usual | fields)
