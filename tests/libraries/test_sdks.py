"""The ways to reach each SDK, and what stands in for one that is not known."""

import pytest

import toolcost
from tests.cases.labelled import assert_as_labelled

PROMPTS = """
from datetime import datetime

POLICY = "Check the order before you promise anything to the customer. " * 500

def prompt():
    return f"It is {datetime.now()}. {POLICY}"  # expect: volatile-prefix
"""
HEAD = """
import json, anthropic, boto3, httpx, litellm, openai
from google import genai
from prompts import prompt

USER = [{"role": "user", "content": "Hello"}]
def chat(): return [{"role": "system", "content": prompt()}, *USER]
def blocks(): return [{"type": "text", "text": prompt(), "cache_control": {"type": "ephemeral"}}]

async def answer(client):
"""
SENT = {
    "anthropic stream": ("async with anthropic.AsyncAnthropic().messages.stream(model='claude-sonnet-4-6', system=blocks(), messages=USER): pass", "anthropic"),
    "anthropic on vertex": ("anthropic.AnthropicVertex().beta.messages.create(model='claude-sonnet-4-6', system=blocks(), messages=USER, tools=anthropic.NOT_GIVEN)", "vertex"),
    "a client made elsewhere": ("client.messages.create(model='claude-sonnet-4-6', system=blocks(), messages=USER)", "anthropic"),
    "the openai module": ("openai.chat.completions.create(model='gpt-4.1', messages=chat(), stream=True)", "openai"),
    "azure": ("await openai.AsyncAzureOpenAI().chat.completions.parse(model='prod', messages=chat())", "azure"),
    "another base url": ("openai.OpenAI(base_url='https://api.deepseek.com').chat.completions.create(model='x', messages=chat())", "deepseek"),
    "responses": ("openai.OpenAI().with_options(timeout=3).responses.stream(model='gpt-5.4', instructions=prompt(), input='Hi')", "openai"),
    "genai async": ("await genai.Client().aio.models.generate_content_stream(model='gemini-2.5-pro', contents='Hi', config={'system_instruction': prompt()})", "gemini"),
    "genai chat": ("genai.Client().chats.create(model='gemini-2.5-pro', config={'system_instruction': prompt()}).send_message('Hi')", "gemini"),
    "converse stream": ("boto3.client('bedrock-runtime').converse_stream(modelId='us.anthropic.claude-sonnet-4-6', system=[{'text': prompt()}, {'cachePoint': {'type': 'default'}}], messages=USER)", "bedrock"),
    "invoke model": ("boto3.client('bedrock-runtime').invoke_model(modelId='us.anthropic.claude-sonnet-4-6', body=json.dumps({'system': blocks(), 'messages': USER}))", "bedrock"),
    "litellm": ("await litellm.acompletion('openai/gpt-4.1', chat())", "openai"),
    "an API held in a variable": ("api = openai.OpenAI().responses\n    api.create(**dict(model='gpt-5.4', instructions=prompt()), input='Hi')", "openai"),
    "a method that is passed on": ("import asyncio\n    await asyncio.to_thread(client.messages.create, model='claude-sonnet-4-6', system=blocks(), messages=USER)", "anthropic"),
    "plain http": ("httpx.post('https://llm.invalid', json={'model': 'gpt-4.1', 'messages': chat()})  # expect-note: incomplete-analysis", "openai"),
    "an unknown wrapper": ("client.ask(system=prompt(), messages=USER)", None),
    "a prompt that is only returned": ("return chat()", None),
}  # fmt: skip


@pytest.mark.parametrize(("call", "provider"), SENT.values(), ids=SENT)
def test_a_clock_in_another_file_reaches_the_request(project, call, provider):
    report = assert_as_labelled(project({"prompts.py": PROMPTS, "agent.py": f"{HEAD}    {call}\n"}))
    assert [(agent.provider, agent.complete) for agent in report.agents] == [(provider, True)]
    assert len([finding for finding in report.findings if finding.severity != "note"]) == 1


def test_a_system_message_appended_to_a_running_history_is_no_prefix(project):
    source = """
    import time, openai

    class Agent:
        def __init__(self):
            self.messages = []

        def notify(self):
            self.messages.append({"role": "system", "content": f"{time.time()}: " + "The tools changed. " * 900})
            self.messages += [{"role": "system", "content": f"{time.time()}: " + "Again. " * 900}]
            return openai.chat.completions.create(model="gpt-4.1", messages=self.messages)
    """
    assert_as_labelled(project({"agent.py": source}))


