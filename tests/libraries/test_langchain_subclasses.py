import textwrap

import pytest

import toolcost
from tests.libraries.test_langchain import HEAD

MODEL = """
def blocks(message):
    if isinstance(message["content"], str):
        message["content"] = [{{"type": "text", "text": message["content"]}}]
    return message["content"]

def mark_system(body):
    body["system"] = [{{"type": "text", "text": body["system"], "cache_control": MARK}}]

def mark(messages):
    for message in messages:
        blocks(message)[-1]["cache_control"] = MARK

class Own({base}):
    caches: bool = True

    def _get_request_payload(self, input_, *, stop=None, **kwargs):
        {before}
        body = super()._get_request_payload(input_, stop=stop, **kwargs)
{edit}
        return body

model = Own(model="claude-sonnet-4-6")
{use}
"""
AGENT = "create_agent(model, TOOLS, system_prompt=POLICY{}).invoke({{'messages': [('user', 'Hello')]}})"
CACHING = AGENT.format(", middleware=[AnthropicPromptCachingMiddleware()]")
LOOP = """
def work(question):
    messages = [SystemMessage(POLICY), HumanMessage(question)]
    while True:
        messages.append(model.bind_tools(TOOLS).invoke(messages))
"""
BUDGET = """
mark_system(body)
candidates = [*body["tools"]]
for at in range(max(0, len(body["messages"]) - 3), len(body["messages"])):
    candidates.extend(blocks(body["messages"][at]))
for block in candidates[-{}:]:
    block["cache_control"] = MARK
"""
RECENT = "mark_system(body); body['tools'][-1]['cache_control'] = MARK; mark(body['messages'][-{}:])"
EVERY = "mark_system(body); mark(body['messages'])"
TOO_MANY, NONE_SET = ["error bad-breakpoint"], ["warning cache-not-enabled"]

HOOKS = {
    "five": ({"edit": RECENT.format(3)}, TOO_MANY),
    "four": ({"edit": RECENT.format(2)}, []),
    "five in a loop": ({"edit": RECENT.format(3), "use": LOOP}, TOO_MANY),
    "four in a loop": ({"edit": RECENT.format(2), "use": LOOP}, []),
    "over a budget": ({"edit": BUDGET.format(4)}, TOO_MANY),
    "within a budget": ({"edit": BUDGET.format(3)}, []),
    "on some paths": ({"edit": f"if settings.cache: {RECENT.format(3)}"}, []),
    "each result": ({"edit": "mark(body['messages'][2::2])"}, TOO_MANY),
    "each message of a short run": (
        {"edit": EVERY, "use": AGENT.format(", middleware=[mw.ModelCallLimitMiddleware(run_limit=2)]")}, []),
    "each message with no tools": ({"edit": EVERY, "use": AGENT.format("").replace("TOOLS", "[]")}, []),
    "beside middleware": ({"edit": "mark(body['messages'][-3:-1])", "use": CACHING}, TOO_MANY),
    "in place of middleware": (
        {"edit": "body.pop('cache_control', None); mark(body['messages'][-2:])", "use": CACHING}, []),
    "behind an added block": (
        {"edit": RECENT.format(3) + "; body['system'].insert(0, {'type': 'text', 'text': 'Hello'})"}, TOO_MANY),
    "in OpenAI's format": (
        {"edit": "mark(body['messages'][:1] + body['messages'][-4:])", "base": "ChatOpenRouter"}, TOO_MANY),
    "each of some optional tools": (
        {"edit": "mark(body['messages'][-3:])\nfor x in body['tools']: x['cache_control'] = MARK",
         "use": AGENT.format("").replace("TOOLS", "[find] if settings.cheap else [refund]")}, []),
    "only on tools that are not known": (
        {"edit": "body['tools'][-1]['cache_control'] = MARK", "use": AGENT.format("").replace("TOOLS", "get()")}, []),
    "behind a switch that is on": ({"edit": f"if self.caches: {RECENT.format(3)}"}, TOO_MANY),
    "behind a switch that is off": (
        {"edit": f"if self.caches: {RECENT.format(3)}",
         "use": AGENT.format("").replace("model", "Own(model='claude-sonnet-4-6', caches=False)")}, NONE_SET),
    "none": ({"edit": "body['max_tokens'] = 100"}, NONE_SET),
    "as a keyword": ({"before": "kwargs['cache_control'] = MARK"}, []),
    "in other input": ({"before": "input_ = elsewhere.prepare(input_)"}, []),
    "in code that is not seen": ({"edit": "body = elsewhere.prepare(body)"}, []),
    "in one of two models": (
        {"edit": RECENT.format(2), "use": "model = model if settings.cache else claude\n" + AGENT.format("")}, []),
}  # fmt: skip


@pytest.fixture
def found(project):
    def check(program):
        project({"agent.py": f"{HEAD}from langchain_openrouter import ChatOpenRouter\n{program}"})
        report = toolcost.check()
        assert len(report.agents) == 1
        return [f"{x.severity} {x.rule}" for x in report.findings if x.severity != "note"]

    return check


@pytest.mark.parametrize("name", HOOKS)
def test_the_breakpoints_of_a_payload_hook_are_counted(found, name):
    parts, expected = HOOKS[name]
    parts = {"base": "ChatAnthropic", "before": "", "edit": "", "use": AGENT.format("")} | parts
    assert found(MODEL.format(**parts | {"edit": textwrap.indent(parts["edit"], " " * 8)})) == expected


FILTER = """
from deepagents.middleware.memory import MemoryMiddleware

@tool
def lock():
    "Allow no more refunds."
    return Command(update={{"locked": True}})

class Narrow({base}):
    def wrap_model_call(self, request, handler):
        if {test}:
            request = request.override(tools=[x for x in request.tools if x.name != "refund"])
        return {onward}

create_agent(llm, [*TOOLS, lock], system_prompt=POLICY, middleware=[Narrow()])
"""


@pytest.mark.parametrize(
    ("base", "onward"),
    [
        ("mw.TodoListMiddleware", "super().wrap_model_call(request, handler)"),
        ("MemoryMiddleware", "handler(self.modify_request(request))"),
    ],
)
@pytest.mark.parametrize(
    ("test", "expected"),
    [
        ("request.state.get('locked')", ["error tools-change-mid-run"]),
        ("request.state.get('plan')", []),
        ("settings.read_only", []),
        ("True", []),
    ],
)
def test_a_filter_is_followed_through_inherited_methods(found, base, onward, test, expected):
    assert found(FILTER.format(base=base, onward=onward, test=test)) == expected


def test_a_filter_on_one_branch_is_reported_at_the_filter(project):
    program = HEAD + FILTER.format(base="MemoryMiddleware", onward="handler(request)", test="len(request.messages) > 4")
    program = program.replace("request = request.override(", "return handler(request.override(").replace(
        '"refund"])', '"refund"]))'
    )
    project({"agent.py": program})
    (finding,) = (x for x in toolcost.check().findings if x.rule == "tools-change-mid-run")
    assert "x.name !=" in program.splitlines()[finding.location.line - 1]
