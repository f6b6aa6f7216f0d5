import pytest

from toolcost.analysis import analyse
from toolcost.config import load_settings

AGENT = """
    import anthropic
    from prompts import SYSTEM

    def support(question):
        return anthropic.Anthropic().messages.create(
            model="claude-sonnet-4-6", max_tokens=9, system=SYSTEM, messages=[{"role": "user", "content": question}]
        )
"""


@pytest.fixture
def agent():
    return {"agent.py": AGENT, "prompts.py": "SYSTEM = 'Be brief.'"}


@pytest.fixture
def analysed(project):
    """`analysed(files, *paths)` writes the files and analyses the paths, or else the whole project."""

    def write_and_analyse(files, *paths, use_cache=True):
        root = project(files)
        return analyse(paths or [root], root, load_settings(root), use_cache=use_cache)

    return write_and_analyse
