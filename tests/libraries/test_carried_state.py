"""Faults whose cause is state, or a choice, that is kept far from the request. Each has its near miss."""

import pytest

from tests.cases.labelled import assert_as_labelled

POLICY = 'POLICY = "Check the order before you promise anything to the customer. " * 400\n'
# A program, the text for its SLOT that makes the marked fault, and the text that does not.
PROGRAMS = {
    "a tool fills the context that enables another": ("ctx.context.items.append(sku)", "print(sku)", """
from agents import Agent, Runner, function_tool
@function_tool
def add_item(ctx, sku: str):
    "Put an item in the cart."
    SLOT
@function_tool(is_enabled=lambda ctx, agent: bool(ctx.context.items))  # expect: tools-change-mid-run
def pay():
    "Pay for the cart."
agent = Agent(name="Clerk", model="gpt-5.4", instructions=POLICY,  # expect-note: volatile-cache-key
              tools=[add_item, pay])
Runner.run_sync(agent, "Hi")
"""),
    "a callback counts its calls": ("self.calls += 1", "pass", """
from agents import Agent
class Progress:
    def __init__(self):
        self.calls = 0
    def prompt(self, ctx, agent):
        SLOT
        return f"Call {self.calls}. {POLICY}"  # expect: volatile-prefix
agent = Agent(name="Clerk", model="gpt-5.4", instructions=Progress().prompt)
"""),
    "an input filter stubs all but the newest": ("{**item, 'output': '[cut]'}", "dict(item)", """
from agents import Agent, RunConfig, Runner
from agents.run import ModelInputData
def compact(data):
    *older, newest = data.model_data.input
    return ModelInputData(input=[SLOT for item in older] + [newest], instructions=POLICY)  # expect: history-rewritten
agent = Agent(name="Clerk", model="gpt-5.4")  # expect-note: volatile-cache-key
Runner.run_sync(agent, "Hi", run_config=RunConfig(call_model_input_filter=compact))
"""),
    "a graph with its own router": ("", "and state['messages'][-1].tool_calls[0]['name'] != 'find'", """
from langchain_openai import ChatOpenAI
from langgraph.graph import END, MessagesState, StateGraph
def find(ref: str):
    "Find an order."
model = ChatOpenAI(model="gpt-4.1").bind_tools([find], tool_choice="any")  # expect: forced-tool-loop
graph = StateGraph(MessagesState)
graph.add_node("plan", lambda state: {"messages": [model.invoke([("system", POLICY), *state["messages"]])]})
graph.add_node("act", lambda state: {})
graph.add_edge("__start__", "plan")
graph.add_conditional_edges("plan", lambda state: "act" if state["messages"][-1].tool_calls SLOT else END)
graph.add_edge("act", "plan")
app = graph.compile()
"""),
    "the whole context is dumped": ("ctx.context.model_dump_json()", "agent.name", """
from agents import Agent, Runner
from pydantic import BaseModel
class Saver(BaseModel):
    name: str
agent = Agent(name="Clerk", model="gpt-5.4",  # expect-note: volatile-cache-key
              instructions=lambda ctx, agent: SLOT + POLICY)  # expect: per-user-prefix
Runner.run_sync(agent, "Hi", context=Saver(name="Ada"))
"""),
    "a session's state": ("input()", "'Lisbon'", """
from google.adk.agents import Agent
from google.adk.runners import InMemoryRunner
agent = Agent(name="visas", model="gemini-2.5-flash", instruction="In {post}. " + POLICY)  # expect: per-user-prefix
async def main():
    runner = InMemoryRunner(agent=agent)
    await runner.session_service.create_session(app_name="a", user_id="u", state={"post": SLOT})
    await runner.run_debug("Hi")
"""),
    "explicit mode with no marker": ("None", "{'mode': 'explicit'}", """
import openai
OPTIONS = {"prompt_cache_options": {"mode": "explicit"}}  # expect-trace: cache-not-enabled
RULES = {"role": "developer", "content": [{"type": "input_text", "text": POLICY, "prompt_cache_breakpoint": SLOT}]}
for goods in ("socks", "figs"):
    items = [RULES, {"role": "user", "content": goods}]
    openai.responses.create(model="gpt-5.6-terra", input=items, **OPTIONS)  # expect: cache-not-enabled
"""),
    "a key in the run's settings": ("uuid.uuid4().hex", "'desk'", """
import uuid
from agents import Agent, ModelSettings, RunConfig, Runner
def handle(text):
    settings = ModelSettings(extra_args={"prompt_cache_key": SLOT})  # expect: volatile-cache-key
    agent = Agent(name="Clerk", model="gpt-5.4", instructions=POLICY)
    Runner.run_sync(agent, text, run_config=RunConfig(model_settings=settings))
"""),
    "an agent with no tools marks each essay": ("essay, CachePoint()", "'Rubric.', CachePoint(), essay", """
from pydantic_ai import Agent, CachePoint
marker = Agent("anthropic:claude-sonnet-4-6", instructions=POLICY)
for essay in ("Rivers.", "Rome.", "Bees."):
    marker.run_sync([SLOT])  # expect: bad-breakpoint
"""),
    "an old result is overwritten": ("trail", "[]", """
from google import genai
def browse(client):
    trail = [{"role": "user", "parts": [{"text": "Go"}]}]
    for hop in range(20):
        config = {"system_instruction": POLICY}
        seen = client.models.generate_content(model="gemini-2.5-flash", config=config, contents=trail)
        for part in (part for turn in SLOT for part in turn["parts"] if "function_response" in part):
            part["function_response"]["response"] = {"page": "gone"}  # expect: history-rewritten
        trail.append({"role": "user", "parts": [{"function_response": {"response": {"page": seen.text}}}]})
"""),
    "a setting forces a tool": ("'any'", "'auto'", """
import boto3
MODE = SLOT  # expect-trace: forced-tool-loop
def run(tools, messages):
    config = {"tools": tools, "toolChoice": {MODE: {}}}  # expect: forced-tool-loop
    request = dict(modelId="us.anthropic.claude-sonnet-4-6", toolConfig=config, messages=messages)
    request["system"] = [{"text": POLICY}, {"cachePoint": {"type": "default"}}]
    messages.append({"role": "user", "content": [{"text": "Hi"}]})
    while (reply := boto3.client("bedrock-runtime").converse(**request))["stopReason"] == "tool_use":
        use = reply["output"]["message"]["content"][-1]["toolUse"]
        messages.append({"role": "user", "content": [{"toolResult": {"toolUseId": use["toolUseId"]}}]})
"""),
    "a shared marker follows each section": ("'abcde'", "'abc'", """
import boto3
POINT = {"cachePoint": {"type": "default"}}
system = []
for title in SLOT:
    system.append({"text": title + POLICY})
    system.append(POINT)  # expect: bad-breakpoint
boto3.client("bedrock-runtime").converse(modelId="us.anthropic.claude-sonnet-4-6", system=system, messages=[])
"""),
}  # fmt: skip


@pytest.mark.parametrize(("faulty", "clean", "program"), PROGRAMS.values(), ids=PROGRAMS)
def test_a_fault_is_found_and_its_near_miss_is_not(project, faulty, clean, program):
    assert_as_labelled(project({"agent.py": POLICY + program.replace("SLOT", faulty)}))
    unlabelled = program.replace("# expect:", "#").replace("# expect-trace:", "#")
    assert_as_labelled(project({"agent.py": POLICY + unlabelled.replace("SLOT", clean)}))
