"""The closed form against random arrivals sent one by one through the cache model."""

from random import Random

import pytest
from msgspec.structs import replace

from tests.cost.builders import MARK, agent, cause, settings, system, tools, words
from toolcost.cost.projection import project
from toolcost.cost.simulation import PromptCache
from toolcost.model.cause import Origin, Varies
from toolcost.model.request import Block, Breakpoint
from toolcost.providers.layout import layout

STEPS = 3
USER, RESULT = 50, 150


def simulated(source, runs_per_day, runs, variants=1):
    """Mean dollars a run. The source's varying text is filled in as its cause says, and runs take no time."""
    chance = Random(7)
    cache = PromptCache(chance)
    work = project(source, settings()).work
    tier, lifetimes = work.price.tiers[0], work.model.lifetimes
    sized = [replace(part, tokens=USER) for part in layout(replace(source, messages=(Block(role="user", text=""),)))]
    static = [part for part in layout(replace(source, messages=(), breakpoint=None)) if part.cacheable]
    static = [replace(part, breakpoint=None) if part.implicit else part for part in static]
    moving = next(part for part in sized if part.block and part.block.role == "user")

    total = now = 0.0
    for run in range(runs):
        now += chance.expovariate(runs_per_day / 86_400)
        variant = chance.randrange(variants)
        turns = []
        for step in range(STEPS):
            values = {Varies.STEP: (run, step), Varies.RUN: run, Varies.DAY: now // 86_400}
            head = [
                replace(
                    part, block=replace(part.block, text=f"{values.get(part.causes[0].varies, variant)} {words(1)}")
                )
                if part.causes
                else part
                for part in static
            ]
            text = f"{run} {step}"
            turns.append(replace(moving, tokens=RESULT if step else USER, block=Block(role="user", text=text)))
            sent = [*head, *(replace(turn, breakpoint=None) for turn in turns[:-1]), turns[-1]]
            usage = cache.send(source, now, sent)
            plain = usage.input_tokens - usage.cache_read_tokens - usage.cache_write_tokens
            total += float(plain * tier.input + usage.cache_read_tokens * tier.read)
            for name, written in usage.writes.items():
                total += float(written * tier.write_for(work.model.lifetime(name), lifetimes[0]))
    return total / runs / 1e6


def projected(source, **flags):
    return project(source, settings(steps=STEPS, user_tokens=USER, result_tokens=RESULT, **flags))


@pytest.mark.parametrize("runs_per_day", [10, 300, 20_000])
@pytest.mark.parametrize(
    "source",
    [
        agent(system(3000, MARK), tools=tools(1), breakpoint=MARK, model="claude-sonnet-4-6"),
        agent(system(3000), tools=(), model="gpt-5.4"),
        agent(system(3000, MARK), tools=(), model="gpt-6.2-sol"),
    ],
    ids=lambda source: source.model,
)
def test_a_stable_prefix_agrees_within_three_percent(source, runs_per_day):
    projection = projected(source, runs_per_day=runs_per_day)
    assert projection.as_written == projection.cached
    assert float(projection.cached.per_run) == pytest.approx(simulated(source, runs_per_day, 2000), rel=0.03)


def varying(varies, origin=Origin.CLOCK, mark=MARK):
    blocks = system(1000, mark), system(2000, mark, cause(varies, origin))
    return agent(*blocks, tools=(), breakpoint=MARK)


@pytest.mark.parametrize(
    ("source", "flags", "variants"),
    [
        (varying(Varies.STEP), {"runs_per_day": 300}, 1),
        (varying(Varies.RUN), {"runs_per_day": 300}, 1),
        (varying(Varies.PROCESS, Origin.ORDER), {"runs_per_day": 1000, "workers": 4}, 4),
        (varying(Varies.USER, Origin.USER), {"runs_per_day": 5000, "users_per_day": 20}, 20),
        (varying(Varies.DAY, mark=Breakpoint(ttl="1h")), {"runs_per_day": 30}, 1),
        (agent(system(3000), tools=(), breakpoint=MARK), {"runs_per_day": 5000}, 1),
        (agent(system(3000, MARK), tools=tools(1), model="claude-sonnet-4-6"), {"runs_per_day": 300}, 1),
    ],
    ids=["step", "run", "process", "user", "day", "only-moving", "only-fixed"],
)
def test_code_as_written_agrees_within_three_percent(source, flags, variants):
    expected = simulated(source, flags["runs_per_day"], 3000, variants)
    assert float(projected(source, **flags).as_written.per_run) == pytest.approx(expected, rel=0.03)
