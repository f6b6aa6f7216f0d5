# approximate: Plan
from typing import Annotated

import berth
import cranes
from pydantic import BaseModel, Field
from strands import Agent, tool
from strands.models import BedrockModel


class Plan(BaseModel):
    """The day's plan."""

    ships: list[str] = Field(description="In order of arrival")
    delayed: bool = False


class Pilots:
    @tool
    def call_pilot(self, ship: Annotated[str, "The ship's name"], agent) -> str:
        """Send a pilot out."""
        return "sent"


def undecorated(ship: str) -> str:
    """Never offered."""
    return ""


def weigh(ship: str) -> int:
    """Weigh a ship."""
    return 1


@tool(inputSchema={"json": {"type": "object", "properties": {"flag": {"type": "string", "description": "Country"}}}})
def customs(flag):
    """Look up duties."""


@tool(name="weigh", description="Weigh a ship in tonnes.")
def weigh_again(ship: str) -> int:
    return 1


model = BedrockModel(streaming=False)
weather = Agent(model, name="weather", description="Forecasts the sea.")
tugs = Agent(model, name="tugs")
master = Agent(
    model,
    tools=[
        tool(weigh),
        berth,
        cranes,
        Pilots().call_pilot,
        undecorated,
        [customs],
        weather,
        tugs.as_tool(),
        weigh_again,
    ],
)
master("Plan the day.", structured_output_model=Plan)
