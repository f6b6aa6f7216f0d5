"""Which API a model speaks, and where the cache settings put their marks."""

from typing import Any

from msgspec.structs import replace

from toolcost.infer import api
from toolcost.infer.api import Call, Const, Entries, Machine, Value
from toolcost.libraries.shared.arguments import object_among, settings_of
from toolcost.libraries.shared.breakpoints import marked
from toolcost.libraries.shared.hosts import hosted
from toolcost.libraries.shared.sending import Target, body_of, model_name
from toolcost.model.cause import Place
from toolcost.model.request import Api, Breakpoint, Request, Tool
from toolcost.providers.models import identify, profile, provider_named
from toolcost.providers.routes import native_api

_CLASSES: dict[str, tuple[str | None, Api]] = {
    "AnthropicModel": (None, "messages"),
    "BedrockConverseModel": ("bedrock", "converse"),
    "GoogleModel": (None, "generateContent"),
    "GeminiModel": (None, "generateContent"),
    "OpenAIResponsesModel": (None, "responses"),
    "OpenRouterModel": ("openrouter", "chat"),
}
_PARTS = {"_tool_definitions": "tools", "_instructions": "system", "_messages": "history", "": "history"}
_WIRE_NAMES = {
    **{key: key for key in ("tool_choice", "parallel_tool_calls", "extra_body", "service_tier")},
    "openai_service_tier": "service_tier",
    "anthropic_speed": "speed",
    **{f"openai_prompt_cache_{key}": f"prompt_cache_{key}" for key in ("key", "retention", "options")},
    "openai_reasoning_effort": "reasoning_effort",
    "anthropic_thinking": "thinking",
    "google_cached_content": "cachedContent",
}


def route(machine: Machine, model: Value, place: Place) -> tuple[Target, Value, Entries]:
    """The target, the model's name, and the settings that the model object holds."""
    chosen = object_among(model)
    options = settings_of(machine, chosen, place)
    if options.method in ("FallbackModel", "InstrumentedModel", "WrapperModel"):
        machine.spend()
        return route(machine, options.arg(0, "default_model"), place)
    served_by = settings_of(machine, options.get("provider"), place)
    if chosen:
        name = options.arg(0, "model_name")
        provider, wire = _CLASSES.get(options.method, (None, "chat"))
        host = options.string("provider") or served_by.method
        provider = provider or provider_named(host.removesuffix("Provider"))
        client = f"{options.method} {host}" if "openrouter" not in host.lower() else options.method
    else:
        name, text = model, model_name(model) or ""
        provider = identify(text)[0]
        is_responses = provider == "openai" and "openai-chat:" not in text
        wire = "responses" if is_responses else native_api(provider)
        client = "openrouter" if provider == "openrouter" else ""
    sdk = settings_of(machine, served_by.get("openai_client") or served_by.get("anthropic_client"), place)
    target = hosted(Target(library="pydantic-ai", api=wire, provider=provider, client=client), name, served_by, sdk)
    return target, name, settings_of(machine, options.get("settings"), place).keywords


def _for_openai(tool: Tool) -> Tool:
    """Every object is closed, and a schema that qualifies is sent as strict."""
    is_strict = True

    def closed(schema: Any) -> Any:
        nonlocal is_strict
        if isinstance(schema, list):
            return list(map(closed, schema))
        if not isinstance(schema, dict):
            return schema
        copy = {key: closed(value) for key, value in schema.items()}
        if copy.get("type") == "object":
            is_open = copy.setdefault("additionalProperties", False)
            is_strict &= not is_open and len(copy.get("required", ())) == len(copy.get("properties", ()))
        return copy

    if not tool.parameters or tool.extras.get("strict") is False:
        return tool
    parameters = closed(tool.parameters)
    return replace(tool, parameters=parameters, extras=tool.extras | ({"strict": True} if is_strict else {}))


def wire_settings(settings: Entries) -> Entries:
    known = settings.known
    return Entries({wire: replace(known[key], key=Const(wire)) for key, wire in _WIRE_NAMES.items() if key in known})


def caching_as_settings(capability: Call) -> Entries:
    """`Caching(...)` is the `cache` setting."""
    config = body_of(capability.place, retention=capability.get("retention", 0), messages=capability.get("messages"))
    return body_of(capability.place, cache=capability.machine.map(config, capability.place))


def as_sent(machine: Machine, request: Request, settings: Entries, fixed_blocks: int) -> Request:
    """`fixed_blocks` is how many system blocks come before those of the instruction functions."""
    if request.provider in ("openai", "azure"):
        request = replace(request, tools=tuple(map(_for_openai, request.tools)))
    # A model class for OpenAI's API sets no markers for Claude.
    is_foreign = (
        request.api == "chat"
        and profile(request).family == "claude"
        and "openrouter" not in request.code.client.lower()
    )
    if is_foreign or not profile(request).max_breakpoints:
        return request
    return _with_markers(machine, request, settings, fixed_blocks)


def _with_markers(machine: Machine, request: Request, settings: Entries, fixed_blocks: int) -> Request:
    prefix = {"messages": "anthropic", "converse": "bedrock"}.get(request.api or "", request.provider)
    switches = [
        (part, x.value, x.place) for key, part in _PARTS.items() if (x := settings.known.get(f"{prefix}_cache{key}"))
    ]
    if not switches and (unified := settings.known.get("cache")):
        config = Call(machine, unified.place, keywords=api.entries_of(machine, unified.value, unified.place))
        retention = config.get("retention") or (unified.value if config.keywords.others else Const(True))
        parts = ["tools", "system", "history"] if profile(request).caching == "opt-in" else ["system"]
        parts = [part for part in parts if part != "history" or config.get("messages") != Const(False)]
        switches = [(part, retention, unified.place) for part in parts]
    for part, switch, place in switches:
        if api.truth(switch) is not False:
            marker = Breakpoint(ttl=api.string_of(switch), place=place, certain=api.truth(switch) is True)
            system = fixed_blocks if part == "system" else 0
            request = marked(request, marker, tools=part == "tools", system=system, history=part == "history")
    return request.with_code(breakpoints_known=request.code.breakpoints_known and not settings.others)
