import os
from pathlib import Path

from toolcost.results.check import Report


def repository_path(path: str, report: Report) -> str:
    """A report's path as a code host wants it: from the top of the repository, if there is one."""
    root = Path(report.root)
    top = next((folder for folder in (root, *root.parents) if (folder / ".git").exists()), None)
    return Path(os.path.relpath(Path(path).resolve(), top)).as_posix() if top else path
