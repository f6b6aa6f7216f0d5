"""Code that tidies a conversation is summarised, unless it changes something that bears on the cache."""

import pytest

from tests.metered import seen

LOOP = """
import time, openai
POLICY = "Check the order before you promise anything. " * 400
def tidy(messages):
    WORK({work})
    return {tidied}
def run(question):
    messages = [{{"role": "system", "content": POLICY}}, {{"role": "user", "content": question}}]
    while True:
        reply = openai.chat.completions.create(model="gpt-4.1", messages={sent}).choices[0].message
        if not reply.tool_calls:
            return reply
        messages.append({{"role": "assistant", "content": reply.content}})
        {more}
"""


def tidying(project, tidied="[dict(x) for x in messages]", sent="tidy(messages)", work=400, more="pass"):
    return seen(project, LOOP.format(tidied=tidied, sent=sent, work=work, more=more))


def test_a_harmless_converter_is_not_walked_at_each_use(project):
    once = tidying(project, work=2_000)
    often = tidying(project, work=2_000, sent="tidy(tidy(tidy(tidy(messages))))")
    assert (often.loud, often.system, often.request.code.loop.kind) == ([], once.system, "conversation")
    assert often.steps < once.steps + 2_000


def test_a_converter_that_drops_turns_from_the_second_step_on_is_reported(project):
    found = tidying(project, "messages[:1] + messages[1:][-6:]")
    assert found.loud == [("history-rewritten", "agent.py", 5)]


def test_a_converter_that_adds_a_clock_is_reported(project):
    found = tidying(project, "[messages[0], {'role': 'user', 'content': f'{time.time()}'}, *messages[1:]]")
    assert [(path, line) for _, path, line in found.loud] == [("agent.py", 5)]


def test_a_converter_that_replaces_the_system_text_is_followed(project):
    found = tidying(project, "[{'role': 'system', 'content': 'Be brief.'}, *messages[1:]]")
    assert [x.system[0].text for x in found.requests if x.code.library == "openai"] == ["Be brief."]


def test_a_converter_that_adds_a_breakpoint_is_followed(project):
    marked = "{'role': 'user', 'content': [{'type': 'text', 'text': 'Go on.', 'cache_control': {'type': 'ephemeral'}}]}"
    assert any(block.breakpoint for block in tidying(project, f"[*messages, {marked}]").request.messages)


def test_a_converter_from_objects_to_dicts_is_followed(project):
    code = """
        import openai
        from dataclasses import dataclass
        @dataclass
        class Message:
            role: str
            content: str
        def as_dicts(messages):
            WORK(400)
            return [{"role": x.role, "content": x.content} for x in messages]
        def ask():
            first, *rest = as_dicts([Message("system", "Be brief."), Message("user", "Hi")])
            return openai.responses.create(model="gpt-5.4", instructions=first.get("content"), input=rest)
    """
    assert seen(project, code).system == "Be brief."


@pytest.mark.parametrize(("kinds", "are_all_kept"), [(2, True), (9, False)])
def test_many_kinds_of_turn_are_taken_as_one_for_each_role(project, kinds, are_all_kept):
    more = "; ".join(f"messages.append({{'role': 'user', 'content': 'Note {n}.'}})" for n in range(kinds))
    found = tidying(project, sent="messages", more=more)
    texts = {block.text for block in found.request.messages}
    assert (found.loud, f"Note {kinds - 1}." in texts, "Note 0." in texts) == ([], True, are_all_kept)
