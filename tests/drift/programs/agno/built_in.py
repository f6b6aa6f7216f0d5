# approximate: get_chat_history, get_tool_call_history, update_session_state, update_user_memory
# approximate: search_knowledge_base, search_past_sessions, read_past_session
from typing import Optional

from agno.agent import Agent
from agno.db.in_memory import InMemoryDb
from agno.models.openai import OpenAIResponses
from agno.tools import Toolkit
from pydantic import BaseModel, Field


class Address(BaseModel):
    """Where a parcel goes."""

    street: str = Field(description="With the number")
    floor: Optional[int] = None


def ship(to: Address, labels: dict[str, int], agent: Agent, weight: int | float = 1) -> str:
    """Send a parcel.

    It leaves today.
    """
    return ""


class Depot(Toolkit):
    def __init__(self, **kwargs):
        super().__init__(name="depot", tools=[self.empty], **kwargs)
        self.register(self.count)

    def count(self) -> str:
        """Count the parcels."""
        return ""

    def empty(self) -> str:
        """Throw them away."""
        return ""


Agent(
    model=OpenAIResponses(id="gpt-5.4-mini"),
    tools=lambda: [ship, Depot(exclude_tools=["empty"])],
    db=InMemoryDb(),
    read_chat_history=True,
    read_tool_call_history=True,
    search_past_sessions=True,
    enable_agentic_state=True,
    enable_agentic_memory=True,
    knowledge_retriever=lambda query, **rest: [],
    telemetry=False,
).run("Send it.")
