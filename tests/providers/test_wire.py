import msgspec
import pytest
from hypothesis import given, settings, strategies as st

from toolcost.cost.simulation import PromptCache
from toolcost.model.cause import Cause, Hop, Origin, Place, Unresolved, Variation, Varies
from toolcost.model.traced import Facts, traced
from toolcost.providers.layout import layout
from toolcost.providers.tokens import input_tokens
from toolcost.providers.wire import read_request, read_tools

SCHEMA = {"type": "object", "properties": {"city": {"type": "string"}}}
SPEC = {"name": "weather", "description": "Look it up."}
TOOL = SPEC | {"input_schema": SCHEMA}
USER = {"role": "user", "content": "Hi"}
CALL = '{"city": "Oslo"}'
BODIES = {
    "messages": {
        "system": "Be brief.",
        "tools": [TOOL],
        "tool_choice": {"type": "tool", "name": "weather"},
        "messages": [
            USER,
            {
                "role": "assistant",
                "content": [{"type": "tool_use", "id": "c", "name": "weather", "input": {"city": "Oslo"}}],
            },
            {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "c", "content": "Rain"}]},
        ],
    },
    "chat": {
        "tools": [{"type": "function", "function": SPEC | {"parameters": SCHEMA}}],
        "tool_choice": {"type": "function", "function": {"name": "weather"}},
        "messages": [
            {"role": "system", "content": "Be brief."},
            USER,
            {
                "role": "assistant",
                "content": None,
                "tool_calls": [{"id": "c", "function": {"name": "weather", "arguments": CALL}}],
            },
            {"role": "tool", "tool_call_id": "c", "content": "Rain"},
        ],
    },
    "responses": {
        "instructions": "Be brief.",
        "tools": [{"type": "function", "parameters": SCHEMA} | SPEC],
        "tool_choice": {"type": "function", "name": "weather"},
        "input": [
            USER,
            {"type": "function_call", "call_id": "c", "name": "weather", "arguments": CALL},
            {"type": "function_call_output", "call_id": "c", "output": "Rain"},
        ],
    },
    "converse": {
        "system": [{"text": "Be brief."}],
        "toolConfig": {
            "tools": [{"toolSpec": SPEC | {"inputSchema": {"json": SCHEMA}}}],
            "toolChoice": {"tool": {"name": "weather"}},
        },
        "messages": [
            {"role": "user", "content": [{"text": "Hi"}]},
            {
                "role": "assistant",
                "content": [{"toolUse": {"toolUseId": "c", "name": "weather", "input": {"city": "Oslo"}}}],
            },
            {"role": "user", "content": [{"toolResult": {"toolUseId": "c", "content": [{"text": "Rain"}]}}]},
        ],
    },
    "generateContent": {
        "config": {
            "system_instruction": "Be brief.",
            "tools": [{"function_declarations": [SPEC | {"parameters_json_schema": SCHEMA}]}],
            "tool_config": {"function_calling_config": {"mode": "ANY", "allowed_function_names": ["weather"]}},
        },
        "contents": [
            "Hi",
            {"role": "model", "parts": [{"functionCall": {"id": "c", "name": "weather", "args": {"city": "Oslo"}}}]},
            {"role": "user", "parts": [{"function_response": {"id": "c", "name": "weather", "response": "Rain"}}]},
        ],
    },
}
HERE = Place("agent.py", 3)
UNKNOWN = Unresolved("a call", HERE)
GAP = traced("", Facts(place=HERE, unresolved=(UNKNOWN,), gap=True))


def cause(origin):
    return Cause(origin, Varies.STEP, origin.value, (Hop(HERE, "made here"),))


def varying(value, *origins, offset=0, **facts):
    return traced(value, Facts(place=HERE, variations=tuple(Variation(cause(o), offset) for o in origins), **facts))


@pytest.mark.parametrize("api", BODIES)
def test_the_five_formats_read_alike(api):
    request = read_request(BODIES[api])
    assert request.api == api
    assert [(tool.name, tool.description, tool.parameters) for tool in request.tools] == [(*SPEC.values(), SCHEMA)]
    assert (request.tool_choice.mode, request.tool_choice.name) == ("tool", "weather")
    assert [block.text for block in request.system] == ["Be brief."]
    assert [(block.kind, block.text, block.call_id) for block in request.messages] == [
        ("text", "Hi", ""),
        ("tool_call", f"weather {CALL}", "c"),
        ("tool_result", "Rain", "c"),
    ]


def test_other_spellings():
    request = read_request(
        {"functions": [SPEC], "function_call": {"name": "weather"}, "extra_body": {"prompt_cache_key": "k"}}
    )
    assert (request.tools[0].name, request.tool_choice.mode, request.cache_key) == ("weather", "tool", "k")
    assert read_tools([SPEC | {"inputSchema": SCHEMA}])[0].parameters == SCHEMA
    hosted = read_tools(
        [{"type": "web_search_20250305", "name": "web_search"}, {"googleSearch": {}}, {"type": "shell"}]
    )
    assert [(tool.name, tool.hosted) for tool in hosted] == [
        ("web_search", True),
        ("googleSearch", True),
        ("shell", True),
    ]


