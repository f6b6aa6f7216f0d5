from pathlib import Path
from tempfile import TemporaryFile

import click

from toolcost.cli.output import Output, output_options, show


@click.command("replay")
@click.argument("logs", nargs=-1, required=True, metavar="LOG...")
@click.option(
    "--source", type=click.Path(path_type=Path), metavar="PATH", help="Tie each miss to its line in this code."
)
@output_options("text", "json")
def command(logs: tuple[str, ...], source: Path | None, output: Output) -> None:
    """Explain recorded requests: usage, cache misses and tool use.

    LOG is a file of JSON Lines or a VCR cassette, plain or gzipped, or - for standard input.
    """
    from toolcost.jobs.replay import replay
    from toolcost.report import replay_text
    from toolcost.report.replay_json import JsonReport
    from toolcost.results.replay import RequestRow

    json_files = [path for path, name in output.files.items() if name == "json"]
    first_rows: list[RequestRow] = []

    with TemporaryFile("w+", encoding="ascii") as spool:
        report = JsonReport(spool)

        def keep(row: RequestRow) -> None:
            if len(first_rows) < replay_text.MOST_ROWS:
                first_rows.append(row)
            if json_files or output.format == "json":
                report.add(row)

        summary = replay(logs, source, keep)
        # The JSON has a row a request, so it is written piece by piece rather than through `output`.
        for path in json_files:
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("wb") as file:
                file.writelines(piece.encode() for piece in report.pieces(summary))
        texts = Output(output.format, {path: name for path, name in output.files.items() if name == "text"})
        if output.format == "text":
            texts.write(lambda _: replay_text.render(summary, first_rows))
        else:
            texts.write_files(lambda _: replay_text.render(summary, first_rows))
            for piece in report.pieces(summary):
                show(piece.encode())
