"""Explains recorded requests."""

from collections.abc import Callable, Sequence
from pathlib import Path

from toolcost.analysis import find_root
from toolcost.config import load_settings
from toolcost.results.replay import RequestRow, Summary
from toolcost.traffic.log import read_logs
from toolcost.traffic.record import Damage
from toolcost.traffic.replay import Replay


def replay(logs: Sequence[str], source: Path | None, on_request: Callable[[RequestRow], object]) -> Summary:
    """Each request's row is handed to `on_request` and then forgotten, so that a log may be of any length."""
    root = find_root([source or Path()])
    settings = load_settings(root)
    code = None
    if source:
        from toolcost.jobs.replay_source import SourceCode

        code = SourceCode(source, root, settings)
    traffic = Replay(settings, code)
    for item in read_logs(logs):
        if isinstance(item, Damage):
            traffic.skip(item)
        else:
            on_request(traffic.add(item))
    return traffic.summary()
