from typing import Annotated

from langchain_core.runnables import RunnableConfig
from langchain_core.tools import InjectedToolArg, InjectedToolCallId, tool
from langgraph.prebuilt import InjectedState, ToolNode, create_react_agent


@tool
def note(text: str, state: Annotated[dict, InjectedState], call: Annotated[str, InjectedToolCallId]):
    """Write a note."""


@tool
def notes(config: RunnableConfig, owner: Annotated[str, InjectedToolArg], tags: list[str] | None = None):
    """List the notes."""


def erase(number: int):
    """Erase a note.

    Args:
        number: Its place in the list.
    """


agent = create_react_agent("anthropic:claude-sonnet-4-6", ToolNode([note, notes, erase]), prompt="You keep notes.")
agent.invoke({"messages": [("user", "What did I note?")]})
