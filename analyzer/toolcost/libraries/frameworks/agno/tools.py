"""An agno agent's tools: functions, toolkits and those that its options add. They are always sorted by name."""

from dataclasses import replace
from functools import cache, partial

from toolcost.infer import api
from toolcost.infer.api import FALSE, NONE, Bound, Call, Instance, Items, Machine, ModelTable, Seq, Value
from toolcost.libraries import schemas
from toolcost.libraries.schemas import shaping
from toolcost.libraries.shared.arguments import expanded, given, is_on, place_of, settings_of
from toolcost.libraries.shared.callbacks import is_callback
from toolcost.libraries.shared.stock import stock_tool
from toolcost.libraries.shared.tool_declarations import tool_decorator, tool_options
from toolcost.libraries.shared.tool_lists import deduplicated, not_followed, sorted_by_name
from toolcost.model.cause import Place

calls = ModelTable()
calls("agno.**.tool", "agno.**.Function.from_callable")(tool_decorator)

# By option: each tool's name, the tokens of its description, and those of its parameters' texts.
_BUILT_IN: dict[str, list[tuple[str, int, dict[str, int]]]] = {
    "read_chat_history": [("get_chat_history", 14, {"num_chats": 21})],
    "read_tool_call_history": [("get_tool_call_history", 17, {"num_calls": 8})],
    "search_past_sessions": [
        ("search_past_sessions", 24, {}),
        ("read_past_session", 21, {"session_id": 9, "num_runs": 9}),
    ],
    "enable_agentic_state": [("update_session_state", 18, {"session_state_updates": 25})],
    "enable_agentic_memory": [("update_user_memory", 45, {"task": 18})],
    "knowledge": [("search_knowledge_base", 17, {"query": 9})],
    "members": [("delegate_task_to_member", 13, {"member_id": 19, "task": 27})],
}
_STYLE = schemas.Style(
    description="summary and body, close",
    parameter_text=("docstring",),
    typed_text="({type}) {text}",
    annotated_limits=False,
    hidden_names=(
        "run_context",
        "agent",
        "team",
        "session_state",
        "dependencies",
        "images",
        "videos",
        "audios",
        "files",
    ),
    hidden_types=("RunContext", "Agent", "Team"),
    references="inlined",
    titles="models",
    optional="plain",
    empty_required=True,
)


def _finish(draft: schemas.Draft, *, to_claude: bool) -> None:
    """Only a pydantic model keeps its defaults."""
    for node in shaping.properties_of(draft.parameters or {}).values():
        node.pop("default", None)
        if node.get("additionalProperties") and "properties" not in node:
            node["propertyNames"] = {"type": "string"}
        if to_claude:
            node.setdefault("description", "")


@cache
def _style(*, decorated: bool, to_claude: bool) -> schemas.Style:
    return replace(_STYLE, closed=decorated or to_claude, finish=partial(_finish, to_claude=to_claude))


@calls("agno.**.{Agent,Team}().set_tools")
def _set_tools(call: Call) -> Value:
    api.set_attribute(call.machine, call.this, "tools", call.arg(0, "tools"), call.place)
    return NONE


@calls("agno.**.Toolkit().register", "agno.**.{Agent,Team}().add_tool")
def _register(call: Call) -> Value:
    held = settings_of(call.machine, call.receiver, call.place).get("tools", 1) or call.machine.seq([], call.place)
    tools = api.chained([api.iterate(call.machine, held, call.place), api.sequence([call.arg(0)], call.place)])
    api.set_attribute(call.machine, call.this, "tools", call.machine.seq(tools, call.place), call.place)
    return NONE


def _names(listed: Value | None) -> list[str | None]:
    return [api.string_of(name) for name in listed.value.values] if isinstance(listed, Seq) else []


def functions_in(machine: Machine, tools: Value | None, place: Place) -> Items:
    """The list with each toolkit replaced by the functions that it offers."""

    def opened(tool: Value) -> Items | Value:
        if not isinstance(tool, Instance) or not tool.library.endswith(".Toolkit"):
            return tool
        kit = settings_of(machine, tool, place)
        only, barred = _names(kit.get("include_tools")), _names(kit.get("exclude_tools"))

        def offered(function: Value) -> Value | None:
            name = api.string_of(api.find_attribute(machine, function, "__name__", place))
            return None if name and (name in barred or (only and name not in only)) else function

        return expanded(machine, kit.get("tools", 1), place, offered)

    return expanded(machine, tools, place, opened)


def definitions(agent: Call, functions: Items, *, to_claude: bool) -> Items:
    machine, place = agent.machine, agent.place

    def define(tool: Value) -> Items | Value:
        if not is_callback(tool):
            return not_followed(tool, place)
        options = tool_options(machine, tool, place)
        style = _style(decorated=options is not None and not isinstance(tool, Bound), to_claude=to_claude)
        name, description = (options.get(key) if options else None for key in ("name", "description"))
        return schemas.function_definition(machine, tool, style, name=name, description=description)

    searches = given(agent.get("knowledge")) or given(agent.get("knowledge_retriever"))
    switches = {"knowledge": searches and agent.get("search_knowledge") != FALSE, "members": agent.method == "Team"}
    added = [
        stock_tool(machine, place_of(agent, option), name, size, closed=False, **texts)
        for option, tools in _BUILT_IN.items()
        if switches.get(option, is_on(agent, option))
        for name, size, texts in tools
    ]
    own = expanded(machine, machine.seq(functions, place), place, define)
    return sorted_by_name(deduplicated(api.chained([own, api.sequence(added, place)]), "first"))
