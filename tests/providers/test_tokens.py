import hashlib

import pytest

from toolcost.model.request import Request, Tool
from toolcost.providers import rendering
from toolcost.providers.layout import layout
from toolcost.providers.tokens import catalogue_tokens, count_text, text_tokens, tool_tokens
from toolcost.providers.vocabulary import rank_table
from toolcost.providers.wire import read_request

SCHEMA = {
    "type": "object",
    "properties": {
        "city": {"type": "string", "title": "City", "description": "Where."},
        "days": {"type": "array", "items": {"type": "integer"}},
        "unit": {"$ref": "#/$defs/Unit", "default": "C"},
    },
    "required": ["city"],
    "$defs": {"Unit": {"enum": ["C", "F"]}},
}
TOOL = Tool(name="weather", description="Look it up.\n\nNow.", parameters=SCHEMA)
MARK = {"cache_control": {"type": "ephemeral"}}


def test_the_table_is_the_one_that_tiktoken_pins():
    assert (
        hashlib.sha256(rank_table()).hexdigest() == "446a9538cb6c348e3516120d7c08b09f57c36495e2acfffe59a5bf8b0cfb1a2d"
    )


def test_counts():
    assert count_text("tiktoken is great!") == 6
    assert count_text("<|endoftext|>") == 7
    assert count_text("\ud800") == 1
    assert count_text(" " * 1_000_000) == pytest.approx(1_000_000 / 128, rel=0.01)


def test_openai_bills_typescript():
    assert rendering.as_typescript(TOOL) == (
        "// Look it up.\n// Now.\ntype weather = (_: {\n// City\n// Where.\ncity: string,\ndays?: number[],\n"
        'unit?: "C" | "F", // default: C\n}) => any;\n\n'
    )


def test_references_that_multiply_stay_small():
    levels = {f"L{n}": {"properties": {side: {"$ref": f"#/$defs/L{(n + 1) % 40}"} for side in "ab"}} for n in range(40)}
    assert len(rendering.as_typescript(Tool(name="t", parameters={"$ref": "#/$defs/L0", "$defs": levels}))) < 10_000


@pytest.mark.parametrize(
    ("model", "choice", "prompt"),
    [
        ("claude-sonnet-4-6", "auto", 497),
        ("claude-sonnet-4-6", "any", 589),
        ("claude-opus-4-7", "auto", 675),
        ("claude-sonnet-4-0", "any", 315),
    ],
)
def test_claude_adds_its_published_tool_prompt(model, choice, prompt):
    request = read_request(
        {"model": model, "tools": [{"name": "t", "input_schema": SCHEMA}], "tool_choice": {"type": choice}}
    )
    assert catalogue_tokens(request) - sum(tool_tokens(request)) == prompt


def test_claude_has_two_tokenizers():
    old, new = (text_tokens(Request(model=f"claude-opus-4-{minor}"), "word " * 1000) for minor in (6, 7))
    assert new / old == pytest.approx(1.3, abs=0.01)


def test_vertex_bills_no_syntax():
    vertex, direct = (
        tool_tokens(Request(provider=name, model="gemini-3.5-flash", tools=(TOOL,)))[0] for name in ("vertex", "gemini")
    )
    assert vertex < direct / 2


def test_deferred_and_hosted_tools_add_nothing():
    others = (Tool(name="later", deferred=True), Tool(name="web_search", hosted=True))
    assert catalogue_tokens(Request(tools=(TOOL, *others))) == catalogue_tokens(Request(tools=(TOOL,)))


def order(model, **body):
    segments = layout(read_request({"model": model, "tools": [{"name": "t"} | MARK]} | body))
    return [
        part.where + "*" * bool(part.breakpoint) + "!" * (not part.cacheable)
        for part in segments
        if part.tool or part.block
    ]


def test_each_provider_has_its_own_layout():
    chat = [{"role": "system", "content": "s"}, {"role": "user", "content": "u"}]
    assert order("claude-sonnet-4-6", system="s", messages=chat[1:], **MARK) == [
        "tools[0]*",
        "system",
        "messages[0].content*",
    ]
    assert order("gpt-5", messages=chat) == ["messages[0].content", "tools[0]", "messages[1].content"]
    assert order("gpt-5.6", instructions="s", input="u") == ["tools[0]", "instructions", "input*"]
    assert order("gpt-6.2-sol", instructions="s", input="u") == ["tools[0]", "input*", "instructions!"]
    assert order("gpt-5.6", input="u", prompt_cache_options={"mode": "explicit"}) == ["tools[0]", "input"]
