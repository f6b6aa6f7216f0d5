from collections.abc import Iterator

from click import style
from rich.cells import cell_len

from toolcost.jobs.estimate import Report
from toolcost.report.escape import terminal
from toolcost.report.estimate.outline import Section, outline
from toolcost.report.estimate.tables import Table
from toolcost.report.wrapping import WIDTH, wrapped


def render(report: Report) -> str:
    said = outline(report)
    blocks = [block for section in said.sections for block in _section(section)]
    if said.assumptions:
        blocks.append([style("Assumptions throughout", bold=True), *_bullets(said.assumptions)])
    blocks.append([wrapped(said.key)] if said.key else [])
    return "\n\n".join("\n".join(block) for block in blocks if block)


def _section(section: Section) -> Iterator[list[str]]:
    yield [
        f"{style(terminal(section.title), bold=True)}  {terminal(section.where)}".rstrip(),
        *(wrapped(fact, "  ", indent=4) for fact in section.facts),
        *(style(wrapped(warning, "  ! "), fg="yellow") for warning in section.warnings),
    ]
    yield from map(_table, section.tables)
    for heading, lines in (("Advice", section.advice), ("Assumptions", section.assumptions)):
        yield [f"  {heading}", *_bullets(lines)] if lines else []


def _bullets(lines: list[str]) -> list[str]:
    return [wrapped(line, "  - ") for line in lines]


def _table(table: Table) -> list[str]:
    rows = [[terminal(cell) for cell in row] for row in (table.header, *table.rows, *filter(None, [table.footer]))]
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    # Names that would push the figures past the edge go on lines of their own.
    stacked = table.labels and sum(widths) + 2 * len(widths) > WIDTH
    lines = [wrapped(table.caption, "  ", indent=4)] if table.caption else []
    for at, row in enumerate(rows):
        pads = [" " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True)]
        cells = [
            cell + pad if i < table.labels else pad + cell for i, (cell, pad) in enumerate(zip(row, pads, strict=True))
        ]
        repeated = at > 1 and table.grouped and row[0] == rows[at - 1][0]
        if stacked and at and not repeated:
            lines.append(f"  {row[0]}")
        if stacked or repeated:
            cells[0] = "" if stacked else " " * widths[0]
        line = "  " + "  ".join(cells).rstrip()
        lines.append(style(line, bold=True) if at == 0 or at > len(table.rows) else line)
    return lines
