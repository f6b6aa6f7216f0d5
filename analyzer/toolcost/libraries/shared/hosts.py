"""Which host a client talks to, from its address or from the name of its class."""

import re

from msgspec.structs import replace

from toolcost.infer.models import Call
from toolcost.infer.text import parts_of, sample_of
from toolcost.infer.values import NONE, Const, Unknown, Value, options_of
from toolcost.libraries.shared.sending import Target, model_name
from toolcost.model.cause import Place
from toolcost.model.request import UNKNOWN_HOST
from toolcost.providers.models import identify, provider_at
from toolcost.providers.routes import CLOUDS

_ADDRESS_KEYS = ("base_url", "api_base", "openai_api_base", "anthropic_api_url")
_HOST = re.compile(r"https?://(?:[^/@\s]*@)?(\[[\da-f:]+\]|[\w.-]+)")
# Hosts of other makers' models, by a word in the name of their client.
_CLIENTS = {
    "ollama|vllm|lmstudio|llama_?cpp": "localhost",
    "groq": "api.groq.com",
    "together": "api.together.xyz",
    "fireworks": "api.fireworks.ai",
    "cerebras": "api.cerebras.ai",
}


def hosted(target: Target, model: Value | None, *options: Call) -> Target:
    """The target on the host that its client's name implies, or that is given among these options."""
    if target.provider in CLOUDS:
        return target
    address = next((value for given in options for key in _ADDRESS_KEYS if (value := given.get(key))), NONE)
    implied = next((host for words, host in _CLIENTS.items() if re.search(words, target.client.lower())), "")
    texts = (sample_of(parts_of(option, Place(""))).lower() for option in options_of(address))
    if host := next((found[1] for found in map(_HOST.match, texts) if found), implied):
        return replace(target, provider=provider_at(host) or host, host=host)
    if address in (NONE, Const("")) or (_may_be_unset(address) and _is_own_model(target, model)):
        return target
    return replace(target, host=UNKNOWN_HOST)


def _may_be_unset(address: Value) -> bool:
    return any(
        x in (NONE, Const("")) or (isinstance(x, Unknown) and x.name == "os.getenv()") for x in options_of(address)
    )


def _is_own_model(target: Target, model: Value | None) -> bool:
    """Whether the client's default address would serve it."""
    own = "anthropic" if target.api == "messages" else "openai"
    return "litellm" in target.client.lower() or identify(model_name(model) or "")[0] in (own, target.provider)
