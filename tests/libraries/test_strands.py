import pytest

OPENING = '''
from datetime import datetime
from strands import Agent, ToolContext, tool
from strands.agent.conversation_manager import SlidingWindowConversationManager
from strands.hooks import BeforeInvocationEvent, BeforeModelCallEvent, HookProvider
from strands.models import BedrockModel, CacheConfig

POLICY = "Read the logs before you restart a service. " * 900
CACHED = BedrockModel(streaming=False, cache_config=CacheConfig())

@tool(context=True)
def logs(service: str, tool_context: ToolContext) -> str:
    """Read the logs."""
    tool_context.agent.state.set("last", service)
    return "none"

@tool
def restart(service: str) -> str:
    """Restart a service."""
    return "done"
'''

PROGRAMS = {
    "the default model does not cache": """
        agent = Agent(system_prompt=POLICY, tools=[logs])  # expect: cache-not-enabled
    """,
    "a cache config": """
        agent = Agent(CACHED, system_prompt=POLICY, tools=[logs])
    """,
    "the older settings": """
        model = BedrockModel(cache_prompt="default", cache_tools="default")
        agent = Agent(model, system_prompt=POLICY, tools=[logs])  # expect-note: cache-not-enabled
    """,
    "a cache point ahead of the clock": """
        def make():
            blocks = [{"text": POLICY}, {"cachePoint": {"type": "default"}}, {"text": str(datetime.now())}]
            return Agent(system_prompt=blocks, tools=[logs])  # expect-note: cache-not-enabled
    """,
    "a model that is not known": """
        from vendor import model
        agent = Agent(model(), system_prompt=POLICY, tools=[logs])
    """,
    "a clock in the system prompt": """
        def ask(text):
            prompt = f"{POLICY} {datetime.now()}"  # expect: volatile-prefix
            return Agent(CACHED, system_prompt=prompt, tools=[logs])(text)
    """,
    "a clock in the question": """
        agent = Agent(CACHED, system_prompt=POLICY, tools=[logs])
        def ask(text):
            return agent(f"{datetime.now()} {text}")
    """,
    "tools from a set": """
        agent = Agent(CACHED, system_prompt=POLICY, tools=list({logs, restart}))  # expect: unordered-tools
    """,
    "tools from a set, sorted by the library": """
        agent = Agent(CACHED, system_prompt=POLICY, tools=list({logs, restart}), sort_tools=True)
    """,
    "a hook provider that stamps the prompt": """
        class Stamp(HookProvider):
            def register_hooks(self, registry, **kwargs):
                registry.add_callback(BeforeModelCallEvent, self.stamp)
            def stamp(self, event):
                event.agent.system_prompt = f"{POLICY} {datetime.now()}"  # expect: volatile-prefix
        agent = Agent(CACHED, tools=[logs], hooks=[Stamp()])
    """,
    "a hook that shows what a tool wrote": """
        def remind(event: BeforeModelCallEvent):
            event.agent.system_prompt = f"{POLICY} {event.agent.state.get('last')}"  # expect: volatile-prefix
        agent = Agent(CACHED, tools=[logs])
        agent.add_hook(remind)
    """,
    "a hook that shows a fixed state": """
        def brand(event):
            event.agent.system_prompt = f"{event.agent.state.get('brand')} {POLICY}"
        agent = Agent(CACHED, tools=[logs], state={"brand": "Acme"})
        agent.hooks.add_callback(BeforeModelCallEvent, brand)
    """,
    "a hook that keeps a window": """
        def trim(event: BeforeModelCallEvent):
            event.agent.messages[:] = event.agent.messages[-4:]  # expect: history-rewritten
        agent = Agent(CACHED, system_prompt=POLICY, tools=[logs], hooks=[trim])
    """,
    "a window at every step": """
        manager = SlidingWindowConversationManager(window_size=4, per_turn=True)  # expect: history-rewritten
        agent = Agent(CACHED, system_prompt=POLICY, tools=[logs], conversation_manager=manager)
    """,
    "a narrow window in a chat": """
        manager = SlidingWindowConversationManager(window_size=6)  # expect: history-rewritten
        agent = Agent(CACHED, system_prompt=POLICY, tools=[logs], conversation_manager=manager)
        def chat():
            while True:
                agent(input())
    """,
    "a narrow window on a single run": """
        manager = SlidingWindowConversationManager(window_size=6)
        Agent(CACHED, system_prompt=POLICY, tools=[logs], conversation_manager=manager)("Hi")
    """,
    "the default window in a chat": """
        manager = SlidingWindowConversationManager()
        agent = Agent(CACHED, system_prompt=POLICY, tools=[logs], conversation_manager=manager)
        def chat():
            while True:
                agent(input())
    """,
    "a forced choice stays": """
        from strands.models.openai import OpenAIModel
        model = OpenAIModel(model_id="gpt-4.1", params={"tool_choice": "required"})  # expect: forced-tool-loop
        agent = Agent(model, system_prompt=POLICY, tools=[logs])
    """,
}


@pytest.mark.parametrize("name", PROGRAMS)
def test_program(name, assert_findings):
    assert_findings(OPENING, PROGRAMS[name])


def test_marks_limit_and_tools_from_elsewhere(requests_in):
    program = """
from strands_tools import calculator
model = BedrockModel(cache_config=CacheConfig(ttl="1h", messages_ttl=False))
agent = Agent(model, system_prompt=POLICY, tools=[calculator, "./tools/ping.py"])
agent.tool_registry.process_tools([restart])
agent("Hi", limits={"turns": 4})
"""
    (request,) = requests_in({"agent.py": OPENING + program})
    assert [tool.name for tool in request.tools] == ["calculator", "restart"]
    assert not request.complete
    assert (request.tools[-1].breakpoint.ttl, request.system[-1].breakpoint.ttl) == ("1h", "1h")
    assert (request.breakpoint, request.code.loop.limit) == (None, 4)


@pytest.mark.parametrize(
    "arguments",
    [
        "CACHED, None, None, None, hooks=None, state=None, conversation_manager=None",
        "3, 3, 3, 3, hooks=[3], state=3, structured_output_model=3",
        "**unknown",
        "CACHED, tools=[tool(3), tool, unknown, {'path': 3}], hooks=[restart], plugins=unknown",
    ],
)
def test_arguments_that_make_no_sense_make_no_finding(arguments, assert_findings):
    # With no prompt and no tools, the marks of CACHED do cover nothing.
    label = "# expect-note: bad-breakpoint" if arguments.startswith("CACHED, None") else ""
    assert_findings(OPENING.replace("CacheConfig())", f"CacheConfig())  {label}"), f"Agent({arguments})()")
