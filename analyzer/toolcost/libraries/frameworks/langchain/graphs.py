"""StateGraph: its nodes are walked in the order in which they run, and those on a cycle as steps of a loop."""

from msgspec.structs import replace

from toolcost.infer import api
from toolcost.infer.api import Call, Instance, Machine, ModelTable, Seq, Value
from toolcost.libraries.frameworks.langchain.chat_models import RUN, input_of
from toolcost.libraries.frameworks.langchain.graph_layout import Layout, Node
from toolcost.libraries.frameworks.langchain.pace import once_a_run, running
from toolcost.libraries.frameworks.langchain.state import State, Written
from toolcost.libraries.shared.agent_loop import note_built
from toolcost.libraries.shared.arguments import object_from, settings_of
from toolcost.libraries.shared.recording import note_run, recording_of, stepping
from toolcost.model.cause import Hop, Origin, Topic, Varies
from toolcost.model.request import Loop

calls = ModelTable()

_GRAPH = "langgraph.**.StateGraph"
_RECURSION_LIMIT = 10_007


@calls(_GRAPH)
def _graph(call: Call) -> Value:
    graph = call.receiver_as(Instance)
    api.set_attribute(call.machine, graph, "calls", call.machine.seq([], call.place), call.place)
    note_built(call.machine, graph, lambda: _describe(call.machine, graph, None))
    return graph


@calls(
    f"{_GRAPH}().{{add_node,add_sequence,add_edge,add_conditional_edges,set_entry_point,set_conditional_entry_point}}"
)
def _add(call: Call) -> Value | None:
    """The call is kept, to be read when the graph is complete."""
    machine, graph = call.machine, call.receiver
    if not isinstance(graph, Instance) or not isinstance(made := api.field_of(graph, "calls"), Seq):
        return None
    kept = object_from(call, call.name, *call.args.values)
    api.extend(machine, made, machine.seq([kept], call.place).value, call.place)
    note_built(machine, graph, lambda: _describe(machine, graph, None))
    return graph


@calls(f"{_GRAPH}().{{compile,with_config,with_retry}}")
def _configure(call: Call) -> Value:
    config = settings_of(
        call.machine, call.get("config", 0) if call.method == "with_config" else None, call.place
    ).keywords
    for key, entry in api.updated(config, call.keywords).known.items():
        api.set_attribute(call.machine, call.this, str(key), entry.value, entry.place)
    if call.method == "compile" and (checkpointer := call.get("", 0)):
        api.set_attribute(call.machine, call.this, "checkpointer", checkpointer, call.place)
    return call.this


@calls(f"{_GRAPH}().{RUN}")
def _invoke(call: Call) -> Value | None:
    if not isinstance(graph := call.receiver, Instance):
        return None
    note_run(call.machine, graph.place)
    with running(call.machine):
        result = _describe(call.machine, graph, call)
    return result if call.method.endswith("invoke") else call.unknown()


@calls("langgraph.**.ToolNode().with_{fallbacks,retry,config}")
def _same_tools(call: Call) -> Value:
    return call.this


@calls(f"langgraph.**.ToolNode().{RUN}")
def _run_tools(call: Call) -> Value:
    return replace(call.unknown("it is a tool's result", call.causes), name="state")


def step_limit(settings: Call, run: Call | None, default: int) -> int:
    config = settings_of(settings.machine, run.get("config", 1) if run else None, settings.place)
    return config.integer("recursion_limit") or settings.integer("recursion_limit") or default


def _describe(machine: Machine, graph: Instance, run: Call | None) -> Value:
    settings = settings_of(machine, graph, graph.place)
    state = State.opening(settings, settings.get("state_schema", 0), run, input_of(run) if run else None)
    layout = Layout(settings, state)
    for names, is_cycle in layout.stages():
        nodes = [layout.nodes[name] for name in names]
        if not is_cycle:
            _walk(state, nodes[0])
            continue
        written: Written = {}
        for key, (place, windows) in (found for node in nodes for found in node.written.items()):
            written[key] = (place, windows) if key not in written or windows else written[key]
        limit = max(step_limit(settings, run, _RECURSION_LIMIT) // len(nodes), 1)
        _walk_cycle(
            state,
            nodes,
            written,
            Loop(limit=limit, ends_only_on_text=layout.ends_only_on_text(names), place=graph.place),
        )
        state.advance(written, Varies.RUN)
    return state.value()


def _walk(state: State, node: Node) -> None:
    """What a node sends is the same agent whoever runs the graph, and differs from other nodes of the same function."""
    recording = recording_of(state.machine)
    before = set(recording.sent)
    state.apply(state.call(node.action))
    for key in [key for key in recording.sent if key not in before]:
        request, run = recording.sent.pop(key)
        if entries := [index for index, hop in enumerate(request.code.route) if hop.place == state.place]:
            route = Hop(state.place, node.name), *request.code.route[entries[-1] + 1 :]
            request = request.with_code(
                route=route, name=node.name if request.code.name == "__call__" else request.code.name
            )
        recording.sent[key, node.name] = request, run


def _walk_cycle(state: State, nodes: list[Node], written: Written, loop: Loop) -> None:
    recording, outer = recording_of(state.machine), state.causes()
    with stepping(state.machine, loop):
        state.advance(written, Varies.STEP)
        for node in nodes:
            _walk(state, node)
    for key, (request, run) in recording.sent.items():
        if request.code.loop is not loop:
            continue
        talk = (found.cause for block in request.messages if block.history for found in block.variations)
        if any(cause.origin is Origin.STATE and cause.varies is Varies.STEP for cause in talk):
            recording.sent[key] = once_a_run(request, tuple(x for x in outer if not api.about([x], Topic.REPLY))), run
        else:  # it starts afresh at each step
            recording.sent[key] = once_a_run(request).with_code(loop=Loop(kind="batch", place=loop.place)), run
