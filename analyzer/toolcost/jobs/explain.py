from difflib import get_close_matches

from toolcost.model.errors import ToolcostError
from toolcost_rules import RULES
from toolcost_rules.rule import Rule

RULE_NAMED = {rule.name: rule for rule in RULES}


def no_such_rule(name: str) -> str:
    nearest = get_close_matches(name, RULE_NAMED, n=1, cutoff=0.5)
    hint = f"did you mean {nearest[0]!r}?" if nearest else "`toolcost explain` lists the rules."
    return f"no rule is named {name!r}; {hint}"


def rules_to_explain(name: str | None) -> tuple[Rule, ...]:
    if name is None:
        return RULES
    if rule := RULE_NAMED.get(name.strip().lower()):
        return (rule,)
    raise ToolcostError(no_such_rule(name.lower()))
