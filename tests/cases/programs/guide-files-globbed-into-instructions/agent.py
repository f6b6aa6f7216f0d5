# why: Guide files are pasted into the instructions in glob order, which depends on the filesystem.
# source: https://github.com/gptme/gptme/pull/2185
# unverified: a directory lists in the same order on every run on one filesystem
from pathlib import Path

from pydantic_ai import Agent

POLICY = (
    "Read a file before you edit it, and keep each change small. Run the tests before you say that work is done. " * 400
)


def read_guides(folder):
    return "\n".join(path.read_text() for path in folder.glob("*.md"))  # expect: unordered-content


agent = Agent("openai-chat:gpt-4.1", instructions=read_guides(Path(__file__).parent / "guides") + POLICY)


@agent.tool_plain
def blame_file(path: str) -> str:
    """Show who changed each line."""
    return f"No record for {path}."


@agent.tool_plain
def format_file(path: str) -> str:
    """Format a file."""
    return f"No record for {path}."


if __name__ == "__main__":
    print(agent.run_sync("Fix the failing import.").output)
