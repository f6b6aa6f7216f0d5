"""Which folder is the root: imports resolve inside it, settings are inherited from it, and nothing outside is read."""

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from toolcost.model.errors import ToolcostError
from toolcost.source import git
from toolcost.source.git import repository_of

__all__ = ["common_folder", "existing", "find_root", "nearest_project", "repository_of"]

_MARKERS = ("toolcost.toml", "pyproject.toml", ".git")
_REACHES_SUBFOLDERS = re.compile(rb"(?m)^\s*\[\s*tool\.(toolcost|uv\.workspace)\b")


def existing(path: str | Path) -> Path:
    """The absolute path with its links followed."""
    try:
        return Path(os.path.realpath(path, strict=True))
    except FileNotFoundError:
        raise ToolcostError(f"{path}: no such file or folder") from None
    except (OSError, ValueError) as error:
        raise ToolcostError(f"{path}: {getattr(error, 'strerror', error)}") from None


def common_folder(paths: Iterable[str | Path]) -> Path:
    folders = [path if path.is_dir() else path.parent for path in map(existing, paths)] or [Path.cwd().resolve()]
    try:
        return Path(os.path.commonpath(folders))
    except ValueError:
        raise ToolcostError("the paths are on different drives, so they are not one project") from None


def nearest_project(folder: Path) -> Path | None:
    above = (folder, *folder.parents)
    return next((each for each in above if any(os.path.exists(each / name) for name in _MARKERS)), None)


def find_root(paths: Iterable[str | Path]) -> Path:
    """The repository that holds the paths; else the outermost workspace; else the current folder or the paths' own."""
    here, common = Path.cwd().resolve(), common_folder(paths)
    if (project := nearest_project(common)) is None:
        return here if common.is_relative_to(here) else common
    if (repository := repository_of(project)) is None:
        return next(filter(_is_workspace, reversed(project.parents)), project)
    if project != repository and git.answer(project, "check-ignore", "--quiet", "--no-index", ".") is not None:
        # A project that the repository ignores, as one that keeps a home folder's dotfiles does, is no part of it.
        return repository if git.answer(project, "ls-files") else project
    return _with_superprojects(repository, here)


def _with_superprojects(repository: Path, here: Path) -> Path:
    """A submodule is a repository of its own only to someone who works inside it."""
    if here.is_relative_to(repository) or not (repository / ".git").is_file():
        return repository
    outer = git.answer(repository, "rev-parse", "--show-superproject-working-tree")
    return _with_superprojects(Path(outer).resolve(), here) if outer else repository


def _is_workspace(folder: Path) -> bool:
    with suppress(OSError):
        return (folder / "toolcost.toml").is_file() or bool(
            _REACHES_SUBFOLDERS.search((folder / "pyproject.toml").read_bytes())
        )
    return False
