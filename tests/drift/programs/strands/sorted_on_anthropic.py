from strands import Agent, tool
from strands.models.anthropic import AnthropicModel


@tool
def water(bed: int, litres: float = 2.0) -> str:
    """Water a bed.

    :param bed: Number of the bed.
    """
    return "wet"


@tool
def harvest() -> str:
    """Pick what is ripe."""
    return "picked"


Agent(AnthropicModel(model_id="claude-sonnet-4-6", max_tokens=100), tools=[water, harvest], sort_tools=True)("Go.")
