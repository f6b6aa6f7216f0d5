import asyncio

from agent_framework import FunctionTool, tool
from agent_framework.openai import OpenAIChatCompletionClient
from pydantic import BaseModel


class Route(BaseModel):
    """Two ends of a trip."""

    to: str
    start: str = "home"


@tool(schema=Route)
def plan(to: str, start: str = "home") -> str:
    """Plan a trip."""
    return ""


class Diary:
    @tool
    def free_days(self, month: int) -> str:
        """Days with no meetings."""
        return ""


def today() -> str:
    return ""


client = OpenAIChatCompletionClient(model="gpt-5.4-mini")
writer = client.as_agent(name="Letter writer", description="Writes letters.", instructions="Write well.")
fare = FunctionTool(
    name="fare",
    description="The fare.",
    func=plan.func,
    input_model={"type": "object", "properties": {"to": {"type": "string"}}},
)
agent = client.as_agent(instructions="Plan trips.", tools=[plan, Diary().free_days, writer.as_tool(), fare])
asyncio.run(agent.run("To Leeds.", tools=today))
