"""Turns what a run has worked out into result models."""

from decimal import Decimal
from pathlib import Path

from toolcost.analysis import Analysis
from toolcost.config import Settings
from toolcost.cost.workload import on_alike
from toolcost.jobs.check.changes import AgentChange, Measure
from toolcost.jobs.check.faults import agents_of
from toolcost.jobs.check.issue import Issue, place_of
from toolcost.model.cause import Place
from toolcost.model.fault import Severity
from toolcost.model.request import Request
from toolcost.providers.tokens import catalogue_tokens
from toolcost.providers.wire.credentials import masked
from toolcost.results.check import (
    Change,
    Comparison,
    Cost,
    Report,
    ReportedAgent,
    ReportedFinding,
    Size,
    Skipped,
    TraceStep,
)
from toolcost.results.place import Gap, Location, shown_path


def report(
    analysis: Analysis, settings: Settings, issues: dict[Issue, tuple[str, Place]], base: Comparison | None = None
) -> Report:
    """Each issue comes with its fingerprint and the place to annotate."""
    by_place = sorted(issues, key=lambda issue: (issue.fault.place, issue.rule, issue.fault.subject))
    ordered = sorted(by_place, key=lambda issue: issue.weight, reverse=True)
    return Report(
        findings=tuple(_finding(issue, *issues[issue], analysis) for issue in ordered),
        agents=tuple(_agent(request, settings, analysis.root) for request in agents_of(analysis)),
        skipped=skipped(analysis, analysis.root),
        base=base,
        files=analysis.files,
        root=str(analysis.root),
        fail_on=None if settings.fail_on == "never" else Severity(settings.fail_on),
    )


def skipped(analysis: Analysis, root: Path) -> tuple[Skipped, ...]:
    return tuple(Skipped(path=shown_path(path, root), reason=reason) for path, reason in analysis.skipped)


def change(agent: AgentChange, root: Path) -> Change:
    return Change(
        name=agent.request.name,
        location=Location.of(agent.place, root) if agent.after else None,
        before=_size(agent.before) if agent.before else None,
        after=_size(agent.after) if agent.after else None,
        per_run=_number(agent.rise("per_run")),
        per_month=_number(agent.rise("per_month")),
    )


def _size(measure: Measure) -> Size:
    return Size.model_validate(
        vars(measure) | {"per_run": _number(measure.per_run), "per_month": _number(measure.per_month)}
    )


def _finding(issue: Issue, fingerprint: str, annotate_at: Place, analysis: Analysis) -> ReportedFinding:
    fault, price, root = issue.fault, issue.price, analysis.root
    whole_file = fault.place == Place(fault.place.path)
    return ReportedFinding(
        rule=issue.rule,
        severity=fault.severity,
        message=fault.message,
        help=fault.help,
        location=Location.of(fault.place, root),
        trace=tuple(TraceStep.of(hop.place, root, note=hop.note) for hop in fault.trace),
        varies=fault.varies,
        fingerprint=fingerprint,
        cost=Cost(tokens=price.tokens, per_run=_number(price.per_run), per_month=_number(price.per_month)),
        source_line="" if whole_file else masked(analysis.source_line(fault.place)),
        annotate_at=Location.of(annotate_at, root),
        price_unknown=price.price_unknown,
        cold_start=_number(price.cold_start),
    )


def _agent(request: Request, settings: Settings, root: Path) -> ReportedAgent:
    return ReportedAgent(
        name=request.name,
        location=Location.of(place_of(request), root),
        library=request.library,
        provider=request.provider,
        model=request.model,
        tools=len(request.tools),
        complete=request.complete,
        tool_tokens=catalogue_tokens(on_alike(request, settings)),
        unresolved=tuple(Gap.of(unresolved, root) for unresolved in request.unresolved),
        wrapper=request.wrapper,
    )


def _number(amount: Decimal | None) -> float | None:
    return None if amount is None else round(float(amount), 8)
