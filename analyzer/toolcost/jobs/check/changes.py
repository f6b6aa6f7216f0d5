"""Each agent's size and cost, and how they differ from the base."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Literal, TypeVar

from toolcost.config import AgentSettings, Settings
from toolcost.cost.projection import project
from toolcost.cost.workload import on_alike
from toolcost.jobs.check.edits import Edits
from toolcost.jobs.check.issue import Issue, key_of, place_of
from toolcost.model.cause import Place
from toolcost.model.request import Request
from toolcost.providers.tokens import catalogue_tokens, system_tokens

T = TypeVar("T")


@dataclass(frozen=True)
class Measure:
    model: str | None
    tools: int
    complete: bool
    tool_tokens: int
    system_tokens: int
    per_run: Decimal | None
    per_month: Decimal | None


@dataclass(frozen=True)
class AgentChange:
    request: Request  # as it is now, unless it was removed
    settings: AgentSettings
    before: Measure | None
    after: Measure | None
    place: Place

    def rise(self, period: Literal["per_run", "per_month"]) -> Decimal | None:
        before, after = (getattr(size, period) if size else Decimal() for size in (self.before, self.after))
        return None if before is None or after is None else after - before


def measure(request: Request, settings: AgentSettings) -> Measure:
    money, alike = project(request, settings).expected, on_alike(request, settings)
    return Measure(
        model=request.model,
        tools=len(request.tools),
        complete=request.complete,
        tool_tokens=catalogue_tokens(alike),
        system_tokens=system_tokens(alike),
        per_run=money.per_run if money else None,
        per_month=money.per_month if money else None,
    )


def pair_up(now: Sequence[T], then: Sequence[T], *keys: Callable[[T, bool], Hashable]) -> dict[int, int]:
    """From an index in `now` to one in `then`, by each `key(item, is_now)` in turn. A key of None pairs nothing."""
    pairs: dict[int, int] = {}
    for key in keys:
        taken = set(pairs.values())
        free: dict[Hashable, list[int]] = {}
        for index in reversed(range(len(then))):
            if index not in taken:
                free.setdefault(key(then[index], False), []).append(index)
        free.pop(None, None)
        for index, item in enumerate(now):
            if index not in pairs and (candidates := free.get(key(item, True))):
                pairs[index] = candidates.pop()
    return pairs


def pair_requests(now: Sequence[Request], then: Sequence[Request], edits: Edits) -> dict[int, int]:
    """Follow an agent through a renamed file, a move to another file, or a new name."""

    def path(request: Request, is_now: bool) -> str:
        return edits.former_path(place_of(request).path) if is_now else place_of(request).path

    def content(request: Request) -> Hashable:
        return tuple(tool.name for tool in request.tools), tuple(block.text for block in request.system)

    return pair_up(
        now,
        then,
        lambda request, is_now: (path(request, is_now), request.name, content(request)),
        lambda request, is_now: (path(request, is_now), request.name),
        lambda request, is_now: (request.name, content(request)),
        lambda request, is_now: (path(request, is_now), content(request)),
        lambda request, is_now: request.name,
        lambda request, is_now: (path(request, is_now), request.library),
    )


def unchanged(requests: Iterable[Request], settings: Settings) -> list[AgentChange]:
    """The agents with no base to compare them with."""
    return [
        AgentChange(request, own, None, measure(request, own), place_of(request))
        for request in requests
        for own in [settings.for_agent(*key_of(request))]
    ]


def changes(
    now: Sequence[Request], then: Sequence[Request], settings: Settings, edits: Edits, new_issues: Sequence[Issue]
) -> list[AgentChange]:
    pairs = pair_requests(now, then, edits)
    found = []
    for index, request in enumerate(now):
        own = settings.for_agent(*key_of(request))
        former = then[pairs[index]] if index in pairs else None
        place = edits.first_changed(_suspects(request, former, new_issues))
        if place is None and former and (texts := (_text(former), _text(request)))[0] != texts[1]:
            place = edits.line_that_adds(*texts)
        place = place or place_of(request)
        found.append(AgentChange(request, own, measure(former, own) if former else None, measure(request, own), place))
    for index in sorted(set(range(len(then))) - set(pairs.values())):
        own = settings.for_agent(*key_of(then[index]))
        found.append(AgentChange(then[index], own, measure(then[index], own), None, place_of(then[index])))
    return found


def _text(request: Request) -> str:
    """All that the source spells out of a request."""
    tools = [f"{tool.name} {tool.description} {tool.parameters}" for tool in request.tools]
    return "\n".join([request.model or "", *tools, *(block.text for block in (*request.system, *request.messages))])


def _suspects(request: Request, former: Request | None, new_issues: Sequence[Issue]) -> list[Place]:
    """The places that may explain a change of cost, the likeliest first."""
    if former is None:
        return []
    dearest_first = sorted(new_issues, key=lambda issue: issue.weight, reverse=True)
    faults = [issue for issue in dearest_first if key_of(request) in issue.agents and issue.fault.varies]
    old_tools = {tool.name: (tool.description, tool.parameters) for tool in former.tools}
    old_texts = {block.text for block in former.system}
    places = [
        *(place for issue in faults for place in issue.way),
        *(tool.place for tool in request.tools if old_tools.get(tool.name) != (tool.description, tool.parameters)),
        *(block.place for block in request.system if block.text not in old_texts),
        *(place for issue in dearest_first if key_of(request) in issue.agents for place in issue.way),
        request.place,
    ]
    return [place for place in places if place]
