from typing import Annotated, Literal

from langchain.agents import create_agent
from langchain.tools import ToolRuntime, tool
from langchain_core.tools import BaseTool, StructuredTool, Tool, create_retriever_tool
from pydantic import BaseModel, Field


class Parcel(BaseModel):
    """What is sent."""

    weight: float = Field(description="In kilograms", gt=0)
    fragile: bool = False


class Booking(BaseModel):
    """Book a courier."""

    parcels: list[Parcel]
    note: str | None = None


@tool
def track(code: Annotated[str, "The tracking code"], runtime: ToolRuntime, detail: Literal["low", "high"] = "low"):
    """Say where a parcel is.

    Args:
        code: This stays in the description.
    """


@tool("quote_price", parse_docstring=True)
def quote(origin: str, weight: Annotated[float, Field(description="Loses to the docstring", le=30)] = 1.0):
    """Give a price.

    Taxes are included.

    Args:
        origin: Where it starts.
        weight: In kilograms.
    """


@tool(args_schema=Booking)
def book(parcels, note=None):
    pass


@tool(description="Hold a parcel.", args_schema={"type": "object", "properties": {"days": {"type": "integer"}}})
def hold(days):
    pass


@tool
class Finished(BaseModel):
    """Say that the work is done."""

    summary: str


def cancel(code: str, refund: bool = True):
    """Cancel a booking."""


async def redirect(code: str, address: str):
    """Send a parcel somewhere else."""


class Depots(BaseTool):
    name: str = "list_depots"
    description: str = "List the depots near a town."

    def _run(self, town: str, limit: int = 3, run_manager=None):
        return []


class Weigh(BaseTool):
    name: str = "weigh"
    description: str = "Record a weight."
    args_schema: type[BaseModel] = Parcel

    def _run(self, **fields):
        return ""


tools = [
    track,
    quote,
    book,
    hold,
    Finished,
    cancel,
    StructuredTool.from_function(coroutine=redirect),
    StructuredTool(name="insure", description="Insure a parcel.", args_schema=Parcel, func=cancel),
    Depots(),
    Weigh(name="weigh_again"),
    Tool(name="echo", func=str, description="Repeat a text."),
    create_retriever_tool(None, "search_terms", "Search the terms of carriage."),
    tool("track", description="The last definition takes the first place.")(cancel),
    tool("track_again")(track.func),
]
create_agent("openai:gpt-5.4", tools).invoke({"messages": [("user", "Where is it?")]})
