from anthropic import Anthropic, beta_tool
from pydantic import BaseModel


class Sum(BaseModel):
    """Two numbers."""

    a: int
    b: int = 0


@beta_tool(input_schema=Sum, description="Add.")
def add(a, b): ...


@beta_tool(input_schema={"type": "object", "properties": {"q": {"type": "string"}}})
def search(q):
    """Search.
    On the next line.
    """


def convert(amount: float, currency: str = "EUR"):
    """Convert money.

    Parameters
    ----------
    amount : float
        How much.
    """


@beta_tool(strict=True)
def nothing(): ...


tools = [tool.to_dict() for tool in (add, search, beta_tool(convert), nothing)]
Anthropic().messages.create(
    model="claude-sonnet-4-6", max_tokens=99, tools=tools, messages=[{"role": "user", "content": "Hi"}]
)
