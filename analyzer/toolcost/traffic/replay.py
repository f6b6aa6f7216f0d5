"""Replays a log through the cache model, one request at a time and in bounded memory."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from decimal import Decimal
from typing import Protocol

from msgspec.structs import replace

from toolcost.config import AgentSettings
from toolcost.cost.prices import table_notes
from toolcost.cost.simulation import PromptCache, Usage
from toolcost.cost.workload import on_alike
from toolcost.providers.layout import Segment, layout
from toolcost.providers.models import profile
from toolcost.results import replay as results
from toolcost.results.wording import counted, dollars
from toolcost.traffic.bill import Bills
from toolcost.traffic.choices import Choices
from toolcost.traffic.measures import Measures
from toolcost.traffic.misses import Miss, cached_extent, find_miss
from toolcost.traffic.record import LogEntry
from toolcost.traffic.stored_history import StoredHistory
from toolcost.traffic.threads import MOST_AGENTS, Prefix, Threads

_MOST_DAMAGED_LINES = 1000
OTHER_AGENTS = "other-agents"


class Code(Protocol):
    """The source of the agents in the log."""

    def name_of(self, prefix: Prefix) -> str | None: ...

    def source_of(self, prefix: Prefix, miss: Miss) -> results.Source | None: ...


@dataclass
class MissGroup:
    """One agent's misses of one cause."""

    first: Miss
    log: str
    line: int
    source: results.Source | None
    requests: int = 0
    tokens: int = 0
    dollars: Decimal | None = None


