"""Programs on which the first release lost a finding or made one up, and what is reported when a limit is reached."""

import shutil
from pathlib import Path

import pytest

import toolcost
from toolcost.infer.domain import limits
from toolcost.reach import ascent

FAULTS = Path(__file__).parents[1] / "faults"
CLOCK = "volatile-prefix"
# Each sample's warnings and errors, by rule and file.
SAMPLES = {
    **dict.fromkeys(
        (f"reach/{x}" for x in ("eleventh-caller", "four-layers", "injected-function", "step-limit", "partial")),
        ((CLOCK, "prompts.py"),),
    ),
    "reach/fastapi-depends": ((CLOCK, "prompts.py"),),
    "reach/reexport": ((CLOCK, "prompts.py"),),
    "reach/abstract-generator": (("cache-not-enabled", "impl1.py"), (CLOCK, "loop.py")),
    "reach/builder-name": ((CLOCK, "agent.py"),),
    "reach/wrapper-name": ((CLOCK, "agent.py"),),
    "reach/forwarding-property": ((CLOCK, "agent.py"),),
    "reach/prompt-in-state-object": ((CLOCK, "app.py"),),
    "reach/namespace-package": ((CLOCK, "libs/shared/src/acme/shared/__init__.py"),),
    "reach/deep-builder": (),
    "reach/method-named-as-attribute": (),
    "values/system-picked-by-role": (),
    "values/two-cursors": (),
    "values/seed-elsewhere": ((CLOCK, "agent.py"),),
    "values/jinja-delimiters": ((CLOCK, "app.py"),),
    "values/last-three-images": (("history-rewritten", "app.py"),),
    "values/set-in-opening-message": (("unordered-content", "app.py"),),
}


@pytest.fixture
def checked(project):
    def check(sample):
        shutil.copytree(FAULTS / sample, project({}), dirs_exist_ok=True)
        return toolcost.check()

    return check


def loud(report):
    return tuple(sorted((x.rule, x.location.path) for x in report.findings if x.severity != "note"))


@pytest.mark.parametrize(("sample", "expected"), SAMPLES.items(), ids=SAMPLES)
def test_a_sample_gives_its_findings(checked, sample, expected):
    report = checked(sample)
    assert (loud(report), report.skipped) == (expected, ())
    assert report.agents


def test_each_agent_of_a_shared_loop_is_in_its_own_service(checked):
    report = checked("reach/shared-loop")
    homes = ["services/a/src/svc_a/main.py", "services/b/src/svc_b/main.py"]
    assert [(agent.name, agent.location.path) for agent in report.agents] == [("handle", home) for home in homes]
    assert [x.location.path for x in report.findings if x.rule == "over-budget" and x.severity == "error"] == homes[:1]


def test_a_library_is_known_under_an_alias_and_behind_a_lazy_module(checked):
    assert len(checked("reach/aliased-imports").agents) == 9
    assert [agent.library for agent in checked("reach/lazy-module").agents if agent.name == "ask"] == ["litellm"]


def test_the_model_of_another_branch_is_not_taken(checked):
    assert [agent.model for agent in checked("values/model-of-another-branch").agents] == [None]


def test_a_prompt_file_is_read_in_the_encoding_that_the_code_gives(analysed, project):
    code = "import openai\nopenai.responses.create(model='m', instructions=open('p.txt', encoding='cp1251').read())"
    (project({}) / "p.txt").write_bytes("Будь краток.".encode("cp1251"))
    assert analysed({"agent.py": code}).requests[0].system[0].text == "Будь краток."


