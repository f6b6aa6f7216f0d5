"""Holds projected costs to `monthly-budget` and `max-monthly-increase`."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from decimal import Decimal

from toolcost.config import Settings
from toolcost.cost.waste import WastePrice
from toolcost.jobs.check.changes import AgentChange
from toolcost.jobs.check.faults import is_on
from toolcost.jobs.check.issue import UNPRICED, Issue, key_of, place_of
from toolcost.model.cause import Hop, Place
from toolcost.model.fault import Fault, Severity
from toolcost.results.wording import dollars
from toolcost_rules.over_budget import RULE

BUDGET, INCREASE = "monthly-budget", "max-monthly-increase"


def has_budgets(settings: Settings) -> bool:
    return any(table.monthly_budget is not None for table in (settings, *settings.agents.values()))


def budget_issues(agents: Sequence[AgentChange], settings: Settings, *, compared: bool) -> Iterator[Issue]:
    for key in (BUDGET, INCREASE) if compared else (BUDGET,):
        for set_at, group in _groups(agents, settings, key):
            for agent in group:
                if key == BUDGET and agent.after and agent.after.per_month is None:
                    yield _unknown(agent, key, set_at)
                if key == INCREASE and agent.after and agent.after != agent.before and agent.rise("per_month") is None:
                    yield _unknown(agent, key, set_at)
            yield from _against_budget(group, set_at, compared) if key == BUDGET else _against_increase(group, set_at)


def _groups(agents: Sequence[AgentChange], settings: Settings, key: str) -> list[tuple[Place, list[AgentChange]]]:
    """Where each budget is set, and the agents that share it. Only the top level's is shared."""
    field = key.replace("-", "_")
    groups: dict[tuple[Place, int | None], list[AgentChange]] = defaultdict(list)
    for index, agent in enumerate(agents):
        if getattr(agent.settings, field) is not None and is_on(RULE, agent.settings):
            name, path = key_of(agent.request)
            own = any(field in settings.agents[table].given() for table in settings.tables_for(name, path))
            groups[settings.place_for_agent(name, path, field), index if own else None].append(agent)
    return [(set_at, group) for (set_at, _), group in groups.items()]


def _against_budget(group: list[AgentChange], set_at: Place, compared: bool) -> Iterator[Issue]:
    budget = group[0].settings.monthly_budget or Decimal()
    costs = [(agent.after.per_month, agent) for agent in group if agent.after and agent.after.per_month is not None]
    total = sum((cost for cost, _ in costs), Decimal())
    if total > budget and (not compared or _rise(group) > 0):
        chief = _steepest(group) if compared else max(costs, key=lambda pair: pair[0])[1]
        message = (
            f"The projected cost of {_who(group)} is {dollars(total)} a month, over the budget of {dollars(budget)}."
        )
        yield _passed(chief, BUDGET, set_at, message, total - budget)
    elif total <= budget:
        for _, agent in costs:
            if not agent.request.complete and agent.after != agent.before:
                message = f"{agent.request.name} meets its {BUDGET} only as far as its tools are known."
                remedy = "List the tools that arrive at run time under `tool-files` in the settings."
                yield _issue(agent, BUDGET, set_at, Severity.NOTE, message, remedy)


def _against_increase(group: list[AgentChange], set_at: Place) -> Iterator[Issue]:
    limit, rise = group[0].settings.max_monthly_increase, _rise(group)
    assert limit
    before = sum((agent.before.per_month or Decimal() for agent in group if agent.before), Decimal())
    if rise > (limit.amount * before if limit.relative else limit.amount):
        share = f" ({rise / before:.1%})" if limit.relative and before else ""
        allowed = f"{(limit.amount * 100).normalize():f}%" if limit.relative else dollars(limit.amount)
        message = f"This change adds {dollars(rise)} a month{share} to {_who(group)}, over the limit of {allowed}."
        yield _passed(_steepest(group), INCREASE, set_at, message, rise)


def _rise(group: list[AgentChange]) -> Decimal:
    return sum((agent.rise("per_month") or Decimal() for agent in group), Decimal())


def _steepest(group: list[AgentChange]) -> AgentChange:
    return max(group, key=lambda agent: agent.rise("per_month") or Decimal())


def _who(group: list[AgentChange]) -> str:
    return group[0].request.name if len(group) == 1 else f"{len(group)} agents together"


def _passed(agent: AgentChange, key: str, set_at: Place, message: str, per_month: Decimal) -> Issue:
    remedy = f"Mend what loses the cache, trim what `toolcost tools` suggests, or raise `{key}`."
    price = WastePrice(per_month=per_month)
    return _issue(agent, key, set_at, Severity.ERROR, message, remedy, price)


def _unknown(agent: AgentChange, key: str, set_at: Place) -> Issue:
    sizes = [agent.after, agent.before] if key == INCREASE else [agent.after]
    unpriced = next((size for size in sizes if size and size.per_run is None), None)
    if unpriced is None:
        lacking, remedy = "its traffic is unknown", "Set `runs-per-day` for it in the settings."
    elif unpriced.model:
        lacking = f"the price of {unpriced.model} is unknown"
        remedy = "Give the model's rates in a `prices` table in the settings."
    else:
        lacking, remedy = "its model, and so its price, is unknown", "Set `model` for it in the settings."
    message = f"The {key} of {agent.request.name} cannot be evaluated: {lacking}."
    return _issue(agent, key, set_at, Severity.WARNING, message, remedy)


def _issue(
    agent: AgentChange,
    key: str,
    set_at: Place,
    severity: Severity,
    message: str,
    remedy: str,
    price: WastePrice = UNPRICED,
) -> Issue:
    request = agent.request
    trace = Hop(place_of(request), f"the request of {request.name}"), Hop(set_at, f"{key} is set here")
    subject = f"{key} {request.name} {severity}"
    fault = Fault(severity=severity, message=message, help=remedy, place=agent.place, trace=trace, subject=subject)
    return Issue(RULE.name, fault, price, (key_of(request),))
