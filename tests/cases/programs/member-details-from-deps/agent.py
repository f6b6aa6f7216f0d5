# why: An instructions function writes the member from the run's deps ahead of the static policy.
# source: https://github.com/Significant-Gravitas/AutoGPT/pull/12790
import os
from dataclasses import dataclass

from pydantic_ai import Agent, RunContext

POLICY = (
    "Quote the catalogue entry for each title that you name. A loan may be renewed twice and no more than that. " * 400
)


@dataclass
class Member:
    user_name: str


agent = Agent("openai-chat:gpt-4.1", deps_type=Member)


@agent.instructions
def briefing(ctx: RunContext[Member]) -> str:
    return f"The member at the desk is {ctx.deps.user_name}.\n\n{POLICY}"  # expect: per-user-prefix


@agent.tool_plain
def check_shelf(title: str) -> str:
    """Say whether a title is in."""
    return f"No record for {title}."


@agent.tool_plain
def find_reviews(title: str) -> str:
    """Find reviews of a title."""
    return f"No record for {title}."


if __name__ == "__main__":
    print(agent.run_sync("Is the atlas on the shelf?", deps=Member(os.environ["CASE_USER"])).output)
