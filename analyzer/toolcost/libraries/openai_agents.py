"""The OpenAI Agents SDK."""

import re
from dataclasses import replace as with_fields

from msgspec.structs import replace

from toolcost.infer import containers
from toolcost.infer.conditions import truth
from toolcost.infer.machine import Machine
from toolcost.infer.models import Call, ModelTable
from toolcost.infer.snapshot import lift
from toolcost.infer.stdlib.objects import changed_copy
from toolcost.infer.text import concat
from toolcost.infer.values import TRUE, Const, Instance, Items, Native, Unknown, Value, options_of
from toolcost.libraries import frameworks, litellm_sdk, schemas
from toolcost.libraries.frameworks import given, settings_of
from toolcost.libraries.library import Library
from toolcost.libraries.sending import Target, body_of, model_name
from toolcost.model.cause import Place, Varies
from toolcost.model.request import Request

calls = ModelTable()

_AGENT, _TOOL, _HANDOFF = "agents.**.{,Sandbox}Agent", "agents.FunctionTool", "agents.Handoff"
_DEFAULT_MODEL, _MAX_TURNS = "gpt-5.6-luna", 10
_TARGET = Target(library="openai-agents", api="responses")
_STYLE = schemas.Style()


@calls(_AGENT)
def _agent(call: Call) -> Value:
    agent = call.receiver
    assert isinstance(agent, Instance)
    frameworks.built(call.machine, agent, lambda: _describe(call.machine, agent, None))
    return agent


@calls(f"{_AGENT}().clone")
def _clone(call: Call) -> Value:
    clone = changed_copy(call, call.this, call.keywords)
    assert isinstance(clone, Instance)
    clone.place = call.place
    return _agent(with_fields(call, receiver=clone))


@calls("agents.**.Runner{,()}.{run,run_sync,run_streamed}", "agents.**.run_demo_loop")
def _run(call: Call) -> Value | None:
    agents = [x for x in options_of(call.arg(0, "starting_agent")) if isinstance(x, Instance)]
    return next(iter([_describe(call.machine, agent, call) for agent in agents]), None)


@calls("agents.**.{function_tool,tool}")
def _function_tool(call: Call) -> Value:
    def make(function: Value) -> Value:
        style = _STYLE
        definition = schemas.function_definition(
            call.machine, function, style, name=call.get("name_override"), description=call.get("description_override")
        )
        fields = containers.updated(call.keywords, containers.entries_of(call.machine, definition, call.place))
        return Instance(None, _TOOL, call.machine.map(fields, call.place), call.place, (definition,))

    return make(call.arg(0, "func")) if call.get("func", 0) else Native(lambda inner: make(inner.arg(0)))


@calls(f"{_AGENT}().as_tool")
def _as_tool(call: Call) -> Value:
    schema = {"properties": {"input": {"title": "Input", "type": "string"}}, "required": ["input"], "type": "object"}
    return call.machine.instance(
        _TOOL,
        call.place,
        name=call.arg(0, "tool_name"),
        description=call.arg(1, "tool_description"),
        params_json_schema=lift(call.machine, schema, call.place),
        is_enabled=call.get("is_enabled") or TRUE,
    )


@calls("agents.**.handoff")
def _handoff(call: Call) -> Value:
    return Instance(None, _HANDOFF, call.machine.map(call.keywords, call.place), call.place, tuple(call.args.values))


def _context(machine: Machine, place: Place) -> Value:
    return machine.instance(
        "agents.RunContextWrapper",
        place,
        context=frameworks.caller_context(machine, "the run's context", place),
        usage=frameworks.step_state(machine, "the usage so far", place),
    )


def _if_enabled(agent: Call, options: Call, definition: Value) -> Items:
    machine, switch = agent.machine, options.get("is_enabled") or TRUE
    if frameworks.is_callback(switch):
        switch = frameworks.call_back(
            machine, switch, Varies.STEP, options.place, _context(machine, options.place), agent.this
        )
    return frameworks.offered_if(switch, definition, options.place)


def _tool(agent: Call, tool: Value) -> Items | Value:
    if not isinstance(tool, Instance):
        return tool
    options = settings_of(agent.machine, tool, agent.place)
    if not tool.library.endswith(".FunctionTool"):
        kind = re.sub("(?<=.)([A-Z])", r"_\1", options.method.removesuffix("Tool")).lower()
        return agent.machine.map({"type": Const(kind)}, tool.place)
    fields = {
        "name": options.get("name"),
        "description": options.get("description"),
        "parameters": options.get("parameters") or options.get("params_json_schema"),
        "defer_loading": options.get("defer_loading"),
    }
    return _if_enabled(agent, options, agent.machine.map(body_of(tool.place, **fields), tool.place))


