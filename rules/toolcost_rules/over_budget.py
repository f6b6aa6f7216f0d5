from toolcost_rules.rule import Rule

EXPLANATION = """\
## What it does

Reports a projected monthly cost above `monthly-budget`, or, with `--base`, a rise above `max-monthly-increase`, which
is in dollars or a percentage. The cost is the `as_written` figure of `toolcost estimate`. In an agent's table, a budget
holds for that agent. At the top level, it holds for the sum of the agents that have none of their own.

A budget that cannot be evaluated, because a price or the traffic is unknown, is a warning. One that is met by an agent
whose tools are only partly known is a note.

## Why it matters

Tools and system text are sent on every step of every run, so a small change in review can be a large one on the bill.

## Remedy

Mend the agent's other findings first, since a lost cache is usually the largest part. Then see what `toolcost tools`
would trim. If the cost is intended, raise the budget in the same change.

## Known limits

With `--base`, an agent that was already over `monthly-budget` is reported only when its cost rises. Conversation and
output count only where the settings give their sizes.
"""

RULE = Rule(name="over-budget", summary="A projected cost, or its rise, passes a budget.", explanation=EXPLANATION)
