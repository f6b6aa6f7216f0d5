"""Which tool the model chose, on the lines that carry `task` or `expected_tool`: its accuracy and routing budget."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping
from math import log2
from random import Random
from statistics import fmean

from toolcost.results.replay import Accuracy, Confusion, Routing
from toolcost.traffic.record import LogEntry
from toolcost.traffic.reply import called_tools
from toolcost.traffic.threads import Step

NO_CALL = "(no call)"

_TOLERANCE = 1e-9
_MOST_CELLS_VISITED = 2_000_000  # while finding the capacity, which is a lower bound at every stage
_MOST_SHUFFLED_CHOICES = 100_000  # over all the shuffles of the baseline

Shares = dict[str, float]


class Choices:
    def __init__(self) -> None:
        self._by_task: defaultdict[str, Counter[str]] = defaultdict(Counter)
        self._offered: set[str] = set()
        self._outcomes: Counter[tuple[str, str]] = Counter()  # expected, chosen
        self.unanswered = 0

    def add(self, record: LogEntry, step: Step) -> None:
        """A later step that only repeats its conversation's labels is no new choice."""
        before = step.previous.labels if step.continues and step.previous else (None, None)
        if step.sent.labels in (before, (None, None)):
            return
        if record.reply.blocks is None:
            self.unanswered += 1
            return
        chosen = next(iter(called_tools(record.reply.blocks)), NO_CALL)
        if record.task and record.task != before[0]:
            self._by_task[record.task][chosen] += 1
            self._offered.update(tool.name for tool in record.request.tools)
        if record.expected_tool:
            self._outcomes[record.expected_tool, chosen] += 1

    def routing(self) -> Routing | None:
        return routing_budget(self._by_task, self._offered) if self._by_task else None

    def accuracy(self) -> Accuracy | None:
        confused = [
            Confusion(expected=expected, chosen=chosen, count=count)
            for (expected, chosen), count in self._outcomes.most_common()
            if expected != chosen
        ]
        total = self._outcomes.total()
        right = total - sum(pair.count for pair in confused)
        return Accuracy(right=right, requests=total, confused=tuple(confused)) if total else None


def routing_budget(choices: Mapping[str, Counter[str]], offered: Collection[str]) -> Routing:
    """`choices` counts, for each task, the tools that its repeats chose. Every task weighs the same.

    The budget is S = I + N + U, in bits.
    """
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
    for _ in range(_MOST_CELLS_VISITED // sum(map(len, rows)) + 1):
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
    for _ in range(min(_MOST_SHUFFLED_CHOICES // len(picks) + 1, 100)):
        chance.shuffle(picks)
        dealt = iter(picks)
        rows = [_shares(Counter(next(dealt) for _ in range(counts.total()))) for counts in choices]
        results.append(_steered_and_noise(rows)[0])
    return fmean(results)
