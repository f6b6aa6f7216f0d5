"""A line on standard error that says how far a long run has got, on a terminal only."""

import sys
import time
from collections.abc import Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")
_QUIET_SECONDS = 0.5
_REDRAW_SECONDS = 0.1


def counted(items: Iterable[T], total: int, doing: str) -> Iterator[T]:
    if not (sys.stderr and sys.stderr.isatty()):
        yield from items
        return
    due, line = time.monotonic() + _QUIET_SECONDS, ""
    try:
        for done, item in enumerate(items, start=1):
            if time.monotonic() >= due:
                due, line = time.monotonic() + _REDRAW_SECONDS, f"{doing} {done:,} of {total:,} files"
                print(f"\r{line}", end="", file=sys.stderr, flush=True)
            yield item
    finally:
        if line:
            print(f"\r{' ' * len(line)}\r", end="", file=sys.stderr, flush=True)
