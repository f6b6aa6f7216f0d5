"""An address that the program sets for its whole process decides the price, as a client's own does."""

import re

import pytest

import toolcost

IMPORTS = """import os, openai, anthropic, litellm, agents, crewai, pydantic_ai
import google.adk.agents, langchain_anthropic, langchain_openai
from google import genai
from llama_index.core.agent.workflow import FunctionAgent
from llama_index.llms.openai import OpenAI
LOCAL = "http://localhost:8000/v1"
"""
POLICY = 'POLICY = "Refunds above the limit need the approval of a supervisor. " * 600\n'
MESSAGES = '[{"role": "system", "content": POLICY}, {"role": "user", "content": question}]'
CALLS = {
    "openai": 'openai.OpenAI().chat.completions.create(model="gpt-5.4", messages=M)',
    "module": 'openai.chat.completions.create(model="gpt-5.4", messages=M)',
    "own": 'openai.OpenAI(base_url="https://api.openai.com/v1").responses.create(model="gpt-5.4", input=M)',
    "optional": 'openai.OpenAI(base_url=os.getenv("PROXY")).responses.create(model="gpt-5.4", input=M)',
    "azure": 'openai.AzureOpenAI().chat.completions.create(model="gpt-5.4", messages=M)',
    "anthropic": 'anthropic.Anthropic().messages.create(model="claude-sonnet-4-6", messages=M)',
    "genai": 'genai.Client().models.generate_content(model="gemini-2.5-pro", contents=POLICY)',
    "litellm": 'litellm.completion(model="gpt-5.4", messages=M)',
    "litellm-claude": 'litellm.completion(model="claude-sonnet-4-6", messages=M)',
    "langchain": 'langchain_openai.ChatOpenAI(model="gpt-5.4").invoke(M)',
    "langchain-claude": 'langchain_anthropic.ChatAnthropic(model="claude-sonnet-4-6").invoke(M)',
    "agents": 'agents.Runner.run_sync(agents.Agent(name="a", instructions=POLICY, model="gpt-5.4"), question)',
    "agents-litellm": 'agents.Agent(name="a", instructions=POLICY, model="litellm/gpt-5.4")',
    "pydantic": 'pydantic_ai.Agent("openai:gpt-5.4", instructions=POLICY).run_sync(question)',
    "crewai": 'crewai.Agent(role="a", goal="b", backstory=POLICY, llm="gpt-5.4").kickoff(question)',
    "llama-index": 'FunctionAgent(llm=OpenAI(model="gpt-5.4"), system_prompt=POLICY).run(question)',
    "adk": 'google.adk.agents.Agent(name="a", model="gemini-2.5-pro", instruction=POLICY)',
}
SET = 'os.environ["OPENAI_BASE_URL"] = LOCAL'
DEFAULT_CLIENT = "agents.set_default_openai_client(openai.AsyncOpenAI(base_url=LOCAL))"


def agent(client, setup=""):
    call = re.sub(r"\bM\b", MESSAGES, CALLS[client])
    return f"{IMPORTS}{POLICY}{setup}\ndef ask(question):\n    {call}\n"


def is_priced():
    [estimate] = toolcost.estimate().estimates
    return estimate.uncached is not None


@pytest.fixture(params=["beside the request", "in the caller's main"])
def program(request, project):
    def write(client, setup):
        if request.param == "beside the request":
            project({"agent.py": agent(client, setup)})
        else:
            body = setup.replace("\n", "\n    ")
            main = f"{IMPORTS}import agent\ndef main():\n    {body}\n    agent.ask(input())\n"
            project({"agent.py": agent(client), "main.py": main})

    return write


