"""Which folder is the project."""

import os
from collections.abc import Iterable
from pathlib import Path

from toolcost.model.errors import ToolcostError

_MARKERS = ("toolcost.toml", "pyproject.toml", ".git")


def existing(path: str | Path) -> Path:
    """The absolute path with its links followed."""
    try:
        return Path(os.path.realpath(path, strict=True))
    except FileNotFoundError:
        raise ToolcostError(f"{path}: no such file or folder") from None
    except (OSError, ValueError) as error:
        raise ToolcostError(f"{path}: {getattr(error, 'strerror', error)}") from None


def find_root(paths: Iterable[str | Path]) -> Path:
    """The nearest marked folder that holds every path; else the current folder if it does; else the paths' own."""
    here = Path.cwd().resolve()
    folders = [path if path.is_dir() else path.parent for path in map(existing, paths)] or [here]
    try:
        common = Path(os.path.commonpath(folders))
    except ValueError:
        raise ToolcostError("the paths are on different drives, so they are not one project") from None
    return _nearest(common, _MARKERS) or (here if common.is_relative_to(here) else common)


def repository_of(folder: Path) -> Path | None:
    return _nearest(folder, (".git",))


def _nearest(start: Path, markers: tuple[str, ...]) -> Path | None:
    folders = (start, *start.parents)
    return next((folder for folder in folders if any(os.path.exists(folder / name) for name in markers)), None)
