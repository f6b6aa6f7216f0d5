"""One page that opens offline: no script, and nothing to fetch."""

from importlib.resources import files

import jinja2

from toolcost.jobs.estimate import Report
from toolcost.report.escape import visible
from toolcost.report.estimate.charts import Chart, charts, months_chart
from toolcost.report.estimate.outline import Section, label, outline
from toolcost.report.estimate.tables import money

MOST_CHARTED = 12  # points of one agent's grid


def render(report: Report) -> str:
    said = outline(report)
    environment = jinja2.Environment(
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
        finalize=lambda value: visible(value) if type(value) is str else value,
    )
    template = environment.from_string(files(__package__).joinpath("page.html").read_text(encoding="utf-8"))
    # Someone who opens the page wants the sum first.
    sections = sorted(said.sections, key=lambda section: bool(section.priced))
    return template.render(
        said=said,
        headline=_headline(report),
        caveats=_caveats(report),
        sections=[(section, _charts(section)) for section in sections],
        most_charted=MOST_CHARTED,
    )


def _charts(section: Section) -> list[tuple[str, list[Chart]]]:
    """The charts of each point of the grid, with its label."""
    if section.priced:
        estimates = [priced.estimate for priced in section.priced]
        found = [(label(priced.estimate, estimates), charts(priced)) for priced in section.priced[:MOST_CHARTED]]
    else:
        totals = section.totals
        found = [(label(total, totals), months_chart(total.months)) for total in totals[:MOST_CHARTED]]
    return [(name, drawn) for name, drawn in found if drawn]


def _caveats(report: Report) -> list[str]:
    """What a reader must know before quoting a figure."""
    priced = [priced for row in report.agents for priced in row if priced.estimate.cached]
    caveats = []
    if any(each.projection.work.prefix_only for each in priced):
        caveats.append(
            "Figures marked “prefix only” leave out the conversation and the output, so the bill will be higher."
        )
    if priced and (report.result.skipped or any(estimate.warnings for estimate in report.result.estimates)):
        caveats.append("Read the marked notes below before you quote a figure.")
    return caveats


def _headline(report: Report) -> list[tuple[str, str]]:
    """The few figures that sum it all up, unless there is a grid."""
    rows = report.result.totals or report.result.estimates
    if len(rows) != 1:
        return []
    row = rows[0]
    named = {"as written": row.as_written, "with a stable prefix": row.cached, "with no caching": row.uncached}
    return [
        (money(figure.per_run * 1000), f"per 1,000 runs, {name}")
        if figure.per_month is None
        else (money(figure.per_month), f"a month, {name}")
        for name, figure in named.items()
        if figure
    ]
