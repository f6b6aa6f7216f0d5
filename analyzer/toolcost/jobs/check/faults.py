"""Runs the rules on one revision."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace

from toolcost.analysis import Analysis
from toolcost.config import AgentSettings, Settings
from toolcost.cost.waste import price_waste
from toolcost.cost.workload import on_alike
from toolcost.jobs.check.issue import Issue, key_of
from toolcost.jobs.explain import RULE_NAMED, no_such_rule
from toolcost.model.cause import Place
from toolcost.model.errors import ToolcostError
from toolcost.model.fault import Fault, Severity
from toolcost.model.request import Request
from toolcost_rules import RULES, unreadable_file
from toolcost_rules.rule import Rule


def refuse_unknown_rules(settings: Settings, *, from_file: bool) -> None:
    tables = [((), settings), *((("agents", key), table) for key, table in settings.agents.items())]
    for keys, table in tables:
        for field in ("select", "ignore"):
            for name in getattr(table, field):
                if name not in RULE_NAMED:
                    place = settings.place_of(*keys, field)
                    where = f"{place.path}:{place.line}: {field}" if from_file else f"--{field}"
                    raise ToolcostError(f"{where}: {no_such_rule(name)}")


def is_on(rule: Rule, settings: AgentSettings) -> bool:
    return rule.name not in settings.ignore and (not settings.select or rule.name in settings.select)


def agents_of(analysis: Analysis) -> list[Request]:
    """The requests to list. A prompt that leads to no request counts only where nothing else was found."""
    return [request for request in analysis.requests if not request.prompt_only] or list(analysis.requests)


def find_issues(analysis: Analysis, settings: Settings) -> list[Issue]:
    found = (
        issue for request in analysis.requests for issue in _issues_of(request, settings.for_agent(*key_of(request)))
    )
    return [*unite(found), *_unreadable(analysis, settings)]


def unite(issues: Iterable[Issue]) -> list[Issue]:
    """One issue for each rule, place and subject."""
    alike: dict[tuple[str, Place, str], list[Issue]] = defaultdict(list)
    for issue in issues:
        alike[issue.rule, issue.fault.place, issue.fault.subject].append(issue)
    return list(map(_united, alike.values()))


def _issues_of(request: Request, settings: AgentSettings) -> Iterator[Issue]:
    alike = on_alike(request, settings)
    for rule in RULES:
        if rule.check and is_on(rule, settings):
            for fault in rule.check(alike, settings):
                yield Issue(rule.name, fault, price_waste(request, fault, settings), (key_of(request),))


def _united(issues: list[Issue]) -> Issue:
    worst = max(issues, key=lambda issue: issue.weight)
    return replace(
        worst,
        agents=tuple(dict.fromkeys(key for issue in issues for key in issue.agents)),
        other_hops=tuple(hop.place for issue in issues if issue is not worst for hop in issue.fault.trace),
    )


def _unreadable(analysis: Analysis, settings: Settings) -> Iterator[Issue]:
    for skipped in analysis.skipped if is_on(unreadable_file.RULE, settings) else ():
        fault = Fault(
            severity=Severity.WARNING,
            message=f"This file was not checked: {skipped.reason.rstrip('.')}.",
            help="Mend the file, or list it under `exclude` in the settings.",
            place=Place(skipped.path),
        )
        yield Issue(unreadable_file.RULE.name, fault)
