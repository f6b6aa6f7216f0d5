import pytest

from tests.traffic.logs import POLICY, claude, gpt, jsonl, tools, turns


def misses(report):
    return [row["miss"] and (row["miss"]["cause"], row["miss"]["where"]) for row in report["requests"]]


def blanked(messages):
    messages[2]["content"][0]["content"] = "[removed]"
    return messages


EDITED = [*tools("find"), tools("refund")[0] | {"description": "Use this to refund an order today."}]
UNMARKED = {"system": POLICY, "cache_control": None}


@pytest.mark.parametrize(
    ("first", "second", "cause", "where"),
    [
        (claude(), claude("Bye", tools=tools("refund", "find")), "tools-reordered", "tools[0]"),
        (claude(), claude("Bye", tools=EDITED), "tools-changed", "tools[1].description"),
        (claude(), claude(steps=1, tools=tools("find", "refund", "ship")), "tools-changed", "tools[2]"),
        (claude(policy="10:01 " + POLICY), claude("Bye", policy="10:02 " + POLICY), "system-changed", "system[0]"),
        (claude(steps=2), claude(messages=blanked(turns("Hi", 3))), "history-rewritten", "messages[2].content[0]"),
        (claude(steps=3), claude(messages=turns("Hi", 4)[2:]), "history-rewritten", "messages[0].content[0]"),
        ({"request": claude(), "at": 1e9}, {"request": claude(steps=1), "at": 1e9 + 400}, "expired", "tools[0]"),
        (claude(), claude("Bye"), None, None),
        (claude(model="claude-opus-4-6", policy=POLICY[:9000]),) * 2 + ("under-minimum", "tools[0]"),
        (claude(**UNMARKED), claude("Bye", **UNMARKED), "no-breakpoint", "tools[0]"),
        (claude(system=POLICY), claude("Bye", system=POLICY), "no-breakpoint", "tools[0]"),
        (
            claude(steps=2, cache_control=None),
            claude(steps=3, cache_control=None),
            "no-breakpoint",
            "messages[0].content",
        ),
        (claude(), claude(steps=1, model="claude-sonnet-4-5"), "model-changed", "model"),
        (gpt(prompt_cache_key="a"), gpt(prompt_cache_key="b"), "cache-key-changed", "prompt_cache_key"),
        (claude(steps=2), claude(steps=3, tool_choice={"type": "any"}), "setting-changed", "tool_choice"),
        (gpt(), {"request": gpt("Bye"), "usage": {"prompt_tokens": 4200}}, "unexplained", "messages[0].content"),
    ],
)
def test_each_miss_has_its_cause_and_place(replay, first, second, cause, where):
    assert misses(replay(first, second)) == [None, cause and (cause, where)]


def test_interleaved_conversations_and_agents_are_told_apart(replay):
    other = {"policy": "Plan a route for each van, and avoid tolls. " * 300, "tools": tools("plan")}
    starts = [("Hi", {}), ("Hi", {}), ("Bye", {}), ("Hi", other)]
    report = replay(*(claude(question, steps, **more) for steps in range(3) for question, more in starts))
    assert not any(misses(report))
    assert [(agent["runs"], agent["settings"]["steps"]) for agent in report["agents"]] == [(3, 3), (1, 3)]


def test_changing_text_after_the_last_breakpoint_is_no_miss(replay):
    def request(time):
        return claude(
            time, system=[*claude()["system"], {"type": "text", "text": f"It is {time}."}], cache_control=None
        )

    assert not any(misses(replay(request("10:01"), request("10:02"))))


def test_an_agent_on_two_models_is_compared_with_the_same_model(replay):
    models = ["claude-sonnet-4-6", "claude-sonnet-4-5"] * 2
    report = replay(*(claude(policy=f"{second} {POLICY}", model=model) for second, model in enumerate(models)))
    assert misses(report)[1:] == [("model-changed", "model"), *[("system-changed", "system[0]")] * 2]


def test_shared_examples_are_not_a_conversation(replay):
    report = replay(
        *(
            gpt(
                messages=[*gpt()["messages"], {"role": "assistant", "content": "Hello"}, {"role": "user", "content": q}]
            )
            for q in "abc"
        )
    )
    assert (report["agents"][0]["runs"], report["totals"]["misses"]) == (3, 0)


def test_the_bill_overrules_a_predicted_miss_and_leaves_the_prediction_alone(replay):
    first, second = claude(policy="1 " + POLICY), claude(policy="2 " + POLICY)
    billed = replay(first, {"request": second, "usage": {"input_tokens": 3, "cache_read_input_tokens": 5000}})[
        "requests"
    ][1]
    assert billed["miss"] is None
    assert billed["predicted"] == replay(first, second)["requests"][1]["predicted"]


def test_causes_are_ranked_by_dollars(replay):
    report = replay(
        gpt(prompt_cache_key="a"), gpt(prompt_cache_key="b"), claude(), claude("Bye", tools=tools("refund", "find"))
    )
    reordered, rekeyed = report["causes"]
    assert reordered["dollars"] == pytest.approx(reordered["tokens"] * (3.75 - 0.30) / 1e6)
    assert rekeyed["dollars"] == pytest.approx(rekeyed["tokens"] * (2 - 0.5) / 1e6)
    assert (reordered["cause"], rekeyed["cause"]) == ("tools-reordered", "cache-key-changed")


def test_only_the_span_that_differs_is_quoted_and_it_stays_text(project, run):
    lines = (
        claude("my card is 4111", policy=f"The code word is heron. {POLICY}{end}{POLICY}")
        for end in ("\x1b[2J", "##[error]")
    )
    project({"log.jsonl": jsonl(*lines)})
    text = run("replay", "log.jsonl", "--output", "json:out/report.json", color=True).stdout
    assert "\\x1b[2J" in text
    assert "##[" not in text
    for report in (text, (project({}) / "out/report.json").read_text()):
        assert "system-changed" in report
        assert "heron" not in report
        assert "4111" not in report


def test_an_unknown_model_has_no_price(replay):
    report = replay(
        gpt(model="house", prompt_cache_key="a"), {"request": gpt(model="house"), "usage": {"prompt_tokens": 4200}}
    )
    assert (report["causes"][0]["dollars"], report["totals"]["input_dollars"]) == (None, None)


def test_turns_that_the_provider_keeps_are_counted(replay):
    answer = {
        "id": "resp_1",
        "output": [{"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "Yes"}]}],
    }
    first = {"request": {"model": "gpt-4.1", "input": POLICY}, "response": answer}
    rows = replay(first, {"model": "gpt-4.1", "input": "More", "previous_response_id": "resp_1"})["requests"]
    assert rows[1]["predicted"]["input_tokens"] > rows[0]["predicted"]["input_tokens"]
    assert rows[1]["predicted"]["cache_read_tokens"] > 4000
