import asyncio

from google.adk.agents import LlmAgent
from google.adk.runners import InMemoryRunner
from google.adk.tools import AgentTool, BaseTool, LongRunningFunctionTool, ToolContext, exit_loop
from google.adk.tools.base_toolset import BaseToolset
from google.adk.tools.function_tool import FunctionTool
from google.genai import types
from pydantic import BaseModel


class Verdict(BaseModel):
    """What was decided."""

    approved: bool
    note: str = ""


class Query(BaseModel):
    topic: str


class Ledger:
    def total(self, month: int, context: ToolContext) -> int:
        """Sum of a month's expenses."""
        return 0


def ask_manager(amount: float):
    """Wait for a manager's approval."""


class Stamp(BaseTool):
    def __init__(self):
        super().__init__(name="stamp", description="Stamp a receipt.")

    def _get_declaration(self):
        schema = {"type": "object", "properties": {"receipt": {"type": "string"}}}
        return types.FunctionDeclaration(name=self.name, description=self.description, parameters_json_schema=schema)


class Approvals(BaseToolset):
    async def get_tools(self, readonly_context=None):
        return [LongRunningFunctionTool(func=ask_manager), FunctionTool(Ledger().total)]


root_agent = LlmAgent(
    name="desk",
    instruction="Handle expenses.",
    output_schema=Verdict,
    sub_agents=[LlmAgent(name="travel", description="Books trips."), LlmAgent(name="meals")],
    tools=[
        Approvals(),
        Stamp(),
        exit_loop,
        AgentTool(agent=LlmAgent(name="policy", description="Knows the rules.")),
        AgentTool(LlmAgent(name="archive", description="Finds old claims.", input_schema=Query)),
    ],
)
asyncio.run(InMemoryRunner(agent=root_agent).run_debug("Is a taxi covered?"))