def _transfer(agent: Call, handoff: Value) -> Items | Value:
    if not isinstance(handoff, Instance):
        return handoff
    machine, place = agent.machine, handoff.place
    options = settings_of(machine, handoff if handoff.library == _HANDOFF else None, place)
    other = settings_of(machine, options.get("agent", 0) or handoff, place)
    name = other.string("name", 0)
    words = [Const("Handoff to the "), other.arg(0, "name"), Const(" agent to handle the request. ")]
    definition = {
        "name": options.get("tool_name_override")
        or (
            Const("transfer_to_" + re.sub(r"\W", "_", name).lower())
            if name
            else other.unknown("an agent's name is not known")
        ),
        "description": options.get("tool_description_override")
        or concat([*words, given(other.get("handoff_description")) or Const("")], place),
        "parameters": {"additionalProperties": False, "type": "object", "properties": {}, "required": []},
    }
    return _if_enabled(agent, options, lift(machine, definition, place))


def _model(agent: Call, run: Call) -> tuple[Target, Value]:
    chosen = given(settings_of(agent.machine, run.get("run_config"), run.place).get("model")) or given(
        agent.get("model")
    )
    if not isinstance(chosen, Instance):
        name = model_name(chosen) or ""
        if name.startswith("litellm/"):
            return with_fields(litellm_sdk.TARGET, library=_TARGET.library), Const(name.removeprefix("litellm/"))
        return with_fields(_TARGET, provider=None if name else "openai"), chosen or Const(_DEFAULT_MODEL)
    target = litellm_sdk.TARGET if "Litellm" in chosen.library else _TARGET
    api = "chat" if "ChatCompletions" in chosen.library else target.api
    return with_fields(target, library=_TARGET.library, api=api), settings_of(agent.machine, chosen, agent.place).arg(
        0, "model"
    )


def _describe(machine: Machine, instance: Instance, run_call: Call | None) -> Unknown:
    place = instance.place
    agent, run = settings_of(machine, instance, place), run_call or Call(machine, place)
    instructions = given(agent.get("instructions"))
    if instructions is not None and frameworks.is_callback(instructions):
        instructions = frameworks.call_back(
            machine, instructions, Varies.STEP, place, _context(machine, place), instance
        )
    servers = frameworks.expanded(
        machine,
        agent.get("mcp_servers"),
        place,
        lambda _: frameworks.unknown_tools("an MCP server lists its tools when the program runs", place),
    )
    own = frameworks.expanded(machine, agent.get("tools"), place, lambda tool: _tool(agent, tool))
    transfers = frameworks.expanded(machine, agent.get("handoffs"), place, lambda handoff: _transfer(agent, handoff))
    tools = frameworks.deduplicated(containers.chained([servers, own, transfers]), "last")
    target, model = _model(agent, run)
    settings = settings_of(machine, agent.get("model_settings"), place)
    extra = settings_of(machine, settings.get("extra_args"), place).keywords
    body = body_of(
        place,
        model=model,
        instructions=instructions,
        tools=machine.seq(tools, place),
        input=frameworks.conversation(machine, run.get("input", 1), place),
    )
    body = containers.updated(containers.updated(settings.keywords, extra), body)
    is_grouped = any(given(run.get(key)) for key in ("session", "conversation_id")) or "prompt_cache_key" in body.known
    stops_on_tool = agent.string("tool_use_behavior") != "run_llm_again" and agent.get("tool_use_behavior") is not None

    def adjust(request: Request) -> Request:
        keeps_forcing = (
            truth(agent.get("reset_tool_choice") or TRUE) is False and not stops_on_tool and not transfers.items
        )
        request = replace(
            request,
            tool_choice=replace(request.tool_choice, every_step=keeps_forcing),
            library_cache_key=request.provider == "openai" and run_call is not None and not is_grouped,
        )
        return litellm_sdk.with_injected_markers(machine, request, extra, place)

    limit = run.integer("max_turns") or _MAX_TURNS
    name = agent.string("name", 0)
    return frameworks.run_agent(
        machine, instance, target, body, limit=limit, name=name, was_run=run_call is not None, adjust=adjust
    )


LIBRARY = Library(
    calls=calls,
    telltales=("from agents", "import agents"),
    anchors=("Agent", "SandboxAgent", "clone", "Runner.run", "Runner.run_sync", "Runner.run_streamed"),
    landmarks={"agents": "function_schema"},
)
