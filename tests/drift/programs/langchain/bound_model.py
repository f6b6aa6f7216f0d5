from langchain_anthropic import ChatAnthropic
from langchain_core.prompts import ChatPromptTemplate
from pydantic import BaseModel, Field
from typing_extensions import TypedDict


def convert(amount: float, currency: str = "EUR"):
    """Convert an amount.

    Today's rate is used.

    Args:
        amount: In dollars.
        currency: A three-letter code.
    """


def ping():
    pass


class Transfer(BaseModel):
    """Move money between accounts."""

    amount: int = Field(description="In cents", ge=1)
    memo: str | None = None


class Freeze(TypedDict):
    """Freeze a card."""

    card: str
    days: int


SCHEMA = {"type": "object", "properties": {"account": {"type": "string"}}}
BALANCE = {"type": "function", "function": {"name": "balance", "description": "Give a balance.", "parameters": SCHEMA}}
CLOSE = {"title": "close", "description": "Close an account.", **SCHEMA}

model = (
    ChatAnthropic(model="claude-sonnet-4-6")
    .bind_tools([ping])
    .bind_tools([convert, ping, Transfer, Freeze, BALANCE, CLOSE])
)
(ChatPromptTemplate([("system", "You are a teller."), ("human", "{question}")]) | model).invoke({"question": "Hello"})
