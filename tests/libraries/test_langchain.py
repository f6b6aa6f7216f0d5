import textwrap

import pytest

import toolcost
from toolcost.analysis import analyse
from toolcost.config import load_settings

HEAD = '''\
import operator
from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Literal, TypedDict

from langchain.agents import create_agent, middleware as mw
from langchain.chat_models import init_chat_model
from langchain_anthropic import ChatAnthropic
from langchain_anthropic.middleware import AnthropicPromptCachingMiddleware
from langchain_classic.agents import AgentExecutor, create_tool_calling_agent
from langchain_core.messages import HumanMessage, RemoveMessage, SystemMessage, trim_messages
from langchain_core.output_parsers import StrOutputParser
from langchain_core.prompts import ChatPromptTemplate, MessagesPlaceholder, PromptTemplate, SystemMessagePromptTemplate
from langchain_core.runnables import RunnablePassthrough
from langchain_core.tools import tool
from langchain_openai import AzureChatOpenAI, ChatOpenAI
from langgraph.graph import END, START, MessagesState, StateGraph, add_messages
from langgraph.graph.message import REMOVE_ALL_MESSAGES
from langgraph.prebuilt import ToolNode, create_react_agent, tools_condition
from langgraph.types import Command

POLICY = "Check the order before you promise anything, and ask a supervisor about large refunds. " * 400
MARK = {"type": "ephemeral"}
llm, claude = ChatOpenAI(model="gpt-4.1"), ChatAnthropic(model="claude-sonnet-4-6")

@tool
def find(order: str):
    """Look up an order."""

@tool
def refund(order: str):
    """Refund an order."""

TOOLS = [find, refund]

def cycle(node, schema=MessagesState, **options):
    graph = StateGraph(schema, **options).add_node("agent", node).add_node("tools", ToolNode(TOOLS))
    graph.add_edge(START, "agent").add_conditional_edges("agent", tools_condition).add_edge("tools", "agent")
    return graph.compile()
'''

