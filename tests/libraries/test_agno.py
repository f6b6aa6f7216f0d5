import pytest

OPENING = '''
from datetime import datetime
from agno.agent import Agent
from agno.models.anthropic import Claude, SystemPromptBlock
from agno.models.openai import OpenAIChat
from agno.team import Team

POLICY = "Water only the beds that are dry. " * 900
CACHED = Claude(id="claude-sonnet-4-6", cache_system_prompt=True)
GPT = OpenAIChat(id="gpt-4.1")

def water(bed: int, run_context) -> str:
    """Open a valve."""
    run_context.session_state["watered"] = bed

def forecast(nights: int) -> str:
    """The lowest temperatures ahead."""
'''

PROGRAMS = {
    "Claude without caching": """
        agent = Agent(model=Claude(), instructions=POLICY, tools=[water])  # expect: cache-not-enabled
    """,
    "the library's own window over the history": """
        agent = Agent(model=GPT, instructions=POLICY, tools=[water], add_history_to_context=True)
    """,
    "the time in the marked block": """
        agent = Agent(model=CACHED, instructions=POLICY, add_datetime_to_context=True)  # expect: volatile-prefix
    """,
    "the date in the marked block": """
        agent = Agent(model=CACHED, instructions=POLICY,
                      add_datetime_to_context=True,  # expect-note: volatile-prefix
                      datetime_format="%Y-%m-%d")
    """,
    "the time in a later block": """
        blocks = lambda: [SystemPromptBlock(text=str(datetime.now()), cache=False)]
        model = Claude(id="claude-sonnet-4-6", cache_system_prompt=True, system_prompt_blocks=blocks)
        agent = Agent(model=model, instructions=POLICY, tools=[water])  # expect-note: cache-not-enabled
    """,
    "the state with the run's id": """
        agent = Agent(model=CACHED, instructions=POLICY, add_session_state_to_context=True)  # expect: volatile-prefix
    """,
    "instructions made for each run": """
        def instructions(agent):
            return [f"It is {datetime.now()}.", POLICY]  # expect: volatile-prefix
        agent = Agent(model=GPT, instructions=instructions)
    """,
    "a dependency made for each run": """
        clock = {"now": lambda: str(datetime.now())}  # expect: volatile-prefix
        agent = Agent(model=GPT, instructions=["It is {now}.", POLICY], dependencies=clock)
    """,
    "a key that a tool writes": """
        def note(text: str, run_context):
            "Keep a note."
            run_context.session_state["notes"].append(text)  # expect-trace: volatile-prefix
        agent = Agent(model=GPT, instructions=["{notes}", POLICY],  # expect: volatile-prefix
                      session_state={"notes": []}, tools=[note])
    """,
    "a key that nothing writes": """
        agent = Agent(model=GPT, instructions=["{site}", POLICY], session_state={"site": "Kew"}, tools=[water])
    """,
    "the user's id": """
        agent = Agent(model=GPT, instructions=["You serve {user_id}.", POLICY])  # expect: per-user-prefix
    """,
    "tools from a set are sorted": """
        agent = Agent(model=GPT, instructions=POLICY, tools=list({water, forecast}))
    """,
    "a forced choice stays": """
        agent = Agent(model=GPT, tools=[water], tool_choice="required")  # expect: forced-tool-loop
    """,
    "a forced choice is never sent to Claude": """
        agent = Agent(model=CACHED, tools=[water], tool_choice="required")  # expect-note: cache-not-enabled
    """,
    "the library's own tools": """
        agent = Agent(read_chat_history=True, read_tool_call_history=True, search_past_sessions=True, knowledge=load())
    """,
}


@pytest.mark.parametrize("name", PROGRAMS)
def test_program(name, assert_findings):
    assert_findings(OPENING, PROGRAMS[name])


def test_members_take_the_model_of_their_team(requests_in):
    program = 'team = Team(members=[Agent(name="Keeper", tools=[water])], model=CACHED)\nteam.run("Go")'
    found = {x.code.name: x for x in requests_in({"agent.py": OPENING + program})}
    assert found["team"].code.handoffs == ("Keeper",)
    assert found["Keeper"].model == "claude-sonnet-4-6"


@pytest.mark.parametrize(
    ("model", "route"),
    [
        ('"openai:gpt-5.4"', ("openai", "responses")),
        ('"anthropic:claude-sonnet-4-6"', ("anthropic", "messages")),
        ("GPT", ("openai", "chat")),
        ("OpenAIChat(id=load())", ("openai", "chat")),
        ('agno.models.aws.AwsBedrock(id="amazon.nova-pro-v1:0")', ("bedrock", "converse")),
        ('agno.models.deepseek.DeepSeek(id="deepseek-chat")', ("deepseek", "chat")),
    ],
)
def test_route(model, route, requests_in):
    (request,) = requests_in({"agent.py": f"{OPENING}import agno\nagent = Agent(model={model})"})
    assert (request.provider, request.api) == route


def test_tools_that_are_added_later(requests_in):
    program = """
from agno.tools.function import Function
agent = Agent(model=GPT)
agent.set_tools([water])
agent.add_tool(Function.from_callable(forecast, name="frost"))
"""
    (request,) = requests_in({"agent.py": OPENING + program})
    assert ([tool.name for tool in request.tools], request.complete) == (["frost", "water"], True)
