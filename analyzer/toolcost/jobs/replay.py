"""Explains recorded requests."""

from collections.abc import Callable, Sequence
from itertools import groupby, islice
from pathlib import Path

from toolcost.analysis import open_settings
from toolcost.results.replay import Damage, RequestRow, Summary
from toolcost.traffic.log import read_logs
from toolcost.traffic.replay import Replay
from toolcost.traffic.timeline import Timeline

_MOST_WAITING_ROWS = 10_000  # rows of one moment that wait to be put back in the order of their lines


def replay(
    logs: Sequence[str], source: Path | None, on_request: Callable[[RequestRow], object], *, use_cache: bool = True
) -> Summary:
    """Each request's row is handed to `on_request` and then forgotten, so that a log may be of any length."""
    root, settings = open_settings([source or Path()])
    code = None
    if source:
        from toolcost.jobs.replay_source import SourceCode

        code = SourceCode(source, root, settings, use_cache=use_cache)
    traffic = Replay(settings, code)
    positions = {log: position for position, log in enumerate(logs)}
    with Timeline() as timeline:
        for item in read_logs(logs):
            if damage := item if isinstance(item, Damage) else timeline.add(item):
                traffic.skip(damage)
        for _, records in groupby(timeline, key=lambda record: record.at):
            while rows := [traffic.add(record) for record in islice(records, _MOST_WAITING_ROWS)]:
                for row in sorted(rows, key=lambda row: (positions.get(row.log, 0), row.line)):
                    on_request(row)
    return traffic.summary()