# Each program has a slot. Its first filling gives one finding, which varies as stated, and its second gives none.
PAIRS = {
    "bound model picked per step": ("tools-change-mid-run step", "llm", "with_tools", """
        with_tools = llm.bind_tools(TOOLS)
        def answer(messages):
            for step in range(10):
                model = with_tools if step < 5 else SLOT
                messages.append(model.invoke([SystemMessage(POLICY), *messages]))
    """),
    "partial that is called": ("volatile-prefix run", "datetime.now", "lambda: 'noon'", """
        prompt = ChatPromptTemplate.from_messages([("system", "It is {time}. " + POLICY), ("human", "{question}")])
        chain = prompt.partial(time=SLOT) | llm | StrOutputParser()
        chain.invoke({"question": "Hello"})
    """),
    "chain that nothing runs": ("volatile-prefix run", "'{time}' + POLICY", "POLICY", """
        system = SystemMessagePromptTemplate.from_template(SLOT)
        prompt = ChatPromptTemplate([system, MessagesPlaceholder("history"), ("human", "{time}")])
        chain = RunnablePassthrough.assign(time=lambda _: datetime.now()) | prompt | llm
    """),
    "dict before a template": ("volatile-prefix run", "'{time} {policy}'", "'{policy} {time}'", """
        prompt = ChatPromptTemplate([("system", SLOT), ("human", "{question}")]).partial(policy=POLICY)
        chain = {"time": lambda _: str(datetime.now()), "question": RunnablePassthrough()} | prompt | llm
        def answer(question):
            return chain.batch([question])
    """),
    "jinja template": ("volatile-prefix run", "'{{ time }}'", "'{time}'", """
        def answer(question):
            text = PromptTemplate.from_template(SLOT + POLICY, template_format="jinja2").format(time=datetime.now())
            return llm.with_retry().invoke([SystemMessage(text), HumanMessage(question)])
    """),
    "older agent": ("volatile-prefix step", "lambda: datetime.now().isoformat()", "'noon'", """
        turns = [("human", "{input}"), ("placeholder", "{agent_scratchpad}")]
        prompt = ChatPromptTemplate([("system", "{time}" + POLICY), *turns])
        executor = AgentExecutor(agent=create_tool_calling_agent(llm, TOOLS, prompt.partial(time=SLOT)), tools=TOOLS)
    """),
    "tools from a set": ("unordered-tools process", "set(names)", "sorted(set(names))", """
        by_name, names = {item.name: item for item in TOOLS}, ["find", "refund"]
        agent = create_agent(llm, [by_name[name] for name in SLOT], system_prompt=POLICY)
    """),
    "caching middleware": ("cache-not-enabled None", "", "AnthropicPromptCachingMiddleware()", """
        agent = create_agent("anthropic:claude-sonnet-4-6", TOOLS, system_prompt=POLICY, middleware=[SLOT])
    """),
    "marker on a block": ("cache-not-enabled None", "{}", "{'cache_control': MARK}", """
        def node(state):
            system = SystemMessage(content=[{"type": "text", "text": POLICY, **SLOT}])
            return {"messages": [claude.bind_tools(TOOLS).invoke([system, *state["messages"]], **SLOT)]}
        graph = cycle(node)
    """),
    "dynamic prompt": ("volatile-prefix step", "datetime.now()", "request.state.get('topic')", """
        @mw.dynamic_prompt
        def prompt(request):
            return f"{POLICY} {SLOT}"
        agent = create_agent(llm, TOOLS, middleware=[prompt])
    """),
    "middleware class": ("volatile-prefix step", "len(request.messages)", "self.limit", """
        class Budget(mw.AgentMiddleware):
            def __init__(self, limit):
                super().__init__()
                self.limit = limit
            async def awrap_model_call(self, request, handler):
                blocks = [*request.system_message.content_blocks, {"type": "text", "text": f"Steps: {SLOT}"}]
                return await handler(request.override(system_message=SystemMessage(content=blocks)))
        agent = create_agent(llm, TOOLS, system_prompt=POLICY, middleware=[Budget(5)])
    """),
    "handler on two branches": ("tools-change-mid-run step", "len(request.messages) > 4", "settings.read_only", """
        @mw.wrap_model_call
        def narrow(request, handler):
            if SLOT:
                return handler(request.override(tools=[find]))
            return handler(request)
        agent = create_agent(llm, TOOLS, system_prompt=POLICY, middleware=[narrow])
    """),
    "state that a tool writes": ("tools-change-mid-run step", "'stage'", "'plan'", """
        @tool
        def advance():
            "Go on to the next stage."
            return Command(update={"stage": "refunds"})
        @mw.wrap_model_call
        def by_stage(request, handler):
            return handler(request.override(tools=TOOLS if request.state.get(SLOT) == "refunds" else [advance]))
        agent = create_agent(llm, [*TOOLS, advance], system_prompt=POLICY, middleware=[by_stage])
    """),
    "tool selector": ("tools-change-mid-run step", "LLMToolSelectorMiddleware()", "TodoListMiddleware()", """
        agent = create_agent(llm, TOOLS, system_prompt=POLICY, middleware=[mw.SLOT])
    """),
    "tool search": ("tools-change-mid-run step", "'bind'", "'dispatch'", """
        search = mw.ToolSearchMiddleware(searchable_tools=["refund"], loading=SLOT)
        agent = create_agent(llm, TOOLS, system_prompt=POLICY, middleware=[search])
    """),
    "context editing": ("history-rewritten step", "", "clear_at_least=5000", """
        editing = mw.ContextEditingMiddleware(edits=[mw.ClearToolUsesEdit(trigger=8000, SLOT)])
        agent = create_agent(llm, TOOLS, system_prompt=POLICY, middleware=[editing])
    """),
    "window in a hook": ("history-rewritten step", "6", "60", """
        @mw.before_model
        def shorten(state, runtime):
            if len(state["messages"]) <= SLOT:
                return None
            return {"messages": [RemoveMessage(id=REMOVE_ALL_MESSAGES), *state["messages"][-6:]]}
        agent = create_agent(llm, TOOLS, system_prompt=POLICY, middleware=[shorten])
    """),
    "removal of old messages": ("history-rewritten step", "4", "60", """
        @mw.after_model
        def forget(state, runtime):
            if len(state["messages"]) > SLOT:
                return {"messages": [RemoveMessage(id=old.id) for old in state["messages"][:-4]]}
        agent = create_agent(llm, TOOLS, system_prompt=POLICY, middleware=[forget])
    """),
    "pre-model hook": ("history-rewritten step", "4000", "150_000", """
        def hook(state):
            return {"llm_input_messages": trim_messages(state["messages"], max_tokens=SLOT, token_counter=llm)}
        agent = create_react_agent(llm, TOOLS, prompt=POLICY, pre_model_hook=hook)
    """),
    "prompt function": ("per-user-prefix user", "'user_name'", "'tone', 'polite'", """
        def prompt(state, config):
            return [("system", f"{config['configurable'].get(SLOT)} {POLICY}"), *state["messages"]]
        agent = create_react_agent("openai:gpt-4.1", TOOLS, prompt=prompt)
    """),
    "runtime context": ("per-user-prefix user", "plan", "tone", """
        @dataclass
        class Context:
            plan: str
            tone: str = "polite"
        def node(state, runtime):
            return {"messages": [llm.invoke([SystemMessage(runtime.context.SLOT + POLICY), *state["messages"]])]}
        graph = cycle(node, context_schema=Context)
    """),
    "key written on the cycle": ("volatile-prefix step", "state['turn'] + 1", "state['turn']", """
        class State(MessagesState):
            turn: int
        def make(model):
            def node(state):
                reply = model.invoke([SystemMessage(f"{POLICY} Turn {state['turn']}"), *state["messages"]])
                return {**state, "messages": [reply], "turn": SLOT}
            return node
        graph = cycle(make(llm.bind_tools(TOOLS)), State)
    """),
    "node on and off the cycle": ("volatile-prefix step", "'prepare'", "'agent'", """
        def prepare(state):
            return {"system": f"{POLICY} {datetime.now()}"}
        def agent(state) -> Command[Literal["tools", "__end__"]]:
            reply = llm.invoke([SystemMessage(state["system"]), *state["messages"]])
            return Command(update={"messages": [reply]}, goto=pick(reply))
        graph = StateGraph(dict).add_sequence([prepare, agent]).add_node(ToolNode(TOOLS))
        graph.add_edge(START, "prepare").add_edge("tools", SLOT)
    """),
    "agent inside a node": ("volatile-prefix run", "f'{datetime.now()} {POLICY}'", "f'{POLICY} {datetime.now()}'", """
        def node(state):
            return create_agent(llm, [], system_prompt=SLOT).invoke({"messages": [("user", "Go")]})
        graph = cycle(node)
    """),
    "grader on a cycle": ("volatile-prefix run", "f'{datetime.now()} {POLICY}'", "f'{POLICY} {datetime.now()}'", """
        def grade(state):
            return {"grade": llm.invoke([SystemMessage(SLOT), HumanMessage(state["messages"][-1].content)])}
        graph = cycle(grade)
    """),
    "forced tool": ("forced-tool-loop None", "'any'", "'auto'", """
        class Assistant:
            def __init__(self, model):
                self.model = model
            def __call__(self, state, config):
                return {"messages": self.model.invoke(state["messages"])}
        graph = cycle(Assistant(llm.bind_tools(TOOLS, tool_choice=SLOT)))
    """),
    "loop without a graph": ("volatile-prefix step", "datetime.now()", "'noon'", """
        def work(question):
            model, messages = llm.bind_tools(TOOLS), [HumanMessage(question)]
            while True:
                messages.append(model.invoke([SystemMessage(f"{POLICY} {SLOT}"), *messages]))
    """),
    "cache key": ("volatile-cache-key step", "str(datetime.now())", "'orders'", """
        from langchain_openai.middleware import OpenAIPromptCachingMiddleware
        keyed = OpenAIPromptCachingMiddleware(prompt_cache_key=lambda request: SLOT)
        agent = create_agent(llm, TOOLS, system_prompt=POLICY, middleware=[keyed])
    """),
}  # fmt: skip


