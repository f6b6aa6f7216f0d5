# approximate: analyst
from typing import Any, Literal

from smolagents import CodeAgent, OpenAIModel, ToolCallingAgent, tool


@tool
def plot(
    points: list[tuple[int, int]],
    style: Literal["line", "bar"],
    labels: dict[str, str],
    extra: Any,
    size: int | float = 1,
) -> str:
    """Draw a chart.

    Args:
        points: What to draw.
        style: How to draw it.
        labels: Text by axis.
        extra: Anything else.
        size: In inches.
    """
    return ""


model = OpenAIModel("gpt-5.4-mini")
analyst = CodeAgent([], model, name="analyst", description="Works out figures.")
ToolCallingAgent([plot], model, managed_agents=[analyst], instructions="BE BRIEF").run("Chart the sales.")
