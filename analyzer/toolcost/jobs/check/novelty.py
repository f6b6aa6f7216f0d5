"""Tells the findings that a change brings from those that the base had too."""

from collections.abc import Hashable

from toolcost.jobs.check.changes import pair_up
from toolcost.jobs.check.edits import Edits
from toolcost.jobs.check.fingerprints import Identity
from toolcost.jobs.check.issue import AgentKey, Issue
from toolcost.model.fault import Severity
from toolcost.results.check import RANK
from toolcost_rules import unused_ignore

Identified = dict[Issue, Identity]


def compare(
    now: Identified, then: Identified, edits: Edits, former_agents: dict[AgentKey, AgentKey]
) -> tuple[list[Issue], int]:
    """The issues that are new or more severe than they were, and how many were mended."""
    identities = now | then

    def path(issue: Issue, is_now: bool) -> str:
        return edits.former_path(issue.fault.place.path) if is_now else issue.fault.place.path

    def same_line(issue: Issue, is_now: bool) -> Hashable:
        lines = edits.former_lines(issue.fault.place) if is_now else [issue.fault.place.line]
        return (path(issue, is_now), lines[0], identities[issue]._replace(statement="")) if len(lines) == 1 else None

    def same_code(issue: Issue, is_now: bool) -> Hashable:
        return path(issue, is_now), identities[issue]

    def moved(issue: Issue, is_now: bool) -> Hashable:
        agents = frozenset(former_agents.get(key) if is_now else key for key in issue.agents)
        return (agents, identities[issue]) if agents or identities[issue].statement else None

    current, former = list(now), list(then)
    pairs = pair_up(current, former, same_line, same_code, moved)
    mended = set(range(len(former))) - set(pairs.values())

    def edited_from(issue: Issue, old: Issue) -> bool:
        """Whether one edit turned the old issue's line into this one's, as a rename does, and left the fault in."""
        return (
            (issue.rule, issue.fault.subject, path(issue, True)) == (old.rule, old.fault.subject, path(old, False))
            and old.fault.place.line in edits.former_lines(issue.fault.place)
            and (issue.fault.varies is None or identities[issue].expression == identities[old].expression)
        )

    for index, issue in enumerate(current):
        if index not in pairs and (edited := [old for old in mended if edited_from(issue, former[old])]):
            pairs[index] = min(edited)
            mended.remove(pairs[index])
    new = [issue for index, issue in enumerate(current) if index not in pairs or _counts(issue, former[pairs[index]])]
    return new, len(mended)


def _counts(issue: Issue, old: Issue) -> bool:
    unenforced_budget = issue.rule == unused_ignore.RULE.name and issue.fault.severity is Severity.WARNING
    return unenforced_budget or RANK[issue.fault.severity] > RANK[old.fault.severity]
