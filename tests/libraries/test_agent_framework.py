import pytest

OPENING = '''
from datetime import datetime
from agent_framework import Agent, ChatContext, ContextProvider, MCPStdioTool
from agent_framework.anthropic import AnthropicClient
from agent_framework.openai import OpenAIChatClient

GPT = OpenAIChatClient(model="gpt-4.1")
CLAUDE = AnthropicClient(model="claude-sonnet-4-6")
POLICY = "Every claim needs a receipt. " * 900

def claims(year: int) -> str:
    """List the claims."""
'''

PROVIDER = """
    class Clock(ContextProvider):
        async def before_run(self, *, agent, session, context, state):
            context.extend_instructions(self.source_id, f"It is {datetime.now()}.")  %s
    agent = Agent(%s, POLICY, tools=claims, context_providers=[Clock("clock")], default_options=%s)
"""

PROGRAMS = {
    "a forced choice is reset": """
        agent = Agent(GPT, POLICY, tools=[claims], default_options={"tool_choice": "required"})
    """,
    "Claude without caching": """
        agent = CLAUDE.as_agent(instructions=POLICY, tools=[claims])  # expect: cache-not-enabled
    """,
    "Claude with a marked block": """
        blocks = [{"type": "text", "text": POLICY, "cache_control": {"type": "ephemeral"}}]
        options = {"instructions": blocks}
        agent = Agent(CLAUDE, tools=[claims], default_options=options)  # expect-note: cache-not-enabled
    """,
    "a provider adds the clock to the marked text": PROVIDER
    % ("# expect: volatile-prefix", "CLAUDE", '{"cache_control": {"type": "ephemeral"}}'),
    "a provider adds the clock after all that is fixed": PROVIDER % ("", "GPT", "{}"),
    "middleware adds the clock at each step": """
        async def stamp(context: ChatContext, call_next):
            context.options["instructions"] += str(datetime.now())  # expect: volatile-prefix
            await call_next()
        agent = Agent(GPT, POLICY, tools=[claims], middleware=[stamp])
    """,
}


@pytest.mark.parametrize("name", PROGRAMS)
def test_program(name, assert_findings):
    assert_findings(OPENING, PROGRAMS[name])


def test_the_limit_the_api_and_the_tools_of_a_run(requests_in):
    program = """
client = OpenAIChatClient(model="gpt-4.1", function_invocation_configuration={"max_iterations": 5})
Agent(client, tools=MCPStdioTool("files", "serve")).run("Hello", tools=claims)
"""
    (request,) = requests_in({"agent.py": OPENING + program})
    assert (request.api, request.code.loop.limit, [tool.name for tool in request.tools]) == ("responses", 5, ["claims"])
    assert "MCP server" in request.code.tool_gaps[0].reason
