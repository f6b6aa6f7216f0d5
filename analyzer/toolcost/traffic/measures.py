"""What a log shows of one agent: its runs, sizes, traffic and tool use."""

from collections import Counter, OrderedDict
from dataclasses import dataclass, field
from decimal import Decimal
from math import inf

from toolcost.cost.simulation import Usage
from toolcost.providers.layout import Segment
from toolcost.providers.models import profile
from toolcost.results.replay import Agent, ToolUse
from toolcost.traffic.bill import Bill
from toolcost.traffic.record import LogEntry
from toolcost.traffic.reply import called_tools
from toolcost.traffic.threads import Step

_DAY = 86_400
_SHORTEST_SPAN = 600  # seconds; a shorter log says nothing of traffic
_OPEN_RUNS = 10_000


@dataclass
class Mean:
    total: int = 0
    count: int = 0

    def add(self, value: int) -> None:
        self.total += value
        self.count += 1


@dataclass
class Measures:
    requests: int = 0
    runs: int = 0
    replies_seen: int = 0
    models: Counter[str] = field(default_factory=Counter)
    sizes: dict[str, Mean] = field(
        default_factory=lambda: {key: Mean() for key in ("system", "user", "output", "result")}
    )
    hits: Mean = field(default_factory=Mean)
    first_start: float = inf
    last_start: float = -inf
    hours: set[int] = field(default_factory=set)
    recent_runs: OrderedDict[str, None] = field(default_factory=OrderedDict)
    calls: Counter[str] = field(default_factory=Counter)
    tool_tokens: Counter[str] = field(default_factory=Counter)
    tool_dollars: dict[str, Decimal] = field(default_factory=dict)

    def add(self, record: LogEntry, step: Step, segments: list[Segment], predicted: Usage, bill: Bill | None) -> None:
        self.requests += 1
        self.models.update(filter(None, [record.model]))
        self.sizes["system"].add(sum(segment.tokens for segment in segments if segment.section == "system"))
        if self._starts_run(record, step):
            self._add_run(record, step)
        self._add_turn(record, step)
        billed = record.reply.billed
        if billed and predicted.cache_read_tokens and not profile(record.request).max_breakpoints:
            self.hits.add(billed.cache_read_tokens > 0)
        self._add_tools(segments, bill)

    def result(self, name: str, *, unnamed: bool) -> Agent:
        tools = [
            ToolUse(
                name=tool,
                calls=self.calls[tool],
                tokens=self.tool_tokens[tool],
                dollars=float(self.tool_dollars[tool]) if tool in self.tool_dollars else None,
            )
            for tool in {*self.tool_tokens, *self.calls}
        ]
        return Agent(
            name=name,
            unnamed=unnamed,
            models=tuple(model for model, _ in self.models.most_common()),
            requests=self.requests,
            runs=self.runs,
            settings=self._settings(),
            tools=tuple(sorted(tools, key=lambda tool: (-tool.calls, -tool.tokens, tool.name))),
            replies_seen=self.replies_seen,
        )

    def _starts_run(self, record: LogEntry, step: Step) -> bool:
        if record.run is None:
            return not step.continues or not self.runs  # an agent may first appear when it is handed a conversation
        is_new = record.run not in self.recent_runs
        self.recent_runs[record.run] = None
        self.recent_runs.move_to_end(record.run)
        if len(self.recent_runs) > _OPEN_RUNS:
            self.recent_runs.popitem(last=False)
        return is_new

    def _add_run(self, record: LogEntry, step: Step) -> None:
        self.runs += 1
        self.sizes["user"].add(sum(part.tokens for part in step.sent.messages))
        if record.at is not None:
            self.first_start, self.last_start = min(self.first_start, record.at), max(self.last_start, record.at)
            self.hours.add(int(record.at % _DAY // 3600))

    def _add_turn(self, record: LogEntry, step: Step) -> None:
        """The model's turn is read from the response, or failing that, from the step that sends it back."""
        reply, sent = record.reply, step.sent
        if reply.blocks is not None:
            self.replies_seen += 1
            self.calls.update(called_tools(reply.blocks))
        if reply.output_tokens is not None:
            self.sizes["output"].add(reply.output_tokens)
        if not (step.continues and step.previous):
            return
        turn = sent.messages[sent.newest_turn :]
        self.sizes["result"].add(sum(part.tokens for part in turn if part.label != "assistant"))
        if reply.output_tokens is None:
            self.sizes["output"].add(sum(part.tokens for part in turn if part.label == "assistant"))
        if not step.previous.answered:
            self.replies_seen += 1
            self.calls.update(called_tools(record.request.messages[sent.newest_turn :]))

    def _add_tools(self, segments: list[Segment], bill: Bill | None) -> None:
        start = 0
        for segment in segments:
            if (tool := segment.tool) and not tool.hosted:
                self.tool_tokens[tool.name] += segment.tokens
                if bill:
                    paid = bill.between(start, start + segment.tokens)
                    self.tool_dollars[tool.name] = self.tool_dollars.get(tool.name, 0) + paid
            start += segment.tokens

    def _settings(self) -> dict[str, int | float | str]:
        settings: dict[str, int | float | str] = {"model": self.models.most_common(1)[0][0]} if self.models else {}
        settings["steps"] = round(self.requests / self.runs)
        settings |= {f"{key}-tokens": round(mean.total / mean.count) for key, mean in self.sizes.items() if mean.count}
        if (span := self.last_start - self.first_start) >= _SHORTEST_SPAN:
            days = span / _DAY * self.runs / (self.runs - 1)
            if span >= _DAY:  # in active hours, since a log of working days lacks its last night
                hours = range(int(self.first_start // 3600), int(self.last_start // 3600) + 1)
                days = sum(hour % 24 in self.hours for hour in hours) / len(self.hours)
            settings["runs-per-day"] = round(rate, 2) if (rate := self.runs / days) < 10 else round(rate)
            if span >= _DAY:
                settings["active-hours"] = len(self.hours)
        if self.hits.count:
            settings["hit-rate"] = round(self.hits.total / self.hits.count, 2)
        return settings