@pytest.mark.parametrize(
    ("client", "setup"),
    [
        *((client, SET) for client in ("openai", "module", "optional", "litellm", "langchain", "agents", "pydantic")),
        ("openai", 'os.environ.setdefault("OPENAI_BASE_URL", LOCAL)'),
        ("openai", "os.environ.update(OPENAI_BASE_URL=LOCAL)"),
        ("openai", 'values = {"OPENAI_BASE_URL": LOCAL}\nos.environ.update(values)'),
        ("openai", 'from os import environ as env\nenv["OPENAI_BASE_URL"] = LOCAL'),
        ("openai", 'os.environ["OPENAI_BASE_URL"] = os.environ["GATEWAY"]'),
        ("openai", 'os.environ["OPENAI_BASE_URL"] = os.getenv("GATEWAY", LOCAL)'),
        ("openai", f'{SET}\nos.environ["OPENAI_BASE_URL"] = "https://api.openai.com/v1"'),
        *(
            (client, SET.replace("BASE_URL", "API_BASE"))
            for client in ("litellm", "langchain", "crewai", "llama-index")
        ),
        *(
            (client, SET.replace("OPENAI", "ANTHROPIC"))
            for client in ("anthropic", "litellm-claude", "langchain-claude")
        ),
        *((client, SET.replace("OPENAI", "GOOGLE_GEMINI")) for client in ("genai", "adk")),
        *((client, "openai.base_url = LOCAL") for client in ("module", "llama-index")),
        *((client, "litellm.api_base = LOCAL") for client in ("litellm", "litellm-claude", "agents-litellm")),
        ("agents", DEFAULT_CLIENT),
        ("agents", "import gateway\nagents.set_default_openai_client(client=gateway.client())"),
    ],
)
def test_a_local_or_unknown_address_has_no_price(client, setup, program):
    program(client, setup)
    assert not is_priced()


@pytest.mark.parametrize(
    ("client", "setup"),
    [
        *((client, SET) for client in ("own", "azure", "anthropic", "litellm-claude", "llama-index")),
        *((client, "litellm.api_base = LOCAL") for client in ("crewai", "adk", "genai", "langchain", "pydantic")),
        ("openai", SET.replace("BASE_URL", "API_BASE")),
        ("openai", "openai.base_url = LOCAL"),
        ("openai", "litellm.api_base = LOCAL"),
        ("openai", DEFAULT_CLIENT),
        ("openai", f"# {SET}"),
        ("openai", "child = dict(os.environ)\nchild.update(OPENAI_BASE_URL=LOCAL)"),
        ("openai", 'child = os.environ.copy()\nchild["OPENAI_BASE_URL"] = LOCAL'),
        ("openai", 'if url := os.getenv("PROXY"):\n    os.environ["OPENAI_BASE_URL"] = url'),
        ("module", "openai.base_url = None"),
        ("agents", 'agents.set_default_openai_client(openai.AsyncOpenAI(api_key="k"))'),
    ],
)
def test_a_setting_that_does_not_move_the_client_leaves_its_price(client, setup, program):
    program(client, setup)
    assert is_priced()


@pytest.mark.parametrize(
    ("client", "setup"), [("openai", SET), ("module", "openai.base_url = LOCAL"), ("agents", DEFAULT_CLIENT)]
)
def test_a_known_host_has_its_own_price(client, setup, program):
    program(client, 'ROUTER = "https://openrouter.ai/api/v1"\n' + setup.replace("LOCAL", "ROUTER"))
    [estimate] = toolcost.estimate().estimates
    assert "Prices are OpenRouter's" in " ".join(estimate.assumptions)


@pytest.mark.parametrize(("client", "setup"), [("module", "openai.base_url = LOCAL"), ("agents", DEFAULT_CLIENT)])
def test_a_librarys_default_is_followed_through_calls(client, setup, project):
    configure = f'def configure(LOCAL):\n    {setup}\nconfigure("https://api.openai.com/v1")'
    project({"agent.py": agent(client, configure)})
    assert is_priced()


@pytest.mark.parametrize(
    ("files", "priced"),
    [
        ({"main.py": "import boot\nfrom app import (\n    agent,\n)\n"}, False),
        ({"main.py": "import boot, cli\n", "cli.py": "from app.agent import ask\n"}, False),
        ({"app/__init__.py": "import boot\n"}, False),
        ({"main.py": "import app.agent\n", "other.py": "import boot\n"}, True),
        ({"tests/conftest.py": "import boot, app.agent\n"}, True),
    ],
)
def test_only_files_of_the_same_program_count(files, priced, project):
    project({"app/__init__.py": "", "app/agent.py": agent("openai"), "boot.py": IMPORTS + SET} | files)
    assert is_priced() is priced
