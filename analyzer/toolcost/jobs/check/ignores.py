"""Applies ignore comments, and reports the comments and agent tables that have no effect."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from difflib import get_close_matches
from pathlib import Path

from toolcost.analysis import Analysis
from toolcost.config import Settings
from toolcost.jobs.check.faults import is_on
from toolcost.jobs.check.issue import Issue, key_of
from toolcost.jobs.explain import RULE_NAMED, no_such_rule
from toolcost.model.fault import Fault, Severity
from toolcost.source.ignores import Ignore
from toolcost_rules import over_budget, unused_ignore

UNUSED = unused_ignore.RULE


def apply_ignores(issues: list[Issue], analysis: Analysis, settings: Settings, paths: Sequence[Path]) -> list[Issue]:
    """The issues that no comment silences, and one for each comment or table that does nothing."""
    comments: dict[tuple[str, int], list[Ignore]] = defaultdict(list)
    for comment in analysis.ignores:
        comments[comment.place.path, comment.place.line].append(comment)
    kept, used = [], set()
    for issue in issues:
        silencing = [
            found for line in _lines_of(issue) for found in comments.get(line, ()) if issue.rule in found.rules
        ]
        used |= {(comment.place, issue.rule) for comment in silencing}
        if not silencing:
            kept.append(issue)
    if not is_on(UNUSED, settings):
        return kept

    idle = list(_idle_tables(analysis, settings, whole_project=analysis.root in paths))
    for comment in analysis.ignores:
        # A comment in a file that was only imported may serve an agent that was not checked.
        named = any((analysis.root / comment.place.path).is_relative_to(path) for path in paths)
        if named and UNUSED.name not in comment.rules:
            unused = [rule for rule in comment.rules or [""] if (comment.place, rule) not in used]
            idle += [fault for rule in unused if (fault := _idle_comment(comment, rule, settings))]
    return kept + [Issue(UNUSED.name, fault) for fault in idle]


def unenforced_budgets(analysis: Analysis, settings: Settings, paths: Sequence[Path]) -> list[Issue]:
    """Where `unused-ignore` is off, `over-budget` itself reports a budget whose table matches no agent."""
    if is_on(UNUSED, settings) or not is_on(over_budget.RULE, settings):
        return []
    idle = _idle_tables(analysis, settings, whole_project=analysis.root in paths)
    return [Issue(over_budget.RULE.name, fault) for fault in idle if fault.severity is Severity.WARNING]


def _lines_of(issue: Issue) -> set[tuple[str, int]]:
    """Every line of the cause, and both ends of each hop: a long string has room for a comment only at its end."""
    cause = issue.fault.place
    ends = {(place.path, line) for place in issue.way for line in (place.line, place.end_line)}
    return ends | {(cause.path, line) for line in range(cause.line, cause.end_line + 1)}


def _idle_comment(comment: Ignore, rule: str, settings: Settings) -> Fault | None:
    if not rule:
        problem, remedy = "it names no rule.", "Write it as `# toolcost: ignore[rule] reason`."
    elif rule not in RULE_NAMED:
        problem, remedy = no_such_rule(rule), "Correct the name."
    elif is_on(RULE_NAMED[rule], settings) and rule != over_budget.RULE.name:  # which may fire only with --base
        problem = f"no {rule} finding passes through its line."
        remedy = "Remove it, or move it to the end of the finding's line."
    else:
        return None
    message = f"{'Part of this' if len(comment.rules) > 1 else 'This'} comment silences nothing: {problem}"
    return Fault(severity=Severity.NOTE, message=message, help=remedy, place=comment.place, subject=rule)


def _idle_tables(analysis: Analysis, settings: Settings, *, whole_project: bool) -> Iterator[Fault]:
    agents = [key_of(request) for request in analysis.requests]
    for key in settings.unmatched_tables(agents):
        table = settings.agents[key]
        budgeted = table.monthly_budget is not None or table.max_monthly_increase is not None
        if not (whole_project or (budgeted and is_on(over_budget.RULE, settings))):
            continue
        nearest = get_close_matches(key, [name for name, _ in agents], n=1)
        yield Fault(
            severity=Severity.WARNING if budgeted and whole_project else Severity.NOTE,
            message=f"The settings for {key!r} match no agent{'' if whole_project else ' in the paths checked'}"
            + (", so their budget is not enforced." if budgeted else "."),
            help=f"Did you mean {nearest[0]!r}?" if nearest else "Use a name from the list of agents, or remove them.",
            place=settings.place_of("agents", key),
            subject=key,
        )
