from functools import partial
from pathlib import Path
from tempfile import TemporaryFile

import click

from toolcost.cli.output import Output, cache_option, output_options


@click.command("replay")
@click.argument("logs", nargs=-1, required=True, metavar="LOG...")
@click.option(
    "--source", type=click.Path(path_type=Path), metavar="PATH", help="Tie each miss to its line in this code."
)
@cache_option
@output_options("text", "json")
def command(logs: tuple[str, ...], source: Path | None, use_cache: bool, output: Output) -> None:
    """Explain recorded requests: usage, cache misses and tool use.

    LOG is a file of JSON Lines or a VCR cassette, plain or gzipped, or - for standard input.
    """
    from toolcost.jobs.replay import replay
    from toolcost.report import replay_text
    from toolcost.report.replay_json import JsonReport
    from toolcost.results.replay import RequestRow

    first_rows: list[RequestRow] = []

    with TemporaryFile("w+", encoding="ascii") as spool:
        report = JsonReport(spool)

        def keep(row: RequestRow) -> None:
            if len(first_rows) < replay_text.MOST_ROWS:
                first_rows.append(row)
            if "json" in (output.format, *output.files.values()):
                report.add(row)

        summary = replay(logs, source, keep, use_cache=use_cache)
        output.write(
            lambda name: replay_text.render(summary, first_rows) if name == "text" else partial(report.pieces, summary)
        )