LOOP = """
import functools, time
from datetime import datetime
import anthropic

POLICY = "Check the order before you promise anything. " * 400
MARK = {{"type": "ephemeral"}}
TOOLS = [{{"name": "find", "description": "Find an order.", "input_schema": {{"type": "object"}}}}]
client = anthropic.Anthropic()
{helpers}

def ask(system, messages, tools=TOOLS, model="claude-sonnet-4-6"):
    blocks = [{{"type": "text", "text": system, "cache_control": MARK}}]
    return client.messages.create(model=model, system=blocks, tools=tools, messages=messages, cache_control=MARK)

def run(question):
    messages = [{{"role": "user", "content": question}}]
    {before}
    for _ in range(10):
        {step}
        if reply.stop_reason != "tool_use":
            return reply
        messages.append({{"role": "assistant", "content": reply.content}})
        messages.append({{"role": "user", "content": "done"}})
"""
CORRECT = {
    "the last two are only picked to be marked": {
        "helpers": """
def marked(messages):
    copies = list(messages)
    turns = [index for index, message in enumerate(copies) if message["role"] != "system"]
    for index in turns[-2:]:
        copies[index] = {**copies[index], "seen": True}
    return copies""",
        "step": "reply = ask(POLICY, marked(messages))",
    },
    "the input of a one-off summary is trimmed": {
        "helpers": """
def summary(messages):
    return client.messages.create(model="claude-haiku-4-5", messages=[*messages[-6:], {"role": "user", "content": "Sum up."}])""",
        "step": "reply = ask(POLICY, messages)\n        if reply.stop_reason == 'max_tokens':\n            return summary(messages)",
    },
    "a clock is only a cache entry's expiry": {
        "helpers": """
KEPT = {}
def policy():
    entry = KEPT.get("policy")
    if entry is None or entry[0] < time.monotonic():
        entry = KEPT["policy"] = (time.monotonic() + 60, POLICY)
    return entry[1]""",
        "step": "reply = ask(policy(), messages)",
    },
    "the tool list is memoised": {
        "helpers": """
class Registry:
    listed = None
    def tools(self):
        if self.listed is None:
            self.listed = [dict(tool) for tool in TOOLS]
        return self.listed""",
        "before": "registry = Registry()",
        "step": "reply = ask(POLICY, messages, registry.tools())",
    },
    "a loop tries fallback models": {
        "helpers": """
def any_model(messages):
    for model in ("claude-sonnet-4-6", "claude-opus-4-6"):
        try:
            return ask(POLICY, messages, model=model)
        except anthropic.APIError:
            continue""",
        "step": "reply = any_model(messages)",
    },
    "a date is frozen for the conversation": {
        "before": "messages.insert(0, {'role': 'user', 'content': f'Today is {datetime.now():%Y-%m-%d}.'})",
        "step": "reply = ask(POLICY, messages)",
    },
}


@pytest.mark.parametrize("parts", CORRECT.values(), ids=CORRECT)
def test_correct_code_is_quiet(project, parts):
    project({"agent.py": LOOP.format(**{"helpers": "", "before": ""} | parts)})
    report = toolcost.check()
    assert loud(report) == ()
    assert any(agent.tools for agent in report.agents)


SEND = """
import openai
def send(system, question):
    return openai.responses.create(model="gpt-5.4", instructions=system, input=question)
"""
CALLER = "import time\nfrom llm import send\ndef ask(q):\n    return send(f'{time.time()} ' + 'Be brief. ' * 900, q)\n"


def notes(report):
    return [(x.location.path, x.location.line) for x in report.findings if x.rule == "incomplete-analysis"]


def test_a_call_that_is_too_long_loses_only_its_own_text(project, monkeypatch):
    helper = "def filler():\n" + "    text = str(1)\n" * 300 + "    return text\n"
    project({"llm.py": SEND, "agent.py": CALLER.replace("* 900", "* 900 + filler()") + helper})
    monkeypatch.setattr(limits, "CALL_STEPS", 500)
    report = toolcost.check()
    assert (loud(report), notes(report)) == (((CLOCK, "agent.py"),), [("agent.py", 4)])


def test_callers_that_are_not_followed_are_reported(project, monkeypatch):
    project({"llm.py": SEND.replace("=system", "=f'Rules: {system}'"), "agent.py": CALLER})
    monkeypatch.setattr(ascent, "ALLOWANCE", dict.fromkeys(ascent.Need, 0))
    assert notes(toolcost.check()) == [("llm.py", 2)]


def test_a_finding_that_rests_on_a_methods_name_is_a_note(project):
    provider = SEND.replace("def send(", "class Vendor:\n  def deliver(self, ")
    project({"llm.py": provider, "agent.py": CALLER.replace("ask(q)", "ask(q, to)").replace("send(", "to.deliver(")})
    report = toolcost.check()
    assert {(x.rule, x.severity) for x in report.findings} == {(CLOCK, "note"), ("incomplete-analysis", "note")}


def test_a_table_named_for_the_function_that_sends_is_pointed_to_its_agent(project):
    project({"llm.py": SEND, "agent.py": CALLER, "toolcost.toml": "[agents.send]\nsteps = 3"})
    (finding,) = (x for x in toolcost.check().findings if x.rule == "unused-ignore")
    assert finding.help == "Did you mean 'ask'?"
