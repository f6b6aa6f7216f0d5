"""What a change leaves cached, by its stake, by the plan, and by sending both requests through the simulation."""

from random import Random

import pytest
from msgspec.structs import replace

from tests.cost.builders import MARK, agent, cause, settings, system, tools
from toolcost.cost.plans import shared_tokens, written_plan
from toolcost.cost.simulation import PromptCache
from toolcost.cost.stakes import stake
from toolcost.cost.workload import workload
from toolcost.model.cause import Varies
from toolcost.model.request import Block

CLOCK = cause(Varies.RUN)


def sent(source, run):
    blocks = [replace(block, text=f" {run}{block.text[5:]}") if block.variations else block for block in source.system]
    return replace(source, system=tuple(blocks), messages=(Block(role="user", text=f"question {run}"),))


@pytest.mark.parametrize("seed", range(30))
@pytest.mark.parametrize("model", ["claude-opus-5-5", "claude-sonnet-4-6", "gpt-6.2-sol", "gpt-5.4"])
def test_all_three_keep_the_same_tokens(model, seed):
    chance = Random(seed)
    varying, size = chance.randrange(3), lambda: chance.choice([150, 700, 2500])
    marks = [chance.choice([MARK, None]), chance.choice([MARK, None]), MARK]
    blocks = [system(size(), mark, CLOCK if at == varying else None) for at, mark in enumerate(marks)]
    source = agent(*blocks, model=model, tools=tools(chance.choice([1, 8])))
    work = workload(source, settings())

    cache = PromptCache()
    cache.send(sent(source, "one"))
    read = cache.send(sent(source, "two")).cache_read_tokens
    planned = shared_tokens(written_plan(work))

    kept = stake(source, CLOCK).kept
    assert kept == (planned if planned >= work.model.minimum else 0)
    assert read == kept - kept % work.model.granularity
