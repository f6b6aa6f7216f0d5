# approximate: handoff
import asyncio

from llama_index.core import Settings
from llama_index.core.agent.workflow import AgentWorkflow, FunctionAgent
from llama_index.core.query_engine import CustomQueryEngine
from llama_index.core.tools import FunctionTool, QueryEngineTool, ToolMetadata
from llama_index.core.tools.tool_spec.base import BaseToolSpec
from llama_index.llms.openai import OpenAI
from pydantic import BaseModel

Settings.llm = OpenAI(model="gpt-5.4-mini")


class Engine(CustomQueryEngine):
    def custom_query(self, query_str: str) -> str:
        return ""


class Diary(BaseToolSpec):
    spec_functions = ["free_slots"]

    def free_slots(self, day: str) -> list[str]:
        """Times that are not booked."""
        return []


class Booking(BaseModel):
    room: str
    hours: int = 1


async def book(room: str, hours: int, tenant: str = "") -> str:
    """Book a room."""
    return ""


tools = [
    QueryEngineTool.from_defaults(Engine(), name="rules", description="The house rules."),
    QueryEngineTool(query_engine=Engine(), metadata=ToolMetadata(name="prices", description="The price list.")),
    FunctionTool.from_defaults(async_fn=book, partial_params={"tenant": "acme"}),
    FunctionTool.from_defaults(async_fn=book, name="book_again", description="Book once more.", fn_schema=Booking),
    *Diary().to_tool_list(),
]
desk = FunctionAgent(
    name="desk",
    description="Books rooms.",
    system_prompt="Be kind.",
    tools=tools,
    can_handoff_to=["billing"],
    streaming=False,
)
billing = FunctionAgent(name="billing", description="Sends invoices.")
cleaning = FunctionAgent(name="cleaning", description="Tidies up.")


async def main():
    await AgentWorkflow(agents=[desk, billing, cleaning], root_agent="desk", initial_state={"a": 1}).run(
        user_msg="A room, please."
    )


asyncio.run(main())
