import os
from pathlib import Path

from toolcost.results.check import Report
from toolcost.source.git import repository_of


def repository_path(path: str, report: Report) -> str:
    """A report's path as a code host wants it: from the top of the repository, if there is one."""
    top = repository_of(Path(report.root))
    return Path(os.path.relpath(Path(path).resolve(), top)).as_posix() if top else path
