"""A projection carried further: over the months ahead, over deeper loops, and up to the context window."""

from datetime import date, timedelta
from decimal import Decimal
from itertools import pairwise

from msgspec.structs import replace

from toolcost.cost.prices import find_price
from toolcost.cost.projection import DAYS_A_MONTH, Projection, project_workload
from toolcost.cost.workload import Workload
from toolcost.results.estimate import Month, rounded

USUAL_MONTHS = 12


def months_ahead(projection: Projection, months: int) -> list[Month]:
    """Months of 30 days from the day of the prices. Traffic grows between months; a price changes on its own day."""
    work, price = projection.work, projection.price
    if price is None or projection.cached is None:
        return []
    changes = price.listing.changes if price.listing else ()
    found: list[Month] = []
    for month in range(months):
        start = price.day + timedelta(DAYS_A_MONTH * month)
        end = start + timedelta(DAYS_A_MONTH)
        grown = _grown(work, (1 + (work.settings.growth or Decimal(0))) ** month)
        uncached = cached = as_written = Decimal(0)
        for first, after in pairwise([start, *(day for day in changes if start < day < end), end]):
            stretch = project_workload(_priced_on(grown, first), projection.written)
            runs = grown.runs * (after - first).days
            if not (stretch.uncached and stretch.cached and stretch.expected):
                return found  # the model has no price from this day on
            uncached += stretch.uncached.per_run * runs
            cached += stretch.cached.per_run * runs
            as_written += stretch.expected.per_run * runs
        found.append(
            Month(
                start=start,
                runs_per_day=rounded(grown.runs),
                uncached=rounded(uncached),
                cached=rounded(cached),
                as_written=rounded(as_written) if projection.written else None,
            )
        )
    return found


def at_depth(projection: Projection, steps: int) -> Projection:
    return project_workload(replace(projection.work, steps=steps), projection.written)


def context_window(work: Workload) -> int | None:
    listing = work.price.listing if work.price else None
    return (listing.context_window if listing else None) or work.model.context_window


def first_step_over(work: Workload, tokens: int) -> int | None:
    """The first step whose request has more input than this, if the run went on long enough."""
    if work.first_request > tokens:
        return 1
    return (tokens - work.first_request) // work.growth + 2 if work.growth else None


def _grown(work: Workload, factor: Decimal) -> Workload:
    """More runs, from more users who are each as busy as before."""
    users = work.settings.users_per_day
    return work.under(runs_per_day=work.runs * factor, users_per_day=users and round(users * factor))


def _priced_on(work: Workload, day: date) -> Workload:
    work = work.under(prices_on=day)
    return replace(work, price=find_price(replace(work.request, model=work.model_name), work.settings))
