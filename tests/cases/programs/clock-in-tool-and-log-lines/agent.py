# why: The clock is read by a tool, whose result is appended, and for log lines, and never reaches the prefix.
# source: https://github.com/home-assistant/core/pull/152408
import logging
import time
from datetime import datetime

from langchain.agents import create_agent
from langchain_core.tools import tool

log = logging.getLogger(__name__)
POLICY = (
    "Give fares with taxes included and name the carrier. Never change a booking until the traveller has agreed. " * 400
)


@tool
def ask_clock() -> str:
    """Give the date and time."""
    return datetime.now().isoformat()


@tool
def change_seat(booking: str) -> str:
    """Pick another seat."""
    return f"No record for {booking}."


def system_prompt():
    log.info("System prompt built at %s", datetime.now())
    return "Call ask_clock when you need the time.\n" + POLICY


def main():
    started = time.monotonic()
    agent = create_agent("openai:gpt-4.1", tools=[ask_clock, change_seat], system_prompt=system_prompt())
    state = agent.invoke({"messages": [("user", "Can I move my flight to Friday?")]})
    log.info(f"Answered in {time.monotonic() - started:.2f} s")
    return state["messages"][-1].content


if __name__ == "__main__":
    print(main())