class Replay:
    def __init__(self, settings: AgentSettings, code: Code | None = None) -> None:
        self._settings, self._code = settings, code
        self._names: dict[int, str] = {}
        self._unnamed: list[str] = []  # the names made up for agents that no code was matched with
        self._cache, self._threads, self._history = PromptCache(), Threads(), StoredHistory()
        self._bills, self._choices = Bills(settings), Choices()
        self._agents: defaultdict[str, Measures] = defaultdict(Measures)
        self._totals: defaultdict[str, Counter[str]] = defaultdict(Counter)
        self._dollars: Decimal | None = None
        self._storage = Decimal(0)
        self._damaged: list[results.Damage] = []
        self._counts: Counter[str] = Counter()
        self._cautions: Counter[str] = Counter()
        self._groups: dict[tuple[str, str], MissGroup] = {}

    def skip(self, damage: results.Damage) -> None:
        self._counts["damaged"] += 1
        if len(self._damaged) < _MOST_DAMAGED_LINES:
            self._damaged.append(damage)

    def add(self, record: LogEntry) -> results.RequestRow:
        record = self._completed(record)
        request, billed = record.request, record.reply.billed
        model, segments = profile(request), layout(request)
        predicted = (
            self._create_cache(record) if record.creates_cache else self._cache.send(request, record.at, segments)
        )
        bill = self._bills.of(record, predicted)
        self._add_totals(predicted, billed)
        self._add_cautions(record, segments, priced=bill is not None)
        if bill:
            self._dollars = (self._dollars or 0) + bill.between(0, bill.usage.input_tokens)

        agent, shown = "", None
        if not record.creates_cache:
            step = self._threads.follow(record, segments, cached_extent(segments, model))
            agent = self._name(step.sent.prefix)
            self._agents[agent].add(record, step, segments, predicted, bill)
            self._choices.add(record, step)
            if "cachedContent" not in request.settings and (miss := find_miss(step, model, predicted, billed)):
                shown = self._add_miss(record, step.sent.prefix, miss, bill.lost(miss.tokens) if bill else None)
        return results.RequestRow(
            log=record.log,
            line=record.line,
            agent=agent,
            model=record.model,
            predicted=results.Tokens(**_tokens(predicted)),
            billed=results.Tokens(**_tokens(billed)) if billed else None,
            miss=shown,
        )

    def summary(self) -> results.Summary:
        totals = {name: results.Tokens(**counts) for name, counts in self._totals.items()}
        causes = [
            results.Cause(
                **dict(_miss_result(replace(group.first, tokens=group.tokens), group.dollars)),
                agent=agent,
                requests=group.requests,
                log=group.log,
                line=group.line,
                source=group.source,
            )
            for (agent, _), group in self._groups.items()
        ]
        unnamed = {OTHER_AGENTS, *self._unnamed}
        return results.Summary(
            totals=results.Totals(
                requests=self._counts["requests"],
                predicted=totals["predicted"],
                billed_requests=self._counts["billed"],
                billed=totals.get("billed"),
                predicted_where_billed=totals.get("predicted where billed"),
                input_dollars=None if self._dollars is None else float(self._dollars),
                misses=sum(cause.requests for cause in causes),
                damaged_lines=self._counts["damaged"],
            ),
            causes=tuple(sorted(causes, key=lambda cause: (-(cause.dollars or 0), -cause.tokens))),
            agents=tuple(each.result(name, unnamed=name in unnamed) for name, each in self._agents.items()),
            routing=self._choices.routing(),
            accuracy=self._choices.accuracy(),
            damaged=tuple(self._damaged),
            notes=tuple(self._notes()),
        )

    def _name(self, prefix: Prefix) -> str:
        if prefix.agent >= MOST_AGENTS:
            return OTHER_AGENTS
        if prefix.agent not in self._names:
            name = self._code.name_of(prefix) if self._code else None
            self._names[prefix.agent] = name or f"agent-{prefix.agent + 1}"
            if not name:
                self._unnamed.append(self._names[prefix.agent])
        return self._names[prefix.agent]

    def _completed(self, record: LogEntry) -> LogEntry:
        """With the model from the settings, if it names none, and the turns that the provider keeps."""
        request = self._history.restore(record)
        if request is None:
            self._cautions["Earlier turns are stored by the provider and missing from the log, so not counted"] += 1
        request = request or record.request
        model = record.model or self._settings.model
        return replace(record, model=model, request=on_alike(replace(request, model=model), self._settings))

    def _create_cache(self, record: LogEntry) -> Usage:
        before = self._cache.stored_token_hours
        usage = self._cache.create(record.request, record.reply.id)
        if price := self._bills.price(record):
            self._storage += (
                Decimal(self._cache.stored_token_hours - before) * price.storage * price.share_paid / 1_000_000
            )
        return usage

    def _add_totals(self, predicted: Usage, billed: Usage | None) -> None:
        self._counts["requests"] += 1
        self._totals["predicted"].update(_tokens(predicted))
        if billed:
            self._counts["billed"] += 1
            self._totals["billed"].update(_tokens(billed))
            self._totals["predicted where billed"].update(_tokens(predicted))

    def _add_cautions(self, record: LogEntry, segments: list[Segment], *, priced: bool) -> None:
        request, at = record.request, record.at
        model, name = profile(request), record.model or "an unnamed model"
        marked = sum(segment.breakpoint is not None and not segment.implicit for segment in segments)
        cautions = {
            f"Price unknown for {name}; give it under `prices` in the settings": not priced,
            f"Token counts for {name} are rough estimates": model.rough,
            "Provider-defined tools are not counted": any(tool.hosted for tool in request.tools),
            "Each image or document is counted as 1,000 tokens": any(
                block.kind == "media" for block in request.messages
            ),
            "More breakpoints than the provider accepts": 0 < model.max_breakpoints < marked,
            "No time is given in `at`, so nothing expires": at is None,
        }
        self._cautions.update(text for text, applies in cautions.items() if applies)

    def _add_miss(self, record: LogEntry, prefix: Prefix, miss: Miss, lost: Decimal | None) -> results.Miss:
        key = self._name(prefix), miss.cause
        if key not in self._groups:
            source = self._code.source_of(prefix, miss) if self._code else None
            self._groups[key] = MissGroup(miss, record.log, record.line, source)
        group = self._groups[key]
        group.requests += 1
        group.tokens += miss.tokens
        if lost is not None:
            group.dollars = (group.dollars or 0) + lost
        return _miss_result(miss, lost)

    def _notes(self) -> list[str]:
        notes = [f"{text} ({counted(count, 'request')})." for text, count in self._cautions.items()]
        if self._bills.last_listed:
            notes += table_notes(self._bills.last_listed)
        if unanswered := self._choices.unanswered:
            notes.append(
                f"`task` and `expected_tool` count only beside a `response` ({counted(unanswered, 'request')} without)."
            )
        if self._code and (unmatched := ", ".join(self._unnamed)):
            notes.append(f"--source: no code was found for {unmatched}. `toolcost check` lists what it sees.")
        if self._storage:
            notes.append(f"Storing the explicit caches for their whole lifetime adds {dollars(self._storage)}.")
        return notes


def _tokens(usage: Usage) -> dict[str, int]:
    return {name: getattr(usage, name) for name in ("input_tokens", "cache_read_tokens", "cache_write_tokens")}


def _miss_result(miss: Miss, lost: Decimal | None) -> results.Miss:
    return results.Miss(
        cause=miss.cause.value,
        where=miss.where,
        tokens=miss.tokens,
        dollars=None if lost is None else float(lost),
        before=miss.before,
        after=miss.after,
    )