def test_only_leading_system_messages_are_system_text():
    request = read_request(
        {"messages": [{"role": "developer", "content": "a"}, USER, {"role": "system", "content": "b"}]}
    )
    assert ([block.text for block in request.system], [block.text for block in request.messages]) == (
        ["a"],
        ["Hi", "b"],
    )


def test_a_cache_point_marks_the_item_before_it():
    point = {"cachePoint": {"type": "default", "ttl": "1h"}}
    request = read_request(
        {"toolConfig": {"tools": [{"toolSpec": SPEC}, point]}, "system": [{"text": "a"}, point, {"text": "b"}]}
    )
    assert [tool.breakpoint.ttl for tool in request.tools] == ["1h"]
    assert [bool(block.breakpoint) for block in request.system] == [True, False]


def test_facts_of_system_text():
    blocks = [{"type": "text", "text": varying("Now: ", Origin.CLOCK, offset=5), "cache_control": GAP}, GAP]
    first, second = read_request({"system": varying(blocks, Origin.ORDER, offset=9)}).system
    assert first.variations == (Variation(cause(Origin.ORDER), 0), Variation(cause(Origin.CLOCK), 5))
    assert (first.breakpoint.certain, first.breakpoint.place, second.unresolved) == (False, HERE, (UNKNOWN,))


def test_facts_of_tools():
    edited = TOOL | {"description": varying("At ", Origin.CLOCK)}
    sometimes = varying(TOOL | {"cache_control": {}}, Origin.CHOICE, optional=True)
    request = read_request(
        {"toolConfig": varying({"tools": varying([edited, sometimes, GAP], Origin.ORDER)}, Origin.USER)}
    )
    assert [found.origin for found in request.code.tool_causes] == [Origin.USER, Origin.ORDER, Origin.CHOICE]
    assert [(tool.causes, tool.optional) for tool in request.tools] == [((cause(Origin.CLOCK),), False), ((), True)]
    assert (request.code.tool_gaps, request.tools[1].breakpoint.certain) == ((UNKNOWN,), False)
    assert not read_request({"tools": GAP}).complete


def test_facts_of_messages_and_settings():
    turn = traced({"role": "tool", "content": varying("x", Origin.EDIT)}, Facts(repeats=True))
    messages = varying([USER, turn, GAP], Origin.WINDOW, Origin.STATE)
    request = read_request({"messages": messages, "tool_choice": GAP, "prompt_cache_key": varying("k", Origin.RANDOM)})
    assert [found.origin for found in request.code.history_causes] == [Origin.WINDOW, Origin.EDIT]
    assert [(block.history, block.variations) for block in request.messages] == [(False, ()), (True, ()), (True, ())]
    assert (request.tool_choice.mode, request.tool_choice.place) == ("unknown", HERE)
    assert request.code.setting_causes == {"prompt_cache_key": (cause(Origin.RANDOM),)}


WORDS = st.sampled_from(
    """model messages input contents system instructions config tools toolConfig tool_choice type role content parts
    text name function parameters properties required items enum $ref $defs cachePoint cache_control toolSpec mode
    tool_calls functionDeclarations thinking prompt_cache_options ttl user assistant tool_result tool_use
    claude gemini-3 gpt-5.6""".split()  # noqa: SIM905
)
FACTS = st.sampled_from([Facts(), Facts(optional=True), Facts(repeats=True), varying("", Origin.CLOCK).facts])
ODD = st.recursive(
    st.none() | st.booleans() | st.integers(0, 2) | WORDS | st.just(GAP),
    lambda inner: st.builds(
        traced, st.lists(inner, max_size=3) | st.dictionaries(WORDS, inner, max_size=4) | WORDS, FACTS
    ),
    max_leaves=8,
)


@st.composite
def damaged(draw, value):
    """The value with something odd in one place."""
    if not (isinstance(value, dict | list) and value and draw(st.integers(0, 5))):
        return draw(ODD)
    copy = value.copy()
    key = draw(st.sampled_from(list(value)) | WORDS if isinstance(value, dict) else st.integers(0, len(value) - 1))
    copy[key] = draw(damaged(value.get(key) if isinstance(value, dict) else value[key]))
    return copy


@settings(derandomize=True, max_examples=400, deadline=None, database=None)
@given(
    st.sampled_from(list(BODIES.values())).flatmap(damaged),
    st.sampled_from([None, "gpt-5.6", "gemini-3", "claude-sonnet-5"]),
)
def test_any_shape_is_read_counted_and_encoded(body, model):
    request = read_request(body, model=model)
    assert msgspec.json.encode(request)
    assert sum(segment.tokens for segment in layout(request)) == input_tokens(request)
    assert PromptCache().send(request).cache_read_tokens == 0
