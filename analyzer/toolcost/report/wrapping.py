"""Paragraphs for a terminal."""

import textwrap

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