def test_agents_that_share_a_provider_layer_are_named_after_their_callers(project):
    layer = "import openai\ndef complete(system):\n    openai.responses.create(model='gpt-5.4', instructions=system, input='Hi')\n"
    callers = (
        "from llm import complete\ndef billing():\n    complete('Bills.')\ndef travel():\n    complete('Trips.')\n"
    )
    project({"llm.py": layer, "desks.py": callers})
    assert sorted(agent.name for agent in toolcost.check().agents) == ["billing", "travel"]


def test_a_named_file_is_followed_into_what_it_imports(project):
    layer = "import openai\ndef complete(text):\n    openai.responses.create(model='gpt-5.4', instructions=text, input='Hi')\n"
    main = "from llm import complete\nfrom prompts import prompt\ndef main():\n    complete(prompt())\n"
    project({"llm.py": layer, "prompts.py": PROMPTS, "main.py": main})
    assert [finding.rule for finding in toolcost.check("main.py").findings] == ["volatile-prefix"]


@pytest.mark.parametrize(("elsewhere", "rules"), [("", ["cache-not-enabled"]), ("KEY = 'cache_control'", [])])
def test_an_absent_breakpoint_is_claimed_only_if_nothing_could_hide_one(project, elsewhere, rules):
    source = """
    import anthropic, plugins
    TOOL = {"name": "find", "description": "Find it.", "input_schema": {"type": "object"}}
    def step(messages):
        anthropic.Anthropic().messages.create(
            model="claude-sonnet-4-6", system="Be brief. " * 900, tools=[TOOL], messages=messages, **plugins.options()
        )
    """
    project({"agent.py": source, "other.py": elsewhere})
    assert [finding.rule for finding in toolcost.check().findings] == rules


@pytest.mark.parametrize("callee", ["app.llm.ask", "vendor.ask"])
def test_the_wrappers_setting_describes_a_function(project, callee):
    module = callee.rpartition(".")[0]
    project(
        {
            "toolcost.toml": f'[wrappers]\n"{callee}" = {{ like = "openai.chat", system = "prompt" }}\n',
            "app/llm.py": "def ask(prompt, model): ...\n",
            "prompts.py": PROMPTS,
            "main.py": f"from {module} import ask\nimport prompts\ndef main():\n    ask(prompt=prompts.prompt(), model='gpt-4.1')\n",
        }
    )
    report = toolcost.check()
    assert [(finding.rule, finding.severity) for finding in report.findings] == [("volatile-prefix", "error")]
    assert [agent.model for agent in report.agents] == ["gpt-4.1"]


@pytest.mark.parametrize(("settings", "severity"), [("", "note"), ("runs-per-day = 10_000", "warning")])
def test_stated_traffic_shows_that_a_lone_request_repeats(project, settings, severity):
    source = "import anthropic\nanthropic.Anthropic().messages.create(model='claude-sonnet-4-6', system='Be brief. ' * 900, messages=[])"
    project({"agent.py": source, "toolcost.toml": settings})
    assert [(finding.rule, finding.severity) for finding in toolcost.check().findings] == [
        ("cache-not-enabled", severity)
    ]


def test_a_tool_that_a_helper_builds_is_placed_where_it_is_asked_for(project):
    source = """
    import openai
    def tool(name, text):
        return {"type": "function", "name": name, "description": text, "parameters": {"type": "object"}}
    TOOLS = [
        tool("small", "Find an order."),
        tool("large", "Refund an order. " * 300),
    ]
    openai.responses.create(model="gpt-5.4", tools=TOOLS, input="Hi")
    """
    project({"agent.py": source})
    assert [(finding.rule, finding.location.line) for finding in toolcost.check().findings] == [("oversized-tool", 6)]


def test_a_wrapper_that_relays_a_known_request_is_not_listed_again(project):
    source = """
    import openai, tracing
    def answer():
        request = dict(model="gpt-4.1", messages=[{"role": "system", "content": "Be brief."}])
        tracing.observe(**request)
        openai.chat.completions.create(**request)
    """
    project({"agent.py": source})
    assert [agent.library for agent in toolcost.check().agents] == ["openai"]
