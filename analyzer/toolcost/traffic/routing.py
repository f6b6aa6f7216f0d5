"""The routing budget S = I + N + U, and the capacity, of a log of which tool each task chose. All in bits."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from math import log2
from random import Random
from statistics import fmean

from toolcost.results.replay import Routing

_TOLERANCE = 1e-9
_EFFORT = 2_000_000  # table cells visited while finding the capacity; it is a lower bound at every stage
_SHUFFLED = 100_000  # choices dealt out, over all the shuffles of the baseline

Shares = dict[str, float]


def routing_budget(choices: Mapping[str, Counter[str]], offered: Collection[str]) -> Routing:
    """`choices` counts, for each task, the tools that its repeats chose. Every task weighs the same."""
    rows = [_shares(counts) for counts in choices.values()]
    variety = log2(len({*offered, *(tool for row in rows for tool in row)}))
    steered, noise = _steered_and_noise(rows)
    return Routing(
        S=variety,
        I=steered,
        N=noise,
        U=max(variety - steered - noise, 0),
        capacity=max(_capacity(rows), steered),
        baseline=_baseline(list(choices.values())),
        tasks=len(rows),
        fewest_repeats=min(counts.total() for counts in choices.values()),
        most_repeats=max(counts.total() for counts in choices.values()),
    )


def _shares(counts: Counter[str]) -> Shares:
    total = counts.total()
    return {tool: count / total for tool, count in counts.items()}


def _entropy(shares: Iterable[float]) -> float:
    return sum(share * log2(1 / share) for share in shares if share)


def _mixture(rows: list[Shares], weights: list[float]) -> Shares:
    mixed: Shares = {}
    for row, weight in zip(rows, weights, strict=True):
        for tool, share in row.items():
            mixed[tool] = mixed.get(tool, 0) + weight * share
    return mixed


def _steered_and_noise(rows: list[Shares]) -> tuple[float, float]:
    noise = fmean(_entropy(row.values()) for row in rows)
    return max(_entropy(_mixture(rows, [1 / len(rows)] * len(rows)).values()) - noise, 0), noise


def _capacity(rows: list[Shares]) -> float:
    """The most that tasks could steer, over all ways to weigh them (Blahut-Arimoto)."""
    rows = [dict(row) for row in dict.fromkeys(tuple(sorted(row.items())) for row in rows)]
    weights = [1 / len(rows)] * len(rows)
    for _ in range(_EFFORT // sum(map(len, rows)) + 1):
        mixed = _mixture(rows, weights)
        distances = [sum(share * log2(share / mixed[tool]) for tool, share in row.items()) for row in rows]
        scaled = [weight * 2**distance for weight, distance in zip(weights, distances, strict=True)]
        total = sum(scaled)
        if max(distances) - log2(total) < _TOLERANCE:
            break
        weights = [weight / total for weight in scaled]
    return log2(total)


def _baseline(choices: list[Counter[str]]) -> float:
    """What I comes to when the same choices are dealt to the tasks at random: the bias of a log of this size."""
    picks = [tool for counts in choices for tool in counts.elements()]
    chance = Random(0)
    results = []
    for _ in range(min(_SHUFFLED // len(picks) + 1, 100)):
        chance.shuffle(picks)
        dealt = iter(picks)
        rows = [_shares(Counter(next(dealt) for _ in range(counts.total()))) for counts in choices]
        results.append(_steered_and_noise(rows)[0])
    return fmean(results)
