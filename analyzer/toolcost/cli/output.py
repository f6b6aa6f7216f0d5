"""`--format` and `--output`, which every command shares."""

import os
import sys
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache, wraps
from pathlib import Path
from typing import Any

import click

from toolcost.report.escape import json_text, terminal

JSON_FORMATS = ("json", "sarif", "gitlab")


@dataclass(frozen=True)
class Output:
    format: str
    files: dict[Path, str]

    def write(self, render: Callable[[str], str]) -> None:
        """Write `render(format)` to each file and to standard output.

        The `text` format may hold colour codes, which reach only a terminal.
        """
        render = cache(render)
        self.write_files(render)
        text = _finished(render(self.format), self.format)
        show(text if self.format == "text" else text.encode(errors="backslashreplace"))

    def write_files(self, render: Callable[[str], str]) -> None:
        for path, name in self.files.items():
            text = _finished(click.unstyle(render(name)) if name == "text" else render(name), name)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(text.encode(errors="backslashreplace"))


def _finished(text: str, format_name: str) -> str:
    return (json_text(text) if format_name in JSON_FORMATS else text).rstrip("\n") + "\n"


def tell(*messages: str) -> None:
    """Say something beside the report, on standard error."""
    for message in messages:
        click.echo(terminal(message), err=True)


def show(content: str | bytes) -> None:
    """Print text in the terminal's encoding, or bytes as they are."""
    if isinstance(content, str):
        content = content.encode(sys.stdout.encoding, "backslashreplace").decode(sys.stdout.encoding)
    try:
        click.echo(content, nl=False, color=False if os.getenv("NO_COLOR") else None)
    except BrokenPipeError:
        # The reader has seen enough. The exit code still counts, and Python's last flush must not fail.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _keep_inputs(outputs: Iterable[Path], inputs: Sequence[str | Path]) -> None:
    for path in outputs:
        if path.is_file() and any(os.path.exists(named) and path.samefile(named) for named in inputs):
            raise click.UsageError(f"--output would overwrite {path}, which is an input.")


def output_options(*formats: str) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Add both options to a command, which receives them as `output: Output`. The first format is the default."""

    def read_files(context: click.Context, parameter: click.Parameter, values: tuple[str, ...]) -> dict[Path, str]:
        files: dict[Path, str] = {}
        for value in values:
            name, _, file = value.partition(":")
            if name.lower() not in formats or not file:
                raise click.BadParameter(f"{value!r} is not FORMAT:FILE with a FORMAT out of {', '.join(formats)}.")
            if file == "-":
                raise click.BadParameter(f"{value!r} names no file. For standard output, use --format {name}.")
            if files.setdefault(Path(os.path.expanduser(file)), name.lower()) != name.lower():
                raise click.BadParameter(f"{file!r} is named for two formats.")
        return files

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        @click.option(
            "--format",
            "format_name",
            type=click.Choice(formats, case_sensitive=False),
            default=formats[0],
            show_default=True,
            help="What to write to standard output.",
        )
        @click.option(
            "--output",
            "output_files",
            multiple=True,
            metavar="FORMAT:FILE",
            callback=read_files,
            help="Also write this format to a file. Repeatable.",
        )
        @wraps(command)
        def with_output(*args: Any, format_name: str, output_files: dict[Path, str], **options: Any) -> None:
            _keep_inputs(output_files, options.get("paths") or options.get("logs") or ())
            command(*args, output=Output(format_name, output_files), **options)

        return with_output

    return decorate
