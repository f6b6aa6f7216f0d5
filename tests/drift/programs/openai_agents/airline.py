"""Airline front desk with function tools, a handoff and an agent used as a tool."""

from dataclasses import dataclass
from typing import Annotated, Literal

from agents import Agent, RunContextWrapper, Runner, function_tool
from pydantic import Field
from typing_extensions import TypedDict


@dataclass
class Traveller:
    booking: str


class Seat(TypedDict):
    row: int
    letter: str


@function_tool
async def flight_status(flight_number: str, day: str | None = None) -> str:
    """Tell whether a flight is on time.

    Args:
        flight_number: Airline code and number, such as TP762.
        day: Date as YYYY-MM-DD. Today if left out.

    Returns:
        A one-line status.
    """
    return "on time"


@function_tool(name_override="move_seat")
def change_seat(ctx: RunContextWrapper[Traveller], seat: Seat, accept_fee: bool = False) -> str:
    """Move the traveller to another seat.

    Args:
        seat: The seat they asked for.
        accept_fee: True once they have agreed to pay for it.
    """
    return f"moved on {ctx.context.booking}"


@function_tool
def baggage_allowance(
    fare: Literal["light", "classic", "plus"], bags: Annotated[int, Field(ge=0, le=5, description="Bags to check")]
) -> str:
    """Weight limits and fees for checked bags."""
    return "23 kg each"


refunds = Agent(
    name="Refund Desk", handoff_description="Handles cancellations and refunds.", instructions="Refund fairly."
)
translator = Agent(name="Translator", instructions="Translate to Portuguese.")

front_desk = Agent[Traveller](
    name="Front desk",
    model="gpt-5.6-terra",
    instructions="Help travellers with an existing booking.",
    tools=[
        flight_status,
        change_seat,
        baggage_allowance,
        translator.as_tool(tool_name="translate", tool_description="Translate a reply to Portuguese."),
    ],
    handoffs=[refunds],
)

if __name__ == "__main__":
    print(Runner.run_sync(front_desk, "Can I bring two bags?", context=Traveller("K4P2")).final_output)