@pytest.fixture
def write(project):
    return lambda program, **others: project({"agent.py": HEAD + textwrap.dedent(program), **others})


@pytest.fixture
def requests(write):
    def find(program, **others):
        root = write(program, **others)
        return analyse([root], root, load_settings(root), use_cache=False).requests

    return find


@pytest.mark.parametrize("name", PAIRS)
def test_a_fault_is_found_and_its_near_miss_is_not(write, name):
    expected, faulty, clean, program = PAIRS[name]
    for filling, wanted in ((faulty, [expected]), (clean, [])):
        write(program.replace("SLOT", filling))
        report = toolcost.check()
        assert len(report.agents) == 1
        assert [f"{x.rule} {x.varies}" for x in report.findings if x.severity != "note"] == wanted


@pytest.mark.parametrize(
    ("model", "provider", "api"),
    [
        ("llm.bind_tools(TOOLS)", "openai", "chat"),
        ("llm.bind_tools([{'type': 'web_search'}])", "openai", "responses"),
        ("ChatOpenAI(model='gpt-5.6-sol')", "openai", "responses"),
        ("ChatOpenAI(model='gpt-6-luna')", "openai", "chat"),
        ("ChatOpenAI(model='gpt-6-luna').bind_tools(TOOLS)", "openai", "responses"),
        ("ChatOpenAI(model='gpt-5.4', reasoning={'effort': 'low'})", "openai", "responses"),
        ("ChatOpenAI(model='deepseek-chat', base_url='https://api.deepseek.com')", "deepseek", "chat"),
        ("AzureChatOpenAI(azure_deployment='gpt-4.1')", "azure", "chat"),
        ("init_chat_model('claude-sonnet-4-6')", "anthropic", "messages"),
        ("init_chat_model('google_genai:gemini-3.5-flash')", "gemini", "generateContent"),
        ("init_chat_model('us.anthropic.claude-sonnet-4-6', model_provider='bedrock_converse')", "bedrock", "converse"),
        (
            "init_chat_model().with_config(configurable={'model': 'anthropic:claude-sonnet-4-6'})",
            "anthropic",
            "messages",
        ),
        ("(ChatAnthropic if settings.flag else ChatOpenAI)(model='gpt-4.1')", "openai", "chat"),
        ("(ChatAnthropic if settings.flag else ChatOpenAI)(model=settings.model)", None, "chat"),
    ],
)
def test_the_api_that_a_model_uses(requests, model, provider, api):
    (request,) = requests(f"{model}.invoke('Hello')")
    assert (request.provider, request.api) == (provider, api)


