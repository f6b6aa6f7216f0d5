"""Paragraphs and tables for a terminal."""

import sys
import textwrap
from collections.abc import Sequence

from toolcost.report.escape import terminal

WIDTH = 80


def wrapped(
    text: str, lead: str = "", indent: int | None = None, *, width: int = WIDTH, max_lines: int | None = None
) -> str:
    """`lead` starts the first line. The others are indented as far, unless `indent` is given. Paths stay whole."""
    return textwrap.fill(
        terminal(text),
        width,
        initial_indent=lead,
        subsequent_indent=" " * (len(lead) if indent is None else indent),
        break_long_words=False,
        break_on_hyphens=False,
        max_lines=max_lines,
        placeholder=" ...",
    )


def aligned(rows: Sequence[Sequence[str]], labels: int = 1) -> list[str]:
    """A line for each row, however long. The first `labels` columns hold text, and the others numbers."""
    from rich.console import Console  # slow to import, and `check` prints no table
    from rich.table import Column, Table

    columns = (Column(justify="left" if at < labels else "right") for at in range(len(rows[0])))
    table = Table.grid(*columns, padding=(0, 2, 0, 0))
    for row in rows:
        table.add_row(*row)
    lines = Console(width=sys.maxsize, markup=False, emoji=False).render_lines(table, pad=False)
    return ["  " + "".join(segment.text for segment in line).rstrip() for line in lines]
