"""A framework's model object. Its import path says whose API it speaks, as in `agno.models.anthropic.Claude`."""

import re

from msgspec import Struct

from toolcost.infer.api import Call, Entries, Machine, Value
from toolcost.libraries.shared.arguments import given, object_among, settings_of
from toolcost.libraries.shared.hosts import hosted
from toolcost.libraries.shared.sending import Target, body_of, model_name
from toolcost.model.cause import Place
from toolcost.model.request import TIER_SETTINGS, Api
from toolcost.providers.models import identify
from toolcost.providers.routes import native_api

# The first that fits decides. Without a provider, the model's name does.
_ROUTES: dict[str, tuple[str | None, Api]] = {
    "litellm": (None, "chat"),
    r"aws\..*claude|anthropicbedrock": ("bedrock", "messages"),
    "bedrock": ("bedrock", "converse"),
    "vertex.*claude|anthropicvertex": ("vertex", "messages"),
    "anthropic|claude": ("anthropic", "messages"),
    "gemini|google": ("gemini", "generateContent"),
    "azure.*responses": ("azure", "responses"),
    "azure": ("azure", "chat"),
    "openrouter": ("openrouter", "chat"),
    r"responses|\.openaichatclient": (None, "responses"),
}
_PASSED_ON = ("request_params", "additional_kwargs")  # dicts that are added to each request


class Adapter(Struct, frozen=True):
    target: Target
    model: Value | None
    options: Call

    def body(self, place: Place, **fields: Value | None) -> Entries:
        """A request with these fields, for this model and on the tier that it asks for."""
        options = self.options
        sources = [options, *(settings_of(options.machine, options.get(key), place) for key in _PASSED_ON)]
        tier = {key: value for source in sources for key in TIER_SETTINGS if (value := given(source.get(key)))}
        return body_of(place, model=self.model, **tier, **fields)


def adapter_of(machine: Machine, value: Value | None, place: Place, library: str, key: str) -> Adapter:
    """`key` is the argument that names the model."""
    chosen = object_among(value)
    options = settings_of(machine, chosen, place)
    model = given(options.get(key, 0) if chosen else value)
    path = options.name.lower()
    if (route := next((route for words, route in _ROUTES.items() if re.search(words, path)), None)) is None:
        is_neutral = chosen is None or options.method == "LLM"
        route = None, native_api(identify(model_name(model) or "")[0]) if is_neutral else "chat"
    is_openai = options.method.startswith("OpenAI") and not {"base_url", "api_base"} & options.keywords.known.keys()
    if is_openai and route[0] is None and model_name(model) is None:
        route = "openai", route[1]
    target = Target(library=library, provider=route[0], api=route[1], client=options.name)
    return Adapter(hosted(target, model, options), model, options)
