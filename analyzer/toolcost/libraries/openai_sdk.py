"""The openai SDK: Chat Completions and Responses."""

from toolcost.infer import attributes
from toolcost.infer.models import Call, ModelTable
from toolcost.infer.text import parts_of, sample_of
from toolcost.infer.values import NONE, Instance, Value
from toolcost.libraries.library import Library
from toolcost.libraries.shared.sending import Target, model_name, send
from toolcost.model.cause import Place
from toolcost.model.request import Api
from toolcost.providers.models import identify

calls = ModelTable()

_HOSTS = {
    "api.openai.com": "openai",
    "azure": "azure",
    "openrouter": "openrouter",
    "deepseek": "deepseek",
    "api.x.ai": "xai",
    "mistral": "mistral",
    "googleapis": "gemini",
}
_ENABLE_CACHING = 'Put `"cache_control": {"type": "ephemeral"}` on the last content part of the system message.'


def provider_at(base_url: Value | None, model: Value | None) -> str | None:
    """Who serves OpenAI's format at this address. None leaves it to the model's name."""
    if base_url is None or base_url == NONE:
        return None if identify(model_name(model) or "")[0] else "openai"
    address = sample_of(parts_of(base_url, Place(""))).lower()
    return next((provider for host, provider in _HOSTS.items() if host in address), None)


def target(call: Call, api: Api) -> Target:
    client = call.receiver if isinstance(call.receiver, Instance) else None
    provider = provider_at(attributes.field_of(client, "base_url") if client else None, call.get("model"))
    if "Azure" in call.name:
        provider = "azure"
    elif not call.name.startswith(("openai.", "?", "langfuse.")):  # another maker's client with the same methods
        provider = None
    return Target(library="openai", api=api, provider=provider, enable_caching=_ENABLE_CACHING)


@calls("*.completions.{,with_raw_response.,with_streaming_response.}{create,stream,parse}")
def _chat(call: Call) -> Value | None:
    fits = ".chat." in call.name or call.get("messages") is not None
    return send(call.machine, call.place, target(call, "chat"), call.keywords) if fits else None


@calls("*.responses.{,with_raw_response.,with_streaming_response.}{create,stream,parse}")
def _responses(call: Call) -> Value | None:
    fits = call.name.startswith("openai.") or call.get("input") or call.get("model")
    return send(call.machine, call.place, target(call, "responses"), call.keywords) if fits else None


_CLUES = ("completions", "responses", "messages", "input", "model", "kwargs")

LIBRARY = Library(
    calls=calls,
    telltales=(".completions", ".responses"),
    anchors=tuple(f"{clue}.{verb}" for clue in _CLUES for verb in ("create", "stream", "parse")),
    landmarks={"openai": "_base_client"},
)
