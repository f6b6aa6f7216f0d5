"""How tools get onto a server: FastMCP of mcp 1.x, MCPServer of 2.x, their low-level Server, and fastmcp."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from toolcost.infer import api
from toolcost.infer.api import NONE, Call, Const, Entries, Instance, Item, Items, Map, ModelTable, Native, Seq, Value
from toolcost.libraries import schemas
from toolcost.libraries.frameworks.mcp.listing import FASTMCP, FILTER, MOUNT, REGISTERED, TOOL, describe, strings
from toolcost.libraries.shared.agent_loop import note_built
from toolcost.libraries.shared.arguments import expanded, given, object_from
from toolcost.libraries.shared.callbacks import is_callback
from toolcost.libraries.shared.recording import note_run
from toolcost.libraries.shared.sending import body_of
from toolcost.libraries.shared.tool_lists import unknown_tools

calls = ModelTable()

_OFFICIAL, _LOW_LEVEL = "mcp.**.{FastMCP,MCPServer}", "mcp.**.Server"
_OPTIONS = "<tool options>"

_FIRST_STYLE = schemas.Style(
    description="raw", untyped="str", root_title="{function}Arguments", hidden_types=("Context",)
)
_SECOND_STYLE = replace(_FIRST_STYLE, titles="below root", field_titles=False)
_FASTMCP_STYLE = schemas.Style(
    description="prose",
    no_docstring="left out",
    parameter_text=("field", "bare", "docstring"),
    hidden_types=(
        *("Context", "Depends", "Progress", "Shared", "TokenClaim"),
        *(f"Current{what}" for what in ("AccessToken", "Context", "Docket", "FastMCP", "Headers", "Request", "Worker")),
    ),
    titles="none",
    references="inlined",
    closed=True,
)


def _style_of(name: str) -> schemas.Style:
    if name.startswith("fastmcp"):
        return _FASTMCP_STYLE
    return _FIRST_STYLE if "fastmcp" in name.lower() else _SECOND_STYLE


def _methods(names: str) -> list[str]:
    return [f"{server}().{names}" for server in (_OFFICIAL, FASTMCP)]


@calls(_OFFICIAL, FASTMCP, _LOW_LEVEL)
def _server(call: Call) -> Value:
    server = call.receiver_as(Instance)
    api.set_attribute(call.machine, server, REGISTERED, call.machine.seq([], call.place), call.place)
    _register(call, expanded(call.machine, call.get("tools"), call.place, partial(_as_tool, call)))
    if given(call.get("providers")) or given(call.get("transforms")):
        _reshape(call)
    return server


def _register(call: Call, added: Items | Value) -> Value:
    server = call.receiver
    if isinstance(server, Instance) and isinstance(registered := api.field_of(server, REGISTERED), Seq):
        items = added if isinstance(added, Items) else Items((Item(added, call.place),))
        api.extend(call.machine, registered, items, call.place)
        note_built(call.machine, server, partial(describe, call.machine, server))
    return NONE


def _as_tool(call: Call, function: Value) -> Value:
    """`call` holds the options, and is a call of something of the package whose style applies."""
    machine, place = call.machine, call.place
    if isinstance(function, Instance) and function.library == TOOL:
        return function
    marked = api.find_attribute(machine, function, _OPTIONS, place) if is_callback(function) else None
    keywords = api.updated(marked.value if isinstance(marked, Map) else Entries(), call.keywords)
    options = Call(machine, place, keywords=keywords)
    definition = schemas.function_definition(
        machine,
        function,
        _style_of(call.name),
        name=options.get("name"),
        description=options.get("description"),
        hidden=strings(options, "exclude_args"),
    )
    return Instance(None, TOOL, machine.map(api.updated(keywords, definition.value), place), place, (definition,))


def _decorating(call: Call, apply: Callable[[Call, Value], Value]) -> Value:
    """For `@tool`, `@tool(...)`, `@tool("name")` and `tool(function, ...)`."""
    first = given(call.get("name_or_fn", 0))
    if (
        first is not None
        and call.name.startswith("fastmcp")
        and not api.is_text(first)
        and api.string_of(first) is None
    ):
        return apply(call, first)
    named = replace(call, keywords=api.updated(call.keywords, body_of(call.place, name=first)))
    return Native(lambda inner: apply(named, inner.arg(0)))


@calls(*_methods("tool"))
def _tool(call: Call) -> Value:
    def register(options: Call, function: Value) -> Value:
        if api.truth(options.get("enabled") or Const(True)) is not False:
            _register(options, _as_tool(options, function))
        return function

    return _decorating(call, register)


@calls("fastmcp.tools.**.tool")
def _mark(call: Call) -> Value:
    def mark(options: Call, function: Value) -> Value:
        api.set_attribute(call.machine, function, _OPTIONS, call.machine.map(options.keywords, call.place), call.place)
        return function

    return _decorating(call, mark)


@calls("{mcp,fastmcp}.**.{Tool,FunctionTool}.from_function")
def _from_function(call: Call) -> Value:
    keywords = api.updated(call.keywords, body_of(call.place, name=call.get("name", 1)))
    return _as_tool(replace(call, keywords=keywords), call.get("tool") or call.arg(0, "fn"))


@calls(*_methods("add_tool"))
def _add_tool(call: Call) -> Value:
    tool = _from_function(call) or NONE
    _register(call, tool)
    return tool


@calls(f"{FASTMCP}().{{mount,import_server}}")
def _mount(call: Call) -> Value:
    other, namespace = call.arg(0, "server"), call.get("prefix") or call.get("namespace", 1) or NONE
    if api.string_of(other) is not None:  # the prefix came first before 2.8
        other, namespace = call.get("server") or namespace, other
    if isinstance(other, Instance):
        note_run(call.machine, other.place)
    names = call.get("tool_names") or NONE
    return _register(call, call.machine.instance(MOUNT, call.place, other, namespace, names))


@calls(*_methods("{,local_provider.}remove_tool"))
def _remove(call: Call) -> Value:
    names = call.machine.seq([call.arg(0, "name")], call.place)
    return _register(call, call.machine.instance(FILTER, call.place, names=names))


@calls(f"{FASTMCP}().{{disable,enable}}")
def _switch(call: Call) -> Value:
    if call.method == "disable" or api.truth(call.get("only") or NONE):
        _register(call, object_from(call, FILTER))
    return call.this


@calls(f"{FASTMCP}().{{add_provider,add_transform,add_tool_transformation}}")
def _reshape(call: Call) -> Value:
    return _register(call, unknown_tools("a provider or transform changes the server's tools", call.place))


@calls(f"{FASTMCP}.{{from_openapi,from_fastapi,as_proxy}}", "fastmcp.**.create_proxy")
def _generated(call: Call) -> Value:
    server = call.machine.instance("fastmcp.FastMCP", call.place, name=call.get("name") or NONE)
    _server(made := Call(call.machine, call.place, name=call.name, receiver=server))
    _register(made, unknown_tools(f"`{call.method}` makes its tools when the program runs", call.place))
    return server


@calls(f"{_LOW_LEVEL}().list_tools")
def _list_tools(call: Call) -> Value:
    return Native(lambda inner: _answer_with(call, inner.arg(0)))


@calls(f"{_LOW_LEVEL}().add_request_handler")
def _add_handler(call: Call) -> Value:
    return _answer_with(call, call.arg(2, "handler")) if call.string("method", 0) == "tools/list" else NONE


def _answer_with(call: Call, handler: Value) -> Value:
    api.set_attribute(call.machine, call.this, "on_list_tools", handler, call.place)
    _register(call, Items())
    return handler
