from enum import Enum

from pydantic import BaseModel
from pydantic_ai import Agent
from pydantic_ai.models.openai import OpenAIResponsesModel


class Size(Enum):
    SMALL = "small"
    LARGE = "large"


class Order(BaseModel):
    """Order a coffee."""

    blend: str
    size: Size


class Menu:
    def price(self, blend: str, milk: bool = False) -> float:
        """Price of a cup."""
        return 3.0


def place(order: Order) -> str:
    return "placed"


agent = Agent(OpenAIResponsesModel("gpt-5.4-mini"), output_type=list[str], tools=[Menu().price, place])
agent.run_sync("A large one, please.")
