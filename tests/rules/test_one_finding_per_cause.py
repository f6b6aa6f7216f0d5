"""A fault is reported once, on the line that its owner would change."""

import pytest

from tests.metered import seen

CLOCK = "volatile-prefix"
PROMPT = """
    import random, time, uuid, openai
    POLICY = "Check the order before you promise anything. " * 400
    def ask(question):
        now = time.time()
        salt = random.random()
        return openai.responses.create(model="gpt-5.4", instructions=f"{} {{POLICY}}", input=question)
"""


def test_all_that_goes_into_one_value_is_one_finding_that_names_each(project):
    (finding,) = seen(project, PROMPT.format("{now + salt}")).findings(CLOCK)
    assert finding.location.line == 4
    assert any("changes it too" in hop.note for hop in finding.trace)


def test_two_values_in_one_text_are_two_findings(project):
    assert seen(project, PROMPT.format("{now} and {salt}")).loud == [(CLOCK, "agent.py", 4), (CLOCK, "agent.py", 5)]


def test_two_sets_in_one_value_are_two_findings_as_each_must_be_sorted(project):
    code = """
        import openai
        POLICY = "Check the order before you promise anything. " * 400
        def ask(question):
            colours = list({"red", "green", "blue"})
            sizes = list({"small", "large", "huge"})
            return openai.responses.create(model="gpt-5.4", instructions=f"{colours + sizes} {POLICY}", input=question)
    """
    assert [line for _, _, line in seen(project, code).loud] == [4, 5]


STEPS = """
    import time, openai
    POLICY = "Check the order before you promise anything. " * 400
    def run(question):
        items = [{{"role": "user", "content": question}}]
        for step in range(20):
            mood = "Hurry." if len(items) > 9 else "Take your time."
            tone = "Be curt." if step > 5 else "Be kind."
            now = time.time()
            reply = openai.responses.create(model="gpt-5.4", instructions=f"{} {{POLICY}}", input=items)
            if reply.output_text:
                return reply
            items += reply.output
"""


def test_the_choices_in_one_text_are_one_finding(project):
    assert seen(project, STEPS.format("{mood} Also: {tone}")).loud == [(CLOCK, "agent.py", 6)]


def test_a_choice_is_reported_under_a_value_that_changes_the_text_as_often(project):
    assert seen(project, STEPS.format("{mood} It is {now}.")).loud == [(CLOCK, "agent.py", 8)]


FORCED = {
    "llm.py": """
        import openai
        def send(items, tools, choice):
            return openai.responses.create(model="gpt-5.4", tools=tools, tool_choice=choice, input=items)
    """,
    "agent.py": """
        from llm import send
        TOOLS = [{"type": "function", "name": "find", "description": "Find an order."}]
        CHOICE = "required"
        def run(question):
            items = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": question}]
            for step in range(25):
                reply = send(items, TOOLS, CHOICE)
                calls = [item for item in reply.output if item.type == "function_call"]
                if not calls:
                    return reply.output_text
                items += reply.output
                items += [{"type": "function_call_output", "call_id": call.call_id, "output": ""} for call in calls]
    """,
}


def test_a_forced_tool_is_reported_where_it_is_chosen_and_not_in_the_provider_layer(project):
    assert seen(project, FORCED).loud == [("forced-tool-loop", "agent.py", 3)]


def test_with_no_provider_layer_a_forced_tool_is_reported_at_the_request(project):
    direct = "openai.responses.create(model='gpt-5.4', tools=TOOLS, tool_choice=CHOICE, input=items)"
    code = FORCED["agent.py"].replace("from llm import send", "import openai")
    assert seen(project, code.replace("send(items, TOOLS, CHOICE)", direct)).loud == [
        ("forced-tool-loop", "agent.py", 7)
    ]


TWO_PROVIDERS = {
    "llm.py": """
        import os, anthropic, openai
        def send(system, tools):
            if os.getenv("USE_CLAUDE"):
                specs = [{"name": name, "description": text, "input_schema": {}} for name, text in tools]
                return anthropic.Anthropic().messages.create(model="claude-sonnet-4-6", system=system, tools=specs)
            specs = [{"type": "function", "name": name, "description": text} for name, text in tools]
            return openai.responses.create(model="gpt-5.4", instructions=system, tools=specs)
    """,
    "agent.py": "from llm import send\ndef ask():\n    return send('Be brief.', TOOLS)\nTOOLS = ",
}
TOOLS = {
    "confusable-tools": "[('find_order', 'Look up an order.'), ('find_parcel', 'Look up an order.')]",
    "oversized-tool": "[('report', 'Run a report. ' * 300)]",
    "oversized-catalogue": "[(f'tool_{n}', f'Does job {n}.') for n in range(30)]",
}


@pytest.mark.parametrize("rule", TOOLS)
def test_a_fault_of_the_tools_is_one_finding_however_many_providers_get_them(project, rule):
    found = seen(project, TWO_PROVIDERS | {"agent.py": TWO_PROVIDERS["agent.py"] + TOOLS[rule]})
    assert len(found.request.as_sent) == 2
    assert len(found.findings(rule)) == 1
