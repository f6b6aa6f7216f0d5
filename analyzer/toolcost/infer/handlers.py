"""Web, chat and event handlers. What they are handed describes their caller, whatever a local caller passes."""

from toolcost.index.syntax import last_name
from toolcost.infer import assumptions, expressions
from toolcost.infer.machine import Machine
from toolcost.infer.models import matches
from toolcost.infer.values import Function, Unknown, Value
from toolcost.model.cause import Origin, Place, Varies
from toolcost.source import ir

_DECORATORS = (
    "*.{get,post,put,patch,delete,route,api_route,websocket,message,event,command,on,message_handler,entrypoint}()",
    "{chainlit,discord}.*{on_message,event}",
    "{litestar,rest_framework}.**.{get,post,put,patch,api_view}()",
    "{bedrock_agentcore,functions_framework}.*.{entrypoint,http,cloud_event}",
)
_COMMAND_LINES = ("click.", "typer.")  # their options are settings
_REQUEST_TYPES = frozenset({"Request", "HttpRequest", "WebSocket", "Update"})
_FRAMEWORKS = "{starlette,fastapi,django,aiohttp,flask,quart,sanic,litestar,rest_framework,azure,telegram,werkzeug}.*"
_INJECTED = frozenset({"Depends", "Security"})


def about_caller(machine: Machine, what: str, place: Place) -> Unknown:
    cause = machine.cause(Origin.USER, what, place, "it differs from caller to caller here", Varies.USER)
    return Unknown("it comes from the caller", place, (cause,))


def is_handler(function: Function) -> bool:
    names = [parameter.name for parameter in function.node.parameters]
    is_lambda = names in (["event", "context"], ["event", "_context"]) and "handle" in function.node.name
    is_view = names[:1] == ["request"] and function.scope.module.path.endswith("views.py")
    marks = (mark for mark in function.marks if not mark.startswith(_COMMAND_LINES))
    return is_lambda or is_view or any(matches(mark, *_DECORATORS) for mark in marks)


def caller_data(machine: Machine, function: Function, parameter: ir.Parameter, *, in_handler: bool) -> Value | None:
    """The value of a parameter that a web framework fills in."""
    if in_handler:
        if parameter.name in ("self", "cls") or (_is_injected(parameter) and "user" not in parameter.name):
            return None
    elif _type_name(function, parameter) not in _REQUEST_TYPES or not _is_web_request(machine, function, parameter):
        return None
    unknown = about_caller(machine, "data from the caller's request", function.scope.module.source.place(parameter))
    return assumptions.from_annotation(machine, parameter.annotation, function.scope, unknown)


def _type_name(function: Function, parameter: ir.Parameter) -> str:
    name, module = last_name(parameter.annotation), function.scope.module
    return module.aliases.get(name, name)


def _is_injected(parameter: ir.Parameter) -> bool:
    match parameter.annotation:
        case ir.Subscript(index=ir.Display(items=extras)) if any(last_name(extra) in _INJECTED for extra in extras):
            return True
    return last_name(parameter.default) in _INJECTED or last_name(parameter.annotation).endswith("Dep")


def _is_web_request(machine: Machine, function: Function, parameter: ir.Parameter) -> bool:
    assert parameter.annotation is not None
    with machine.within(function.scope):
        kind = expressions.evaluate(machine, parameter.annotation)
    return isinstance(kind, Unknown) and matches(kind.name, _FRAMEWORKS)
