# approximate: write_todos
from langchain.agents import create_agent
from langchain.agents.middleware import AgentMiddleware, TodoListMiddleware, ToolSearchMiddleware
from langchain.agents.structured_output import ToolStrategy
from langchain.tools import tool
from pydantic import BaseModel


@tool
def remember(fact: str):
    """Keep a fact for later."""


@tool
def read_file(path: str):
    """Read a file."""


@tool
def rare(path: str):
    """Do something that is seldom needed."""


class Memory(AgentMiddleware):
    tools = [remember]


class Answer(BaseModel):
    """The final answer."""

    text: str


agent = create_agent(
    "openai:gpt-5.4",
    [read_file, rare],
    middleware=[TodoListMiddleware(), Memory(), ToolSearchMiddleware(searchable_tools=["rare"], loading="dispatch")],
    response_format=ToolStrategy(Answer),
)
agent.invoke({"messages": [("user", "Tidy up.")]})
