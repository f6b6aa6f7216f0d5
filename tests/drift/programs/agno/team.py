# approximate: delegate_task_to_member
from agno.agent import Agent
from agno.models.anthropic import Claude
from agno.team import Team


def price(item: str, count: int = 1) -> str:
    """Look up a price.

    Args:
        item: What to price.
    """
    return ""


buyer = Agent(name="Buyer", role="Buys stock", tools=[price])
clerk = Agent(name="Clerk", role="Keeps the books")
model = Claude(id="claude-sonnet-4-6", cache_system_prompt=True, cache_tools=True, extended_cache_time=True)
Team(
    members=[buyer, clerk],
    model=model,
    tools=[price],
    instructions="Be thrifty.",
    add_datetime_to_context=True,
    telemetry=False,
).run("Restock.")
