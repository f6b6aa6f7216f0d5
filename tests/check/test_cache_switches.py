"""A switch that turns caching on, in code that is not followed, counts only for the programs that it may be part of."""

import pytest

from tests.check.programs import under

SENDS = """\
import litellm

def ask(policy, question):
    messages = [{"role": "system", "content": policy}, {"role": "user", "content": question}]
    return litellm.completion(model="anthropic/claude-sonnet-4-6", messages=messages)
"""
ANSWERS = 'def answer(question):\n    return ask("Look an order up before you promise anything. " * 400, question)\n'
SWITCH = "import litellm\nlitellm.enable_anthropic_prompt_caching = True\n"
LIBRARY = under("libs/common", {"pyproject.toml": "", "common/__init__.py": ""})
SERVICES = LIBRARY | under("a", {"requirements.txt": "", "main.py": "import common\n" + SENDS + ANSWERS})
SERVICES |= under("b", {"requirements.txt": "", "main.py": SENDS + ANSWERS})


@pytest.fixture
def uncached(check):
    """The services that are told to turn caching on."""

    def services(*paths):
        findings = [found for found in check(*paths)["findings"] if found["rule"] == "cache-not-enabled"]
        places = [place for found in findings for place in (found["location"], *found["trace"])]
        return {place["path"].partition("/")[0] for place in places} & {"a", "b"}

    return services


@pytest.mark.parametrize(
    ("switch", "told"),
    [
        ({}, {"a", "b"}),
        ({"a/start.py": SWITCH}, {"b"}),
        ({"a/deploy.yaml": "ENABLE_ANTHROPIC_PROMPT_CACHING: 1"}, {"b"}),
        ({"libs/common/common/start.py": SWITCH}, {"b"}),
        ({"b/start.py": "import common\n" + SWITCH}, {"a"}),
        ({"scripts/trial.py": SWITCH}, {"a", "b"}),
        ({"compose.yaml": "ENABLE_ANTHROPIC_PROMPT_CACHING: 1"}, set()),
    ],
)
def test_a_switch_quietens_only_the_services_that_it_reaches(switch, told, commit, uncached):
    commit(SERVICES | switch)
    assert uncached() == uncached("a") | uncached("b") == told


def test_a_program_may_switch_caching_on_for_a_library_that_it_imports(commit, project, found):
    commit(LIBRARY | {"libs/common/common/agent.py": SENDS + ANSWERS, "a/requirements.txt": "", "a/start.py": SWITCH})
    assert [rule for rule, *_ in found()] == ["cache-not-enabled"]
    project({"a/main.py": "import common"})
    assert found() == []


def test_services_that_send_through_one_library_are_judged_apart(commit, found):
    main = "from common.llm import ask\n" + ANSWERS
    mains = {"a/main.py": main, "b/main.py": main.replace("an order", "a parcel")}
    commit(SERVICES | mains | {"libs/common/common/llm.py": SENDS, "a/start.py": SWITCH})
    assert found("a") == []
    assert found() == found("b") == [("cache-not-enabled", "libs/common/common/llm.py", 5)]


def test_a_stored_result_is_dropped_when_a_folder_becomes_a_project(commit, project, uncached):
    commit({"a/main.py": SENDS + ANSWERS, "b/main.py": SENDS + ANSWERS, "a/start.py": SWITCH})
    assert uncached() == set()
    project({"a/requirements.txt": ""})
    assert uncached() == {"b"}


def test_another_services_caching_app_is_not_this_agents(commit, uncached):
    agent = (
        "from google.adk.agents import Agent\nfrom google.adk.models.lite_llm import LiteLlm\n"
        'root_agent = Agent(name="b", model=LiteLlm("anthropic/claude-sonnet-4-6"), instruction="Be exact. " * 2000)\n'
    )
    app = "from google.adk.apps import App\napp = App(root_agent=find(), context_cache_config=config())\n"
    commit({"a/requirements.txt": "", "a/app.py": app, "b/requirements.txt": "", "b/agent.py": agent})
    assert uncached() == {"b"}
    commit({"b/app.py": app})
    assert uncached() == set()
