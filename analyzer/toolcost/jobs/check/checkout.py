"""What git knows of the working tree: what it does not track, and what a sparse checkout leaves out."""

import os
from collections.abc import Callable
from pathlib import Path

from toolcost.model.errors import ToolcostError
from toolcost.source import git
from toolcost.source.files import View


def untracked(root: Path) -> list[str]:
    """But for what git ignores. A repository that lies inside this one is listed as its folder."""
    return [path.removesuffix("/") for path in git.fields(root, "ls-files", "-z", "--others", "--exclude-standard")]


def without_untracked(root: Path) -> View:
    """What git ignores can still be imported: it is generated or installed, not forgotten."""
    if git.repository_of(root) is None:
        raise ToolcostError(f"--tracked needs git, and {root} is not in a git repository. Leave --tracked out.")
    return View(hidden=frozenset(untracked(root)))


def not_checked_out(root: Path) -> list[str]:
    if not _is_sparse(root):
        return []
    flagged = (line[2:] for line in git.fields(root, "ls-files", "-z", "-t") if line.startswith("S"))
    return [path for path in flagged if not os.path.lexists(root / path)]


def sparse_rules(root: Path) -> Callable[[str], bool]:
    """Whether the checkout would hold a path. The index cannot say that of a file that was deleted."""
    if not _is_sparse(root):
        return lambda path: True
    from pathspec import PathSpec

    file = root / (git.answer(root, "rev-parse", "--git-path", "info/sparse-checkout") or "")
    lines = os.fsdecode(file.read_bytes()).splitlines() if file.is_file() else ["*"]
    return PathSpec.from_lines("gitignore", lines, backend="simple").match_file


def _is_sparse(root: Path) -> bool:
    return bool(git.repository_of(root)) and git.answer(root, "config", "--type=bool", "core.sparseCheckout") == "true"
