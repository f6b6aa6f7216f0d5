"""The rules, a file each."""

from toolcost_rules import (
    forced_tool_loop,
)
from toolcost_rules.rule import Rule

RULES: tuple[Rule, ...] = (
    forced_tool_loop.RULE,
)
