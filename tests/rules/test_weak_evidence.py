"""What is too doubtful or too small for a warning, each beside the nearest request that earns one."""

import pytest
from msgspec.structs import replace

from tests.rules.building import GAP, HISTORY, MARK, POLICY, QUESTION, block, cause, chat, claude, found
from toolcost.model.cause import Variation
from toolcost.model.request import Tool

SHORT = block("Be brief.")
ONCE = {"loop": None, "tools": (), "messages": (QUESTION,)}


def unknown_tools(count):
    return tuple(Tool(name=f"tool_{number}", unresolved=GAP) for number in range(count))


@pytest.mark.parametrize(
    ("request_", "severity"),
    [
        (claude(SHORT, tools=unknown_tools(1)), "note"),
        (claude(SHORT, tools=unknown_tools(8)), "warning"),
        (claude(SHORT, tool_gaps=GAP), "warning"),
        (claude(block(POLICY[:900], unresolved=GAP), tools=unknown_tools(1)), "note"),
        (claude(block("Follow this policy: ", unresolved=GAP)), "warning"),
    ],
)
def test_a_short_prefix_is_worth_caching_only_if_much_of_it_is_unknown(request_, severity):
    assert found(request_) == [f"{severity} cache-not-enabled"]


@pytest.mark.parametrize(("words", "severity"), [("\n", "note"), ("Session ", "error")])
def test_a_value_in_a_block_of_which_nothing_is_known(words, severity):
    value = Variation(cause("random", "run"), unknown_after=True)
    request = chat(block(words, value, optional=True, unresolved=GAP), **ONCE)
    assert found(request) == [f"{severity} volatile-prefix"]


@pytest.mark.parametrize(("words", "severity"), [("", "note"), (POLICY, "error")], ids=["unknown", "known"])
def test_a_choice_between_texts(words, severity):
    request = chat(block(cause("choice", "step"), words, optional=True, unresolved=GAP))
    assert found(request) == [f"{severity} volatile-prefix"]


@pytest.mark.parametrize(("prompt_only", "severity"), [(True, "note"), (False, "warning")])
def test_a_slow_change_ahead_of_unknown_text(prompt_only, severity):
    value = Variation(cause("random", "process"), unknown_after=True)
    request = chat(block("Saved in ", value, unresolved=GAP), **ONCE, prompt_only=prompt_only)
    assert found(request) == [f"{severity} volatile-prefix"]


@pytest.mark.parametrize(("serves_callers", "expected"), [(False, []), (True, ["error bad-breakpoint"])])
def test_breakpoints_pile_up_only_where_the_request_repeats(serves_callers, expected):
    messages = (QUESTION, replace(HISTORY, breakpoint=MARK))
    request = claude(block(POLICY, breakpoint=MARK), messages=messages, loop=None, serves_callers=serves_callers)
    assert found(request) == expected
