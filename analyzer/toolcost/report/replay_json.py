import json
from collections.abc import Iterator
from typing import IO

from toolcost.report.escape import json_text
from toolcost.results.replay import RequestRow, Summary


class JsonReport:
    """Keeps the rows in a file until the summary is known, as there may be millions."""

    def __init__(self, spool: IO[str]) -> None:
        self._spool = spool
        self._separator = ""

    def add(self, row: RequestRow) -> None:
        self._spool.write(f"{self._separator}\n    {json_text(json.dumps(row.model_dump()))}")
        self._separator = ","

    def pieces(self, summary: Summary) -> Iterator[str]:
        yield json_text(json.dumps(summary.model_dump(), indent=2)).removesuffix("\n}") + ',\n  "requests": ['
        self._spool.seek(0)
        yield from iter(lambda: self._spool.read(1 << 20), "")
        yield "\n  ]\n}\n"
