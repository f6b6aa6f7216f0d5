"""Trip planner on the SDK's tool runner."""

from enum import Enum
from typing import Annotated, Literal

from anthropic import Anthropic, beta_tool
from pydantic import BaseModel, Field


class Cabin(str, Enum):
    ECONOMY = "economy"
    PREMIUM = "premium"
    BUSINESS = "business"


class Passenger(BaseModel):
    """One traveller, named as in their passport."""

    full_name: str
    birth_year: int = Field(ge=1900, description="Four digits")
    loyalty_number: str | None = None


@beta_tool
def search_flights(origin: str, destination: str, day: str, cabin: Cabin = Cabin.ECONOMY, max_stops: int = 1) -> str:
    """Search one-way flights.

    Prices include taxes but not checked bags.

    Args:
        origin: IATA code of the departure airport.
        destination: IATA code of the arrival airport.
        day: Departure date as YYYY-MM-DD.
        cabin: Cabin to price.
        max_stops: Leave out routes with more stops
            than this.

    Returns:
        One offer per line, cheapest first.
    """
    return "OF-1 LIS-OSL 129 EUR"


@beta_tool(name="hold_booking")
def hold(offer_id: str, passengers: list[Passenger], note: str | None = None) -> str:
    """Hold an offer for 24 hours without paying.

    Args:
        offer_id: An id returned by search_flights.
        passengers: Everyone who will fly.
    """
    return "held"


@beta_tool
def airport_weather(
    airport: Annotated[str, Field(description="IATA code", min_length=1)],
    unit: Literal["celsius", "fahrenheit"] = "celsius",
) -> str:
    """Current weather at an airport."""
    return "4 degrees, rain"


runner = Anthropic().beta.messages.tool_runner(
    model="claude-opus-5-6",
    max_tokens=2048,
    system="You plan trips. Never hold a booking unless asked to.",
    tools=[search_flights, hold, airport_weather, {"type": "web_search_20250305", "name": "web_search", "max_uses": 3}],
    messages=[{"role": "user", "content": "Lisbon to Oslo on 3 March?"}],
    max_iterations=8,
)

if __name__ == "__main__":
    print(runner.until_done().content[0].text)
