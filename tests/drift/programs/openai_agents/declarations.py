from dataclasses import dataclass
from typing import Annotated, Literal

from agents import (
    Agent,
    FunctionTool,
    RunContextWrapper,
    Runner,
    ToolSearchTool,
    function_tool,
    handoff,
    tool_namespace,
)
from agents.tool_context import ToolContext
from pydantic import BaseModel, Field
from typing_extensions import TypedDict


class Place(TypedDict):
    lat: float
    long: float


class Lookup(BaseModel):
    """Whom to find."""

    username: str
    age: int | None = None


class Card(BaseModel):
    kind: Literal["card"]


class Cash(BaseModel):
    kind: Literal["cash"]


@dataclass
class Escalation:
    reason: str


@function_tool
def weather(ctx: ToolContext, place: Place, around: list[Place] | None = None) -> str:
    """Weather at a place.

    Includes the wind.

    Note:
        Cached for an hour.

    :see: nothing
    """


@function_tool
def texts(
    a: Annotated[str, "Bare"],
    b: Annotated[str, Field(description="Field")],
    c: Annotated[str, "Bare", Field(description="Field")],
    d: int = Field(3, description="Default field", ge=1),
):
    """Which text wins.

    :param a: Docstring.
    :param b: Docstring.
    :return: Nothing.
    """


@function_tool(strict_mode=False, description_override="Loose.")
def loose(options: dict[str, int], retries: int | None = None):
    """Replaced.

    Parameters
    ----------
    options : dict
        By name.
    """


@function_tool(use_docstring_info=False)
def undocumented(x: int):
    """Hidden.

    Args:
        x: Hidden too.
    """


@function_tool
def pay(method: Annotated[Card | Cash, Field(discriminator="kind")]): ...


@function_tool
def now():
    """The time."""


@function_tool(is_enabled=False)
def switched_off(): ...


@function_tool(defer_loading=True)
def profile(customer: str):
    """A customer's profile."""


async def invoke(ctx, arguments): ...


def escalated(ctx: RunContextWrapper, data: Escalation): ...


lookup = FunctionTool(
    name="lookup", description="Find a user.", params_json_schema=Lookup.model_json_schema(), on_invoke_tool=invoke
)
expert = Agent(name="Tax-Expert")
agent = Agent(
    name="Desk",
    model="gpt-5.6-terra",
    tools=[
        weather,
        texts,
        loose,
        undocumented,
        pay,
        now,
        switched_off,
        lookup,
        expert.as_tool(None, "Ask about tax.", parameters=Lookup),
        *tool_namespace(name="crm", description="Customer records.", tools=[profile]),
        ToolSearchTool(),
    ],
    handoffs=[
        handoff(expert, on_handoff=escalated, input_type=Escalation),
        handoff(Agent(name="Sales"), "call_sales", "Sell."),
    ],
)
Runner.run_sync(agent, "Hello")
