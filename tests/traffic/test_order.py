"""A log gives one verdict in any order of its lines."""

import json
from pathlib import Path
from random import Random

import pytest

from tests.traffic.logs import claude

LOGS = Path(__file__).parents[1] / "faults" / "logs"


def verdict(report):
    rows = [(row["predicted"], row["miss"] and row["miss"]["cause"]) for row in report["requests"]]
    return rows, report["totals"]


@pytest.mark.parametrize(("name", "misses"), [("newest-first", ["expired"] * 3), ("two-workers-joined", [])])
def test_a_log_out_of_order_is_read_as_if_sorted(name, misses, replay):
    lines = [json.loads(line) for line in (LOGS / f"{name}.jsonl").read_text().splitlines()]
    report = replay(*lines)
    assert [row["miss"]["cause"] for row in report["requests"] if row["miss"]] == misses
    assert verdict(report) == verdict(replay(*sorted(lines, key=lambda line: line["at"])))


def test_requests_of_one_moment_give_the_same_totals_in_any_order(replay):
    lines = [
        {"at": 1_790_000_000 + 400 * (steps // 2), "request": claude(question, steps)}
        for question in ("Hi", "Hello")
        for steps in range(4)
    ]
    totals = [replay(*Random(seed).sample(lines, len(lines)))["totals"] for seed in range(5)]
    assert totals == totals[:1] * 5
