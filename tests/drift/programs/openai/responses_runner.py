from openai import OpenAI, pydantic_responses_function_tool
from openai.lib.responses_tool_runner import RegisteredFunction, ResponsesToolRunner
from pydantic import BaseModel, Field


class Range(BaseModel):
    low: int = 0
    high: int | None = None


class Query(BaseModel):
    """Search the warehouse.

    Slow on Mondays.
    """

    table: str
    rows: Range = Field(description="Which rows")


PING = {"type": "function", "name": "ping", "description": "Check the link.", "parameters": {"type": "object"}}
runner = ResponsesToolRunner(
    functions=[
        RegisteredFunction.from_tool(pydantic_responses_function_tool(Query, name="query"), execute=str),
        RegisteredFunction(PING, str),
    ]
)
runner.run(OpenAI(), {"model": "gpt-5.6-terra", "input": "Hello", "tools": [{"type": "web_search"}]}, max_steps=4)
