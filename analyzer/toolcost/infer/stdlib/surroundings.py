"""The environment, the machine, and the person at the keyboard or in the browser."""

from msgspec.structs import replace

from toolcost.infer.domain.merge import merge
from toolcost.infer.domain.values import NONE, Bound, Const, Native, Value
from toolcost.infer.evaluate import environment, handlers
from toolcost.infer.state.machine import Call, ModelTable
from toolcost.model.cause import Origin, Varies

calls = ModelTable()
properties = ModelTable()


@calls("os.getenv", "os.environ.{get,setdefault}")
def _environment(call: Call) -> Value:
    """A constant of the deployment. Its default is the best guess at it."""
    setting = environment.variable(call.machine, call.string("key", 0), call.place, "os.getenv()")
    default = call.get("default", 1)
    return (
        setting
        if isinstance(setting, Const) or default in (None, NONE)
        else merge([default or NONE, setting], call.place)
    )


@calls("os.getpid", "threading.get_ident")
def _process(call: Call) -> Value:
    return call.unknown(
        causes=(call.machine.cause(Origin.RANDOM, "the process id", call.place, "read here", Varies.PROCESS),)
    )


@calls("socket.{gethostname,getfqdn}", "platform.node", "uuid.getnode")
def _host(call: Call) -> Value:
    return call.unknown(
        causes=(call.machine.cause(Origin.RANDOM, "the host's name", call.place, "read here", Varies.HOST),)
    )


@calls(
    "builtins.input",
    "sys.stdin.{read,readline}",
    "{click,typer,prompt_toolkit}.prompt",
    "rich.**.{Prompt.ask,Console().input}",
    "streamlit.**.{chat_input,text_input,text_area}",
)
def _typed(call: Call) -> Value:
    """It is dated, so that a search for each new question is told from one for a name that was asked for once."""
    typed = handlers.about_caller(call.machine, "what the user types", call.place)
    return replace(typed, causes=(replace(typed.causes[0], born=call.machine.heap.next_tick()),))


@calls("{fastapi.FastAPI,fastapi.APIRouter,starlette.**.Starlette}().on_event")
def _on_event(call: Call) -> Value | None:
    return (
        Native(lambda applied: _at_start(applied, applied.arg(0)))
        if call.string("event_type", 0) == "startup"
        else None
    )


@calls("fastapi.FastAPI", "starlette.**.Starlette")
def _web_application(call: Call) -> None:
    if lifespan := call.get("lifespan"):
        _at_start(call, Bound(lifespan, (call.this,)))


def _at_start(call: Call, handler: Value) -> Value:
    call.machine.frame.scope.module.run_at_start.append(handler)
    return handler


@properties("{flask,quart}.{request,session,g}.*", "flask_login.current_user.*")
def _web_request(call: Call) -> Value:
    call.machine.frame.serves_callers = True
    return handlers.about_caller(call.machine, "data from the caller's request", call.place)
