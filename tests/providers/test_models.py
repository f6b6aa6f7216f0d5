import tomllib
from datetime import date
from importlib.resources import files

import pytest

from toolcost.providers.models import ModelProfile, identify, profile_of


@pytest.mark.parametrize(
    ("name", "provider", "model"),
    [
        ("claude-sonnet-4-6", "anthropic", "claude-sonnet-4-6"),
        (" Anthropic/Claude-Sonnet-4-6 ", "anthropic", "claude-sonnet-4-6"),
        ("OPENAI:GPT-4o", "openai", "gpt-4o"),
        ("o3-mini", "openai", "o3-mini"),
        ("ft:gpt-4o:acme::abc", "openai", "ft:gpt-4o:acme::abc"),
        ("models/gemini-2.5-pro", "gemini", "gemini-2.5-pro"),
        ("google-gla:gemini-2.5-pro", "gemini", "gemini-2.5-pro"),
        ("projects/p/locations/l/publishers/google/models/gemini-2.5-pro", "vertex", "gemini-2.5-pro"),
        ("claude-3-7-sonnet@20250219", "vertex", "claude-3-7-sonnet@20250219"),
        ("US.Anthropic.Claude-Opus-4-6-v1", "bedrock", "us.anthropic.claude-opus-4-6-v1"),
        ("bedrock/converse/amazon.nova-pro-v1:0", "bedrock", "amazon.nova-pro-v1:0"),
        ("litellm/openrouter/anthropic/claude-sonnet-4.6", "openrouter", "anthropic/claude-sonnet-4.6"),
        ("azure/Our-Deployment", "azure", "Our-Deployment"),
        ("groq/deepseek-r1", None, "groq/deepseek-r1"),
        ("house-model", None, "house-model"),
    ],
)
def test_identify(name, provider, model):
    assert identify(name) == (provider, model)


@pytest.mark.parametrize(
    ("model", "minimum"),
    [
        ("claude-3-5-haiku-20241022", 2048),
        ("claude-sonnet-4-20250514", 1024),
        ("claude-haiku-4-5-20251001", 4096),
        ("eu.anthropic.claude-haiku-4-5-20251001-v1:0", 4096),
        ("anthropic/claude-opus-4.6", 4096),
        ("claude-opus-4-7", 2048),
        ("claude-opus-4-8", 1024),
        ("claude-sonnet-5", 1024),
        ("claude-sonnet-5-5", 512),
        ("claude-fable-5-1", 512),
        ("gemini-2.5-flash", 2048),
        ("gemini-3.8-flash", 4096),
        ("vertex_ai/gemini-3.8-flash", 6144),
    ],
)
def test_minimum(model, minimum):
    assert profile_of(None, None, model).minimum == minimum


@pytest.mark.parametrize("model", [None, "claude-next", "claude-opus-5-6", "claude-opus-9"])
def test_a_claude_of_unknown_version_is_opt_in_and_unconfirmed(model):
    found = profile_of("anthropic", "messages", model)
    assert (found.caching, found.confirmed, found.rough) == ("opt-in", False, True)


def test_nothing_is_claimed_of_an_unknown_model():
    assert profile_of(None, "chat", "house-model") == ModelProfile()


def test_rules_depend_on_the_api_and_the_provider():
    assert profile_of("openai", "chat", "gpt-5").order == "system-first"
    assert profile_of("openai", "responses", "gpt-5").order == "tools-first"
    assert not profile_of("azure", "chat", "gpt-5").order_confirmed
    assert [profile_of("openai", api, "gpt-5").max_tools for api in ("chat", "responses")] == [128, None]
    assert [profile_of("openai", "responses", f"gpt-6.{n}-sol").instructions_last for n in (1, 2)] == [False, True]
    assert [profile_of("openai", api, "gpt-5.6").lifetime("12h").write for api in ("chat", "responses")] == [1.25, 2.5]
    assert [profile_of(None, "chat", name).caching for name in ("gpt-4-turbo", "gpt-4o")] == ["none", "automatic"]


def test_every_entry_has_a_source_and_a_date_and_known_fields():
    for entry in tomllib.loads(files("toolcost.providers").joinpath("models.toml").read_text())["facts"]:
        assert entry.pop("source")
        assert isinstance(entry.pop("date"), date)
        assert entry.keys() - {"when"} <= set(ModelProfile.__struct_fields__)


def test_every_entry_names_a_listed_family_and_line():
    table = tomllib.loads(files("toolcost.providers").joinpath("models.toml").read_text())
    lines = {f"{key}-{line}" for key, family in table["families"].items() for line in family.get("lines", ())}
    named = {name for entry in table["facts"] for name in entry["when"].get("models", ())}
    assert named - lines - table["families"].keys() <= {"gpt-legacy", "gpt-o"}  # these two are told by version