@pytest.mark.parametrize(
    ("program", "limit"),
    [
        ("create_agent(llm, TOOLS, middleware=[mw.ModelCallLimitMiddleware(run_limit=7)])", 7),
        ("create_agent(llm, TOOLS).with_config(recursion_limit=30).invoke({})", 15),
        ("cycle(lambda state: {'messages': llm.invoke(state['messages'])}).invoke({}, {'recursion_limit': 20})", 10),
    ],
)
def test_the_limit_counts_requests(requests, program, limit):
    (request,) = requests(program)
    assert request.code.loop.limit == limit


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        ("await MultiServerMCPClient({}).get_tools()", "MCP server"),
        ("SQLDatabaseToolkit().get_tools()", "toolkit"),
        ("[TavilySearch()]", "`TavilySearch`"),
    ],
)
def test_tools_from_outside_are_a_gap(requests, source, reason):
    (request,) = requests(f"""
        from langchain_community.agent_toolkits import SQLDatabaseToolkit
        from langchain_mcp_adapters.client import MultiServerMCPClient
        from langchain_tavily import TavilySearch
        async def build():
            return create_agent(llm, [find, *({source})])
    """)
    assert [tool.name for tool in request.tools] == ["find"]
    assert reason in request.code.tool_gaps[0].reason


