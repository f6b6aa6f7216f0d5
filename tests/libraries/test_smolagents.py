import pytest

OPENING = '''
from datetime import datetime
from smolagents import CodeAgent, LiteLLMModel, OpenAIModel, ToolCallingAgent, WebSearchTool, tool

GPT = OpenAIModel(model_id="gpt-4.1")
POLICY = "Never lend the reference books. " * 900

@tool
def renew(loan: str) -> str:
    """Extend a loan.

    Args:
        loan: The number on the slip.
    """

@tool
def hours() -> str:
    """When the branch is open."""
'''

PROGRAMS = {
    "the forced choice ends with the final answer": """
        ToolCallingAgent([renew], GPT, instructions=POLICY).run(f"It is {datetime.now()}.")
    """,
    "the clock in the instructions": """
        def ask(question):
            instructions = f"{datetime.now()} {POLICY}"  # expect: volatile-prefix
            return CodeAgent([renew], GPT, instructions=instructions).run(question)
    """,
    "the order of the tools reaches a prompt": """
        agent = CodeAgent(list({renew, hours}), GPT, instructions=POLICY)  # expect: unordered-content
    """,
    "the clock ahead of the stock template": """
        def ask(question):
            agent = CodeAgent([renew], GPT, instructions=POLICY)
            now = str(datetime.now())  # expect: volatile-prefix
            agent.prompt_templates["system_prompt"] = now + agent.prompt_templates["system_prompt"]
            return agent.run(question)
    """,
    "Claude without caching": """
        agent = CodeAgent([renew], LiteLLMModel("anthropic/claude-sonnet-4-6"))  # expect: cache-not-enabled
    """,
    "Claude with injection points": """
        points = [{"location": "message", "role": "system"}]
        agent = CodeAgent([renew], LiteLLMModel("anthropic/claude-sonnet-4-6", cache_control_injection_points=points))
    """,
}


@pytest.mark.parametrize("name", PROGRAMS)
def test_program(name, assert_findings):
    assert_findings(OPENING, PROGRAMS[name])


def test_only_a_tool_calling_agent_sends_definitions(requests_in):
    program = """
clerk = CodeAgent([renew], GPT, name="clerk", description="Handles loans.")
desk = ToolCallingAgent([hours, WebSearchTool()], GPT, managed_agents=[clerk], max_steps=5)
"""
    found = {x.code.name: x for x in requests_in({"agent.py": OPENING + program})}
    clerk, desk = found["clerk"], found["desk"]
    assert not clerk.tools
    assert "The number on the slip." in clerk.system[0].text
    assert [tool.name for tool in desk.tools] == ["hours", "final_answer", "clerk"]
    assert (desk.complete, desk.code.handoffs, desk.code.loop.limit, desk.tool_choice.mode) == (
        False,
        ("clerk",),
        5,
        "any",
    )
