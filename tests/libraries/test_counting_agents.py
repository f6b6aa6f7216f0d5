"""One request is met many times, and each agent is listed once, as its maintainer would count them."""

import pytest

from tests.metered import seen

WORDS = [f"word{n}" for n in range(50)]


@pytest.mark.parametrize(("shared", "agents"), [(35, 1), (25, 2)])
def test_two_prompts_with_a_gap_are_one_agents_if_most_of_their_words_are_shared(project, shared, agents):
    other = [*WORDS[:shared], *(word.upper() for word in WORDS[shared:])]
    code = f"""
        import openai, vendor
        def ask(question):
            openai.responses.create(model="gpt-5.4", instructions="{" ".join(WORDS)} " + vendor.rules(), input=question)
            openai.responses.create(model="gpt-5.4", instructions="{" ".join(other)} " + vendor.rules(), input=question)
    """
    assert len(seen(project, code).names) == agents


@pytest.mark.parametrize(("second", "agents"), [("find", 1), ("refund", 2)])
def test_prompts_that_are_alike_are_two_agents_if_they_share_no_tool(project, second, agents):
    code = f"""
        import openai, vendor
        def tools(name):
            return [{{"type": "function", "name": name, "description": "Does it."}}]
        def ask():
            rules = "{" ".join(WORDS)} " + vendor.rules()
            openai.responses.create(model="gpt-5.4", instructions=rules + " One.", tools=tools("find"))
            openai.responses.create(model="gpt-5.4", instructions=rules + " Two.", tools=tools("{second}"))
    """
    assert len(seen(project, code).names) == agents


def test_one_system_text_sent_twice_by_a_function_is_one_agent_whatever_the_tools(project):
    code = """
        import openai
        TOOLS = [{"type": "function", "name": "find", "description": "Find an order."}]
        def ask():
            openai.responses.create(model="gpt-5.4", instructions="Be brief.", tools=TOOLS, input="Hi")
            openai.responses.create(model="gpt-5.4", instructions="Be brief.", input="Sum up.")
    """
    assert [(agent.name, agent.tools) for agent in seen(project, code).report.agents] == [("ask", 1)]


def test_a_makers_model_is_not_paired_with_another_makers_sdk(project):
    llm = """
        import os, anthropic, openai
        def send(system, model):
            if os.getenv("PROVIDER") == "openai":
                return openai.responses.create(model=model, instructions=system, input="Hi")
            return anthropic.Anthropic().messages.create(model=model, system=system, messages=[])
    """
    agent = "from llm import send\ndef ask():\n    return send('Be brief.', 'claude-sonnet-4-6')"
    assert [x.code.library for x in seen(project, {"llm.py": llm, "agent.py": agent}).request.as_sent] == ["anthropic"]


def test_agents_that_share_a_home_are_named_for_their_callers(project):
    code = """
        import openai
        PROMPTS = {1: "Settle invoices.", 2: "Track parcels."}
        def ask(desk):
            return openai.responses.create(model="gpt-5.4", instructions=PROMPTS[desk], input="Hi")
        def billing():
            return ask(1)
        def shipping():
            return ask(2)
    """
    assert [(x.name, x.location.line) for x in seen(project, code).report.agents] == [("billing", 6), ("shipping", 8)]


def test_methods_of_one_name_take_the_names_of_their_classes(project):
    code = "import openai\n" + "".join(
        f"class {name}:\n    def ask(self):\n        openai.responses.create(model='m', instructions='Do {name}.')\n"
        for name in ("Billing", "Shipping")
    )
    assert seen(project, code).names == ["Billing.ask", "Shipping.ask"]


def test_agents_that_one_line_makes_are_numbered(project):
    code = """
        import openai
        def ask():
            for rules in ("Settle invoices.", "Track parcels."):
                openai.responses.create(model="gpt-5.4", instructions=rules, input="Hi")
    """
    assert seen(project, code).names == ["ask", "ask#2"]


def test_a_tracing_call_that_is_handed_the_same_prompt_is_no_agent(project):
    code = """
        import openai, tracer
        MESSAGES = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Hi"}]
        def trace():
            tracer.generation(model="gpt-4.1", messages=MESSAGES)
        def ask():
            trace()
            return openai.chat.completions.create(model="gpt-4.1", messages=MESSAGES)
        def rehearse():
            tracer.generation(model="gpt-4.1", messages=[{"role": "system", "content": "Be brief."}])
    """
    assert seen(project, code).names == ["ask"]


@pytest.mark.parametrize("opening", ["", "{time.time()} "])
def test_a_prompt_that_reaches_a_request_is_not_judged_again_where_it_is_made(project, opening):
    prompts = f"""
        import time
        def rules():
            return f"{opening}" + "Check the order first. " * 40
    """
    agent = """
        import openai, prompts
        def ask():
            return openai.responses.create(model="gpt-5.4", instructions=prompts.rules(), input="Hi")
    """
    preview = """
        import prompts
        def preview():
            return [{"role": "system", "content": prompts.rules()}, {"role": "user", "content": "Hi"}]
    """
    found = seen(project, {"prompts.py": prompts, "agent.py": agent, "preview.py": preview})
    assert ([request.code.name for request in found.requests], found.loud) == (["ask"], [])


UNUSED = """
import openai
def send(system):
    return openai.responses.create(model="gpt-5.4", instructions=system)
def stream(system):
    return openai.responses.create(model="gpt-5.4", instructions=system, stream=True)
"""


def test_a_providers_unused_function_is_an_agent_only_if_its_file_sends_nothing_else(project):
    assert seen(project, {"llm.py": UNUSED}).names == ["send", "stream"]
    assert seen(project, "from llm import send\ndef ask():\n    return send('Be brief.')").names == ["ask"]
