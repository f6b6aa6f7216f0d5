"""The rules, a file each."""

from toolcost_rules import (
    bad_breakpoint,
    cache_not_enabled,
    confusable_tools,
    forced_tool_loop,
    history_rewritten,
    invalid_tool,
    over_budget,
    oversized_catalogue,
    oversized_tool,
    per_user_prefix,
    tool_outside_role,
    tools_change_mid_run,
    unordered_content,
    unordered_tools,
    unreadable_file,
    unused_ignore,
    volatile_cache_key,
    volatile_prefix,
)
from toolcost_rules.rule import Rule

RULES: tuple[Rule, ...] = (
    unordered_tools.RULE,
    unordered_content.RULE,
    volatile_prefix.RULE,
    per_user_prefix.RULE,
    tools_change_mid_run.RULE,
    history_rewritten.RULE,
    cache_not_enabled.RULE,
    bad_breakpoint.RULE,
    volatile_cache_key.RULE,
    oversized_catalogue.RULE,
    oversized_tool.RULE,
    confusable_tools.RULE,
    invalid_tool.RULE,
    tool_outside_role.RULE,
    forced_tool_loop.RULE,
    over_budget.RULE,
    unreadable_file.RULE,
    unused_ignore.RULE,
)
