"""Reads request logs: JSON Lines and VCR cassettes, plain or gzipped."""

import gzip
import json
import re
import sys
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from io import BufferedReader, TextIOWrapper
from itertools import chain
from typing import Any

from toolcost.model.errors import ToolcostError
from toolcost.results.replay import Damage
from toolcost.traffic import cassette
from toolcost.traffic.record import LogEntry, read_record

LONGEST = 32_000_000  # characters in a line, or in a document that must be read whole
_YAML_START = re.compile(r"---|#|%YAML|((http_)?interactions|version):")


def read_logs(names: Sequence[str]) -> Iterator[LogEntry | Damage]:
    """The logs one after the other, each in the order of its lines. "-" is standard input."""
    return chain.from_iterable(map(_read_log, dict.fromkeys(names)))


def _read_log(name: str) -> Iterator[LogEntry | Damage]:
    shown = "standard input" if name == "-" else name
    first_damage = None
    found = False
    with ExitStack() as opened:
        raw: Any = sys.stdin.buffer if name == "-" else opened.enter_context(open(name, "rb"))
        raw = BufferedReader(raw)
        unpacked = gzip.GzipFile(fileobj=raw) if raw.peek(2)[:2] == b"\x1f\x8b" else raw
        text = opened.enter_context(TextIOWrapper(unpacked, encoding="utf-8-sig", errors="replace"))
        for item in _read_text(text, shown):
            if isinstance(item, LogEntry):
                found = True
            else:
                first_damage = first_damage or item
            yield item
    if not found:
        detail = f" (line {first_damage.line}: {first_damage.reason})" if first_damage else ""
        raise ToolcostError(
            f"{shown} holds no request{detail}. A log is JSON Lines of request bodies, or a VCR cassette."
        )


def _read_text(text: TextIOWrapper, log: str) -> Iterator[LogEntry | Damage]:
    number = 0
    started = False
    try:
        while line := text.readline(LONGEST):
            number += 1
            if len(line) == LONGEST:
                while line and not line.endswith("\n"):
                    line = text.readline(LONGEST)
                yield Damage(log, number, f"longer than {LONGEST:,} characters")
            elif not started and (line.strip() in ("{", "[") or _YAML_START.match(line)):
                yield from _read_document(line + text.read(LONGEST), log)
            elif line.strip():
                yield from _read_line(line, log, number)
            started = started or bool(line.strip())
    except (EOFError, gzip.BadGzipFile, zlib.error):
        yield Damage(log, number + 1, "the gzip data is cut off or damaged from here on")


def _read_line(line: str, log: str, number: int) -> Iterable[LogEntry | Damage]:
    try:
        return _records(json.loads(line.lstrip("\ufeff")), log, number)
    except RecursionError:
        return [Damage(log, number, "nested too deeply")]
    except ValueError:
        return [Damage(log, number, "not UTF-8 text" if "\0" in line else "not JSON, or cut off")]


def _read_document(text: str, log: str) -> Iterable[LogEntry | Damage]:
    import yaml

    if len(text) > LONGEST:
        raise ToolcostError(f"{log} is over {LONGEST:,} characters, the limit for all but JSON Lines.")
    is_json = text.lstrip()[0] in "{["
    try:
        return _records(json.loads(text) if is_json else yaml.safe_load(text), log, 1)
    except (ValueError, RecursionError, yaml.YAMLError) as error:
        lines = text.split("\n")
        if any(line.startswith('{"') for line in lines):  # JSON Lines after all, with a damaged first line
            return [item for at, line in enumerate(lines, 1) if line.strip() for item in _read_line(line, log, at)]
        mark = getattr(error, "problem_mark", None)
        return [
            Damage(
                log,
                mark.line + 1 if mark else getattr(error, "lineno", 1),
                f"not {'JSON' if is_json else 'plain YAML'}",
            )
        ]


def _records(value: Any, log: str, number: int) -> list[LogEntry | Damage]:
    if (recorded := cassette.interactions(value)) is not None:
        lines = cassette.log_lines(recorded)
        return [read_record(entry, log, at, host=host, in_order=True) for at, host, entry in lines]
    if isinstance(value, list) and value and number == 1:
        return [read_record(entry, log, at) for at, entry in enumerate(value, 1)]
    return [read_record(value, log, number)]
