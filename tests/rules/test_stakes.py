from msgspec.structs import replace

from tests.rules.building import MARK, POLICY, TOOLS, block, cause, chat, claude, responses
from toolcost.cost.stakes import Stake, stake
from toolcost.providers.tokens import catalogue_tokens, system_tokens, text_tokens

CLOCK = cause("clock", "step")


def test_a_prefix_cache_keeps_all_that_precedes_the_value():
    system = block(POLICY, CLOCK, POLICY)
    half = system_tokens(chat(system)) / 2
    in_chat, in_responses = stake(chat(system), CLOCK), stake(responses(system), CLOCK)
    assert abs(in_chat.kept - half) <= 1
    assert in_responses.kept - in_chat.kept == catalogue_tokens(responses(system))
    assert (in_chat.tools, in_responses.tools) == (True, False)


def test_claude_keeps_only_what_ends_in_an_earlier_breakpoint():
    spoiled = block(POLICY, CLOCK, breakpoint=MARK)
    alone = stake(claude(spoiled), CLOCK)
    assert (alone.kept, alone.behind, alone.tools, alone.history) == (0, 0, True, False)
    request = claude(block(POLICY, breakpoint=MARK), spoiled)
    second = stake(request, CLOCK)
    assert second.kept > second.lost == text_tokens(request, POLICY)


def test_a_breakpoint_under_the_minimum_keeps_nothing():
    tools = (replace(TOOLS[0], breakpoint=MARK),)
    assert stake(claude(block(CLOCK, POLICY, breakpoint=MARK), tools=tools), CLOCK).kept == 0


def test_nothing_is_at_stake_after_the_last_breakpoint_or_outside_the_request():
    assert stake(claude(block(POLICY, breakpoint=MARK), block(CLOCK)), CLOCK) == Stake()
    assert stake(chat(block(POLICY)), CLOCK) == Stake()


def test_a_window_keeps_the_system_text_and_a_new_key_keeps_nothing():
    window = cause("window", "step")
    request = responses(block(POLICY), history_causes=(window,), setting_causes={"prompt_cache_key": (CLOCK,)})
    assert stake(request, window).kept == catalogue_tokens(request) + system_tokens(request)
    assert stake(request, window).history
    assert stake(request, CLOCK).kept == 0
