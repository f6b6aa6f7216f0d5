# why: A LangChain agent on Claude has neither the caching middleware nor any cache_control block.
# source: https://github.com/HKUDS/Vibe-Trading/issues/1365
from langchain.agents import create_agent
from langchain_anthropic import ChatAnthropic
from langchain_core.tools import tool

POLICY = (
    "Give fares with taxes included and name the carrier. Never change a booking until the traveller has agreed. " * 400
)


@tool
def change_seat(booking: str) -> str:
    """Pick another seat."""
    return f"No record for {booking}."


@tool
def fare_rules(booking: str) -> str:
    """Show the rules of a fare."""
    return f"No record for {booking}."


def build():
    return create_agent(  # expect: cache-not-enabled
        model=ChatAnthropic(model="claude-sonnet-4-6", max_tokens=1024),
        tools=[change_seat, fare_rules],
        system_prompt=POLICY,
    )


if __name__ == "__main__":
    print(build().invoke({"messages": [("user", "Can I move my flight to Friday?")]})["messages"][-1].content)