def test_a_block_added_after_the_caching_middleware_stands_behind_its_marker(requests):
    (request,) = requests("""
        @mw.wrap_model_call
        def add_time(request, handler):
            blocks = [*request.system_message.content_blocks, {"type": "text", "text": str(datetime.now())}]
            return handler(request.override(system_message=SystemMessage(blocks)))
        caching = AnthropicPromptCachingMiddleware(ttl="1h")
        create_agent(claude, TOOLS, system_prompt=POLICY, middleware=[caching, add_time])
    """)
    assert [block.breakpoint and block.breakpoint.ttl for block in request.system] == ["1h", None]


def test_a_chain_that_another_file_runs_is_one_agent(requests):
    (request,) = requests(
        "support = ChatPromptTemplate([('system', 'You serve {shop}.'), ('human', '{question}')]) | llm",
        **{
            "main.py": "import langchain\nfrom agent import support\nsupport.invoke({'shop': 'Acme', 'question': 'Hi'})"
        },
    )
    assert (request.code.name, request.system[0].text) == ("support", "You serve Acme.")


def test_a_subgraph_starts_with_what_an_earlier_node_wrote(requests):
    (request,) = requests("""
        class State(TypedDict):
            chat: Annotated[list, add_messages]
        def talk(state):
            return {"chat": [llm.invoke(state["chat"])]}
        inner = StateGraph(State).add_node(talk).add_edge(START, "talk").add_edge("talk", "talk").compile()
        outer = StateGraph(State).add_node("open", lambda state: {"chat": SystemMessage("Be brief.")})
        outer.add_node("inner", inner).add_edge(START, "open").add_edge("open", "inner").compile().invoke({"chat": []})
    """)
    assert (request.system[0].text, request.code.loop.kind) == ("Be brief.", "conversation")


def test_a_template_that_cannot_be_read_is_unknown(requests):
    (request,) = requests("(ChatPromptTemplate([('system', 'Reply as {'), ('human', 'Hi')]) | llm).invoke({})")
    assert [found.reason for found in request.unresolved] == ["a template could not be read"]


def test_a_forced_choice_is_dropped_while_claude_thinks(requests):
    plain, thinking = requests("""
        def answer():
            claude.with_structured_output(find).invoke("Hello")
        def think():
            model = ChatAnthropic(model="claude-sonnet-4-6", thinking={"type": "enabled", "budget_tokens": 2000})
            model.with_structured_output(find).invoke("Hello")
    """)
    assert (plain.tool_choice.mode, thinking.tool_choice.mode) == ("tool", "auto")


def test_nodes_that_share_a_function_are_told_apart(requests):
    found = requests("""
        from functools import partial
        def speak(state, role):
            return {"messages": [llm.invoke([SystemMessage(role), *state["messages"]])]}
        graph = StateGraph(MessagesState)
        for role in ("writer", "critic"):
            graph.add_node(role, partial(speak, role=role))
        graph.set_entry_point("writer").add_edge("writer", "critic").compile().invoke({"messages": ("user", "Go")})
    """)
    assert {(x.code.name, x.system[0].text, x.messages[0].text, x.code.loop) for x in found} == {
        ("writer", "writer", "Go", None),
        ("critic", "critic", "Go", None),
    }
