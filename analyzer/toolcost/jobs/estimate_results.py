"""Projections as the results of `estimate`."""

from collections.abc import Iterator, Sequence
from decimal import Decimal
from math import fsum
from pathlib import Path

from toolcost.config import Settings
from toolcost.cost.advice import advice, expected_spend
from toolcost.cost.assumptions import hosted_names, omissions
from toolcost.cost.outlook import USUAL_MONTHS, context_window, first_step_over, months_ahead
from toolcost.cost.plans import hit_rate, stable_plan
from toolcost.cost.projection import Money, Projection
from toolcost.cost.spend import warm_chance
from toolcost.cost.workload import Workload
from toolcost.model.request import Request
from toolcost.results.estimate import Context, Estimate, Figure, Month, Tokens, Total, rounded
from toolcost.results.place import Location
from toolcost.results.wording import worded


def describe(projection: Projection, source: Request | None, root: Path) -> Estimate:
    """`source` is the request as the code has it, or None for plain numbers."""
    work, settings = projection.work, projection.work.settings
    months = settings.months or (0 if settings.growth is None else USUAL_MONTHS)
    context = _context(work)
    return Estimate(
        agent=source.code.name if source else None,
        location=Location.of(source.code.place, root) if source and source.code.place else None,
        model=work.model_name,
        steps=work.steps,
        runs_per_day=_count(settings.runs_per_day),
        tokens=Tokens(
            tools=work.tools,
            system=work.system,
            tools_per_run=work.tools * work.steps,
            input_per_run=work.first_request * work.steps + work.growth * work.steps * (work.steps - 1) // 2,
            output_per_run=(settings.output_tokens or 0) * work.steps,
        ),
        uncached=_figure(projection.uncached),
        cached_cold=_figure(projection.cached_cold),
        cached=_figure(projection.cached),
        as_written=_figure(projection.as_written),
        months=() if settings.runs_per_day is None else tuple(months_ahead(projection, months)),
        warm_start=_warm_start(work) if projection.cached else None,
        context=context,
        spend={part: rounded(cost) for part, cost in expected_spend(projection).items()},
        uncounted=tuple(hosted_names(work.request)),
        warnings=(*map(worded, omissions(work)), *_warnings(work, context, months)),
        advice=tuple(advice(projection)),
        assumptions=(*map(worded, projection.assumptions), *_further_assumptions(projection, source, months)),
    )


def total(point: Settings, estimates: Sequence[Estimate]) -> Total:
    priced = [estimate for estimate in estimates if estimate.cached]
    any_written = any(estimate.as_written for estimate in priced)
    return Total(
        model=point.model,
        steps=point.steps,
        runs_per_day=_count(point.runs_per_day),
        uncached=_sum([estimate.uncached for estimate in priced]),
        cached_cold=_sum([estimate.cached_cold for estimate in priced]),
        cached=_sum([estimate.cached for estimate in priced]),
        as_written=_sum([estimate.as_written or estimate.cached for estimate in priced]) if any_written else None,
        months=sum_of_months([estimate.months for estimate in priced if estimate.runs_per_day is not None]),
        agents=len(priced),
        unpriced=tuple(estimate.agent or "" for estimate in estimates if not estimate.cached),
        without_traffic=tuple(estimate.agent or "" for estimate in priced if estimate.runs_per_day is None),
    )


def sum_of_months(agents: Sequence[Sequence[Month]]) -> tuple[Month, ...]:
    """As many months as every agent has."""
    return tuple(
        Month(
            start=months[0].start,
            runs_per_day=rounded(fsum(each.runs_per_day for each in months)),
            uncached=rounded(fsum(each.uncached for each in months)),
            cached=rounded(fsum(each.cached for each in months)),
            as_written=None
            if all(each.as_written is None for each in months)
            else rounded(fsum(each.cached if each.as_written is None else each.as_written for each in months)),
        )
        for months in zip(*agents, strict=False)
    )


def _context(work: Workload) -> Context | None:
    if (window := context_window(work)) is None:
        return None
    return Context(window=window, tools_share=round(work.tools / window, 6), full_at_step=first_step_over(work, window))


def _warm_start(work: Workload) -> float:
    entries = [entry for entry in stable_plan(work).entries if entry.tokens >= work.model.minimum]
    return round(float(warm_chance(work, entries[0]) * hit_rate(work)), 6) if entries else 0


def _warnings(work: Workload, context: Context | None, months: int) -> Iterator[str]:
    if context and context.full_at_step and context.full_at_step <= work.steps:
        yield (
            f"The context window of {context.window:,} tokens is full at step {context.full_at_step:,}. "
            "The provider would refuse that request and the later ones, which are priced all the same."
        )
    if months and work.settings.runs_per_day is None:
        yield "The months ahead need the traffic. Give --runs-per-day."


def _further_assumptions(projection: Projection, source: Request | None, months: int) -> Iterator[str]:
    work, price = projection.work, projection.price
    if source and source.model and source.model != work.model_name and projection.as_written:
        yield f"As written: the code calls {source.model}, and is taken to call this model with no other change."
    if source and source.code.model_override and source.model == work.model_name:
        yield f"The model is the code's default, which {source.code.model_override} overrides (--model)."
    if price and months and work.settings.runs_per_day is not None:
        growth = work.settings.growth
        yield f"Traffic grows by {float(growth * 100):g}% a month." if growth else "Traffic does not grow (--growth)."
    if price and price.listing and price.listing.changes and price.own.input_price is None:
        yield f"The list price changes on {price.listing.changes[0]}, which only the months ahead allow for (--months)."


def _sum(figures: Sequence[Figure | None]) -> Figure | None:
    def add(amounts: list[float | None]) -> float | None:
        known = [amount for amount in amounts if amount is not None]
        return rounded(fsum(known)) if known else None

    if not (known := [figure for figure in figures if figure]):
        return None
    return Figure(
        per_run=rounded(fsum(figure.per_run for figure in known)),
        per_day=add([figure.per_day for figure in known]),
        per_month=add([figure.per_month for figure in known]),
    )


def _figure(money: Money | None) -> Figure | None:
    if money is None:
        return None
    per_day, per_month = (None if amount is None else rounded(amount) for amount in (money.per_day, money.per_month))
    return Figure(per_run=rounded(money.per_run), per_day=per_day, per_month=per_month)


def _count(amount: Decimal | None) -> int | float | None:
    return None if amount is None else int(amount) if amount == int(amount) else float(amount)
