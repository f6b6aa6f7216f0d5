"""LiteLLM, which takes OpenAI's format and converts it for the provider that the model's name points to."""

import re

from msgspec.structs import replace

from toolcost.infer import containers
from toolcost.infer.machine import Machine
from toolcost.infer.models import Call, ModelTable
from toolcost.infer.values import Entries, Value
from toolcost.libraries.library import Library
from toolcost.libraries.shared.breakpoints import marked
from toolcost.libraries.shared.hosts import hosted
from toolcost.libraries.shared.sending import Target, body_of, send
from toolcost.model.cause import Place
from toolcost.model.request import Breakpoint, Request
from toolcost.providers.models import profile, provider_named
from toolcost.providers.routes import route_of

calls = ModelTable()

TARGET = Target(library="litellm", api="chat", client="litellm")
_GLOBAL_SWITCH = re.compile(rb"(?i)enable_anthropic_prompt_caching")


def with_injected_markers(machine: Machine, request: Request, options: Entries, place: Place) -> Request:
    """`options` are the keyword arguments that LiteLLM is given."""
    is_listed = "cache_control_injection_points" in options.known
    if is_listed and route_of(request).explicit_cache:
        return marked(request, Breakpoint(place=options.known["cache_control_injection_points"].place), system=True)
    if not (is_listed or machine.project.mentions(_GLOBAL_SWITCH)) or profile(request).caching != "opt-in":
        return request
    return marked(request, Breakpoint(place=place, certain=False), system=True, history=True)


def _send(call: Call, target: Target, body: Entries) -> Value:
    def adjust(request: Request) -> Request:
        return with_injected_markers(call.machine, request, call.keywords, call.place)

    target = replace(target, provider=provider_named(call.string("custom_llm_provider") or ""))
    body = containers.updated(body, call.keywords)
    target = hosted(target, call.get("model"), call)
    return send(call.machine, call.place, target, body, adjust=adjust)


@calls("litellm.**.{,Router().}{completion,acompletion,completion_with_retries}")
def _completion(call: Call) -> Value:
    return _send(call, TARGET, body_of(call.place, model=call.get("model", 0), messages=call.get("messages", 1)))


@calls("litellm.**.{,Router().}{responses,aresponses}")
def _responses(call: Call) -> Value:
    body = body_of(call.place, input=call.get("input", 0), model=call.get("model", 1))
    return _send(call, replace(TARGET, api="responses"), body)


LIBRARY = Library(
    calls=calls,
    telltales=("litellm",),
    anchors=(
        "completion",
        "acompletion",
        "completion_with_retries",
        "responses",
        "aresponses",
        "litellm.completion",
        "litellm.acompletion",
    ),
    landmarks={"litellm": "litellm_core_utils"},
)
