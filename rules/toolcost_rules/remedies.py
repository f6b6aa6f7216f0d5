"""How each API spells the cache-safe ways to build a request."""

from toolcost.model.cause import Cause, Origin, Varies
from toolcost.model.request import Request
from toolcost.providers.models import profile


def marker(request: Request) -> str:
    if request.api == "converse":
        return "a `cachePoint`"
    return "a `prompt_cache_breakpoint`" if profile(request).family == "gpt" else "a `cache_control` breakpoint"


def move_later(request: Request, cause: Cause) -> str:
    """Where a changing value can go instead."""
    model = profile(request)
    if cause.varies is Varies.STEP:
        appended = ", or append a developer message" if model.family == "gpt" else ""
        remedy = f"Send it in the newest user message or tool result{appended}."
    elif model.max_breakpoints:
        remedy = f"End the static text with {marker(request)}, and put this in a later block or in the user's message."
    elif model.order == "system-first" and (request.tools or request.tool_gaps):
        remedy = "Put it in the user's message, which comes after the system text and the tools."
    else:
        remedy = "Put it after all of the static text, or in the user's message."
    if cause.origin is Origin.CLOCK and cause.varies is not Varies.DAY:
        return f"{remedy} If the date is enough, send only the date."
    return remedy


def keep_tools(request: Request) -> str:
    """How to vary what the model may call without changing the tool list."""
    family = profile(request).family
    if request.api == "converse":
        way = "change it with `toolAddition` and `toolRemoval` blocks, or refuse a call in the tool's result"
    elif family == "claude":
        way = "use `tool_choice` none to forbid calls, and `defer_loading` with tool search for tools found on demand"
    elif family == "gemini":
        way = "use mode `NONE` to forbid calls, or `allowed_function_names` to narrow them"
    elif family == "gpt":
        search = ", and use `defer_loading` with `tool_search` for tools found on demand" * (request.api == "responses")
        way = f"set `tool_choice` to `allowed_tools` or `none` to narrow the calls{search}"
    else:
        way = "set `tool_choice` to `none` to forbid calls, or refuse a call in the tool's result"
    return f"Send the same tool list on every step; {way}."
