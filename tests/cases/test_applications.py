"""The agents of applications with a provider layer, as their maintainers would count them."""

import functools
import shutil
import tempfile
from pathlib import Path
from typing import NamedTuple

import pytest

from tests.cases.labelled import APPLICATIONS
from tests.modes import MODES, walking
from toolcost.analysis import analyse
from toolcost.config import load_settings


class Agent(NamedTuple):
    path: str
    code: str  # on the line of its place
    prompt: str  # words from its system text, which no other agent's has
    tools: set[str]
    steps: int | None  # None for a side request, which has no loop


AGENTS = {
    "coder": {
        "Editor": Agent(
            "coder/roles/editor.py", "class Editor", "Read a file before", {"read_file", "write_file", "run_tests"}, 30
        ),
        "Reviewer": Agent(
            "coder/roles/reviewer.py", "class Reviewer", "Look for faults", {"read_file", "show_diff"}, 6
        ),
        "describe_change": Agent("coder/commits.py", "backend.complete(", "Write a commit subject", set(), None),
    },
    "helpdesk": {
        "handle_billing": Agent(
            "desk/agents/billing.py", "run_loop(", "Check the invoice", {"find_invoice", "issue_refund"}, 8
        ),
        "handle_shipping": Agent(
            "desk/agents/shipping.py", "run_loop(", "Give the carrier", {"track_parcel", "find_invoice"}, 5
        ),
        "title_for": Agent("desk/titles.py", "provider.chat(", "Write a title", set(), None),
    },
    "tutor": {
        "coach": Agent("tutor/coach.py", "Runner(", "Ask a question before", {"set_exercise", "mark_answer"}, 12),
        "librarian": Agent("tutor/librarian.py", "Runner(", "Suggest only books", {"search_shelves"}, 12),
        "is_suitable": Agent("tutor/safety.py", "gateway.ask(", "Say yes if", set(), None),
    },
}
LOOPS = {"coder": "coder/roles/base.py", "helpdesk": "desk/loop.py", "tutor": "tutor/runner.py"}
# The provider that is tried first comes first.
VARIANTS = {
    "coder": [
        ("anthropic", "claude-sonnet-4-6", "coder/backends/claude.py"),
        ("openai", "gpt-5.4", "coder/backends/gpt.py"),
    ],
    "helpdesk": [("anthropic", "claude-sonnet-4-6", "desk/llm/claude.py"), ("openai", "gpt-4.1", "desk/llm/gpt.py")],
    "tutor": [
        ("openai", "gpt-4.1", "tutor/vendors/gpt.py"),
        ("bedrock", "us.anthropic.claude-sonnet-4-6", "tutor/vendors/bedrock.py"),
    ],
}

pytestmark = [
    pytest.mark.parametrize("mode", MODES),
    pytest.mark.parametrize("folder", APPLICATIONS, ids=lambda path: path.name),
]


@functools.cache
def requests_of(folder, mode):
    with tempfile.TemporaryDirectory() as scratch, walking(mode):
        root = shutil.copytree(folder, Path(scratch, "project"))
        return analyse([root], root, load_settings(root), use_cache=False).requests


def test_each_agent_is_listed_once_where_it_gets_its_prompt(folder, mode):
    requests, agents = requests_of(folder, mode), AGENTS[folder.name]
    assert sorted((x.code.name, x.code.place.path) for x in requests) == sorted(
        (name, x.path) for name, x in agents.items()
    )
    for request in requests:
        lines = (folder / request.code.place.path).read_text(encoding="utf-8").splitlines()
        assert agents[request.code.name].code in lines[request.code.place.line - 1]


def test_every_variant_has_its_own_agents_prompt_tools_and_loop(folder, mode):
    requests, agents = {x.code.name: x for x in requests_of(folder, mode)}, AGENTS[folder.name]
    for name, agent in agents.items():
        for sent in requests[name].as_sent:
            system = "".join(block.text for block in sent.system)
            assert [other for other, x in agents.items() if x.prompt in system] == [name]
            assert (sorted(tool.name for tool in sent.tools), sent.complete) == (sorted(agent.tools), True)
            loop = sent.code.loop and (sent.code.loop.kind, sent.code.loop.limit, sent.code.loop.place.path)
            assert loop == (agent.steps and ("conversation", agent.steps, LOOPS[folder.name]))


def test_providers_are_variants(folder, mode):
    found = {
        x.code.name: [(y.provider, y.model, y.code.place.path) for y in x.as_sent] for x in requests_of(folder, mode)
    }
    assert found == dict.fromkeys(AGENTS[folder.name], VARIANTS[folder.name])
