from collections import Counter
from random import Random

import pytest

from tests.traffic.logs import claude, gpt, jsonl
from toolcost.config import load_settings
from toolcost.traffic.choices import routing_budget


def test_the_settings_block_can_be_pasted(project, run):
    hours = [24 * day + hour for day in range(3) for hour in range(9, 17)]
    root = project(
        {
            "log.jsonl": jsonl(
                *(
                    {"request": claude(f"Q{hour}", step), "at": 1796083200 + 3600 * hour + step}
                    for hour in hours
                    for step in range(4)
                )
            )
        }
    )
    text = run("replay", "log.jsonl").stdout
    assert max(map(len, text.splitlines())) <= 80
    project({"pyproject.toml": text[text.index("[tool.toolcost]") :].split("\n\n")[0]})
    settings = load_settings(root)
    assert (settings.model, settings.steps, settings.runs_per_day, settings.active_hours) == (
        "claude-sonnet-4-6",
        4,
        8,
        8,
    )
    assert settings.result_tokens == pytest.approx(690, rel=0.05)


def test_hit_rate_is_the_share_of_predicted_hits_that_were_billed(replay):
    lines = [
        {"request": gpt(), "usage": {"prompt_tokens": 4200, "prompt_tokens_details": {"cached_tokens": read}}}
        for read in (0, 4096, 0, 4096, 4096)
    ]
    assert replay(*lines)["agents"][0]["settings"]["hit-rate"] == 0.75


def test_calls_are_counted_once_and_unused_tools_are_priced(replay):
    found, unused = replay(*(claude(steps=steps) for steps in range(4)))["agents"][0]["tools"]
    assert (found["name"], found["calls"], unused["name"], unused["calls"]) == ("find", 3, "refund", 0)
    assert unused["dollars"] == pytest.approx(unused["tokens"] / 4 * (3.75 + 3 * 0.30) / 1e6)


@pytest.mark.parametrize(
    ("offered", "tasks", "figures"),
    [
        (12, [[task] for task in range(12)], (3.5850, 3.5850, 0, 0, 3.5850)),
        (64, [[8 * task] for task in range(8)], (6, 3, 0, 3, 3)),
        (64, [range(8 * task, 8 * task + 8) for task in range(8)], (6, 3, 3, 0, 3)),
        (16, [[task % 13] for task in range(16)], (4, 3.6250, 0, 0.3750, 3.7004)),
        (2, [[0] * 9 + [1], [1] * 9 + [0]], (1, 0.5310, 0.4690, 0, 0.5310)),
        (2, [[0, 0], [0, 1]], (1, 0.3113, 0.5, 0.1887, 0.3219)),
    ],
)
def test_routing_budget(replay, offered, tasks, figures):
    request = {
        "model": "gpt-4.1",
        "input": "Hi",
        "tools": [{"type": "function", "name": f"t{tool}"} for tool in range(offered)],
    }
    lines = [
        {"request": request, "task": task, "response": {"output": [{"type": "function_call", "name": f"t{tool}"}]}}
        for task, chosen in enumerate(tasks)
        for tool in chosen
    ]
    routing = replay(*lines)["routing"]
    assert [routing[key] for key in ("S", "I", "N", "U", "capacity")] == pytest.approx(figures, abs=5e-5)


def test_the_baseline_shows_what_chance_gives_a_small_log():
    chance, names = Random(1), list("abcdefghijklmnop")
    routing = routing_budget({task: Counter(chance.choices(names, k=5)) for task in names}, names)
    assert (routing.I, routing.baseline) == pytest.approx((1.8, 1.8), abs=0.2)


def test_accuracy_and_the_cautions(project, run):
    replies = [[{"type": "tool_use", "name": "find"}], [{"type": "tool_use", "name": "refund"}], "No."]
    lines = [
        {"request": claude(), "task": task, "expected_tool": "find", "response": {"content": reply}}
        for task, reply in enumerate(replies)
    ]
    project({"log.jsonl": jsonl(*lines)})
    text = run("replay", "log.jsonl").stdout
    for phrase in (
        "chosen in 1 of 3",
        "refund instead of find",
        "(no call) instead of find",
        "not measured",
        "Few repeats",
    ):
        assert phrase in text
