from pydantic import BaseModel, Field
from pydantic_ai import Agent, FunctionToolset, RunContext, Tool
from pydantic_ai.capabilities import Capability
from pydantic_ai.tools import ToolDefinition
from pydantic_ai.toolsets import CombinedToolset, PrefixedToolset


class Window(BaseModel):
    """A span of hours."""

    start: int
    end: int = Field(24, description="Exclusive")


class Forecast(BaseModel):
    """The weather to expect."""

    summary: str


class Refusal(BaseModel):
    reason: str


def rainfall(city: str, window: Window | None = None) -> float:
    """Millimetres of rain.

    Parameters
    ----------
    city : str
        Where it fell.

    Returns
    -------
    float
        The total.
    """
    return 1.0


def wind(city: str) -> str:
    """Wind speed."""
    return "calm"


def tides() -> str:
    """Today's tides."""
    return "low"


def purge() -> str:
    """Delete all readings."""
    return "done"


async def reworded(ctx: RunContext, definition: ToolDefinition):
    definition.description = "Wind speed in knots."
    return definition


station = FunctionToolset([rainfall])
station.add_function(wind, name="gusts")
station.add_tool(Tool(purge))


@station.tool
def calibrate(ctx: RunContext, offset: float = 0.0) -> str:
    """Shift the gauge."""
    return "ok"


sea = FunctionToolset(tools=[tides, wind])
agent = Agent(
    "anthropic:claude-sonnet-4-6",
    model_settings={"max_tokens": 100},
    output_type=[Forecast, Refusal],
    tools=[
        Tool(wind, prepare=reworded),
        Tool.from_schema(tides, "moon", "Phase of the moon.", {"type": "object", "properties": {}}),
    ],
    toolsets=[
        station.filtered(lambda ctx, tool: tool.name != "purge").prefixed("station"),
        CombinedToolset([PrefixedToolset(sea.renamed({"breeze": "wind"}), "sea")]),
    ],
    capabilities=[Capability(tools=[purge])],
)
