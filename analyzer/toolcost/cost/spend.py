"""What a run is expected to cost under a plan, in closed form: no work grows with the traffic or the steps."""

from collections import defaultdict
from collections.abc import Iterator
from decimal import Decimal
from itertools import pairwise
from math import ceil

from toolcost.cost.plans import CacheEntry, Plan, hit_rate
from toolcost.cost.prices import Price
from toolcost.cost.workload import USUAL_WORKERS, Part, Workload
from toolcost.model.cause import NEVER_SHARED, Varies
from toolcost.providers.models import Lifetime

MILLION = Decimal(1_000_000)
NEVER, ALWAYS = Decimal(0), Decimal(1)

Spend = dict[Part, Decimal]


def run_cost(work: Workload, plan: Plan, price: Price, *, cold: bool = False) -> Decimal:
    return sum(run_spend(work, plan, price, cold=cold).values(), Decimal(0))


def run_spend(work: Workload, plan: Plan, price: Price, *, cold: bool = False) -> Spend:
    """Dollars by part. Between two turning points a step's cost is linear, so each stretch is an arithmetic series."""
    spend: Spend = defaultdict(Decimal)
    for first, after in pairwise(_turning_points(work, plan, price)):
        for step in (first, after - 1):
            for part, cost in step_spend(work, plan, price, step, cold=cold):
                spend[part] += cost * (after - first) / 2
    if plan.explicit:
        spend["storage"] = _upkeep(work, plan.entries[0], price) / (work.runs or 1)
    return {part: cost * price.share_paid / MILLION for part, cost in spend.items()}


def step_spend(work: Workload, plan: Plan, price: Price, step: int, *, cold: bool) -> Iterator[tuple[Part, Decimal]]:
    """Millionths of a dollar, before the discount."""
    sent = work.first_request + (step - 1) * work.growth
    tier = price.tier(sent)
    bands: list[tuple[int, Decimal]] = []  # where each ends, and what a token in it costs
    found = NEVER
    for end, lifetime, chance in sorted(_entries(work, plan, step, cold), key=lambda entry: entry[0])[::-1]:
        found = max(found, chance)  # a longer entry that is found covers the shorter ones
        written = price.write(tier, lifetime, work.model.lifetimes[0])
        bands.insert(0, (end, found * tier.read + (1 - found) * written))
    bands.append((sent, tier.input))

    def cost_up_to(position: int) -> Decimal:
        starts = [0, *(end for end, _ in bands)]
        sizes = [max(min(end, position) - start, 0) for start, end in pairwise(starts)]
        return sum((size * rate for size, (_, rate) in zip(sizes, bands, strict=True)), Decimal(0))

    parts: list[tuple[Part, int]] = [("system", work.late_system - plan.late_system), *work.parts()]
    parts += [("conversation", sent - sum(work.sizes) - work.late_system), ("system", plan.late_system)]
    start = 0
    for part, size in parts:
        yield part, cost_up_to(start + size) - cost_up_to(start)
        start += size
    yield "output", (work.settings.output_tokens or 0) * (tier.output or Decimal(0))


def warm_chance(work: Workload, entry: CacheEntry) -> Decimal:
    """The chance that an earlier run has left this entry alive, when runs arrive at random."""
    settings = work.settings
    if entry.varies & NEVER_SHARED or (Varies.USER in entry.varies and not settings.users_per_day):
        return NEVER
    runs = work.runs
    if Varies.USER in entry.varies:
        runs /= settings.users_per_day or 1
    if entry.varies & {Varies.PROCESS, Varies.HOST}:
        runs /= settings.workers or USUAL_WORKERS
    arrivals = runs * entry.lifetime.seconds / work.active_seconds  # expected within one lifetime
    none_arrive = (-arrivals).exp() if arrivals < 60 else NEVER
    warm = 1 - none_arrive if entry.lifetime.renewed else arrivals / (1 + arrivals)
    if Varies.DAY in entry.varies and runs:
        # Less the runs whose predecessor was near enough, but came before midnight.
        warm = max(warm - (1 - none_arrive * (1 + arrivals)) / runs, NEVER)
    return warm


def _entries(work: Workload, plan: Plan, step: int, cold: bool) -> Iterator[tuple[int, Lifetime, Decimal]]:
    """Each entry that this step reads or writes: its end, its lifetime, and the chance that it is read."""
    model = work.model
    if plan.explicit:
        yield plan.entries[0].tokens, plan.entries[0].lifetime, ALWAYS
        return

    def chance(entry: CacheEntry) -> Decimal:
        if step == 1:
            return NEVER if cold else warm_chance(work, entry) * hit_rate(work)
        lost = Varies.STEP in entry.varies or (entry.switches and step == _switching_step(work))
        return NEVER if lost else hit_rate(work)

    entries = [(entry.tokens, entry.lifetime, chance(entry)) for entry in plan.entries]
    if plan.history:
        end = work.first_request - plan.late_system + (step - 1) * work.growth
        if step > 1:
            entries.append((end - work.growth, plan.history.lifetime, chance(plan.history)))
        entries.append((end, plan.history.lifetime, NEVER))
    for end, lifetime, found in entries:
        if end >= model.minimum:
            # On average, rounding down to the provider's block size loses half a block.
            stored = max(end - model.granularity // 2, model.minimum)
            yield min(stored, model.max_cached or stored), lifetime, found


def _switching_step(work: Workload) -> int:
    return work.steps // 2 + 1


def _turning_points(work: Workload, plan: Plan, price: Price) -> list[int]:
    """The steps at which the cost of a step changes its slope or jumps, with the first and one past the last."""
    points = {1, 2, _switching_step(work), _switching_step(work) + 1, work.steps + 1}
    if work.growth:
        model, half_block = work.model, work.model.granularity // 2
        limits = [model.minimum, model.minimum + half_block, (model.max_cached or 0) + half_block]
        sizes = [limit + plan.late_system for limit in limits] + [tier.above for tier in price.tiers]
        for size in sizes:
            reached = (size - work.first_request) // work.growth + 1
            points |= {reached, reached + 1, reached + 2}
    return sorted(point for point in points if 1 <= point <= work.steps + 1)


def _upkeep(work: Workload, entry: CacheEntry, price: Price) -> Decimal:
    """A day of one explicit cache: stored through the active hours, and made anew whenever it expires."""
    lifetime = work.settings.ttl or entry.lifetime.seconds
    creations = ceil(work.active_seconds / lifetime)
    hours = min(Decimal(creations * lifetime) / 3600, Decimal(24))
    return entry.tokens * (hours * price.storage + creations * price.tier(entry.tokens).input)
