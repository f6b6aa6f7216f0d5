"""From an analysis to its report, with or without a base to compare it with."""

from collections.abc import Sequence
from pathlib import Path

from toolcost.analysis import Analysis
from toolcost.config import Settings
from toolcost.jobs.check import assemble, changes, novelty
from toolcost.jobs.check.base import Base, open_base
from toolcost.jobs.check.budgets import budget_issues, has_budgets
from toolcost.jobs.check.faults import agents_of, find_issues, unite
from toolcost.jobs.check.fingerprints import fingerprints, identify
from toolcost.jobs.check.ignores import apply_ignores, unenforced_budgets
from toolcost.jobs.check.issue import Issue, key_of, place_of
from toolcost.model.cause import Place
from toolcost.results.check import Comparison, Report
from toolcost_rules import over_budget


def make_report(
    analysis: Analysis, settings: Settings, paths: Sequence[Path], ref: str | None, *, use_cache: bool
) -> Report:
    if ref is not None:
        with open_base(ref, analysis.root, paths, settings, use_cache=use_cache) as base:
            return _compared(analysis, settings, paths, base)
    agents = changes.unchanged(agents_of(analysis), settings) if has_budgets(settings) else []
    found = [*find_issues(analysis, settings), *unite(budget_issues(agents, settings, compared=False))]
    found += unenforced_budgets(analysis, settings, paths)
    prints = fingerprints(identify(apply_ignores(found, analysis, settings, paths), analysis.root))
    return assemble.report(analysis, settings, {issue: (name, issue.fault.place) for issue, name in prints.items()})


def _compared(analysis: Analysis, settings: Settings, paths: Sequence[Path], base: Base) -> Report:
    def identified(issues: list[Issue], revision: Analysis, named: Sequence[Path]) -> novelty.Identified:
        return identify(apply_ignores(issues, revision, settings, named), revision.root)

    found, now, then = find_issues(analysis, settings), analysis.requests, base.analysis.requests
    current = identified(found, analysis, paths)
    former = identified(find_issues(base.analysis, settings), base.analysis, base.paths)
    former_agents = {
        key_of(now[new]): key_of(then[old]) for new, old in changes.pair_requests(now, then, base.edits).items()
    }
    new, mended = novelty.compare(current, former, base.edits, former_agents)
    # What a file held before it became unreadable is neither removed nor saved.
    unseen = {base.edits.former_path(skipped.path) for skipped in analysis.skipped}
    former_requests = [request for request in agents_of(base.analysis) if place_of(request).path not in unseen]
    agents = changes.changes(agents_of(analysis), former_requests, settings, base.edits, new)

    # Budgets depend on the comparison, and judge for themselves what is new.
    passed = unite(budget_issues(agents, settings, compared=True))
    budgets = identified(passed + unenforced_budgets(analysis, settings, paths), analysis, paths)
    budgets = {issue: identity for issue, identity in budgets.items() if issue.rule == over_budget.RULE.name}
    prints = fingerprints(current | budgets)
    comparison = Comparison(
        ref=base.ref,
        commit=base.commit,
        existing=len(current) - len(new),
        mended=mended,
        agents=tuple(assemble.change(agent, analysis.root) for agent in agents),
        skipped=assemble.skipped(base.analysis, analysis.root),
    )
    shown = {issue: (prints[issue], _line_to_annotate(issue, base)) for issue in [*new, *budgets]}
    return assemble.report(analysis, settings, shown, comparison)


def _line_to_annotate(issue: Issue, base: Base) -> Place:
    return base.edits.first_changed(issue.way) or issue.fault.place
