"""What git knows of the working tree: what it does not track, and what is not checked out."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path

from toolcost.model.errors import ToolcostError
from toolcost.source import git
from toolcost.source.files import View

SUBMODULE = "160000"  # its mode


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


def submodules(repository: Path) -> dict[str, str]:
    """The commit that the index records for each."""
    lines = (line for line in git.fields(repository, "ls-files", "-z", "--stage") if line.startswith(SUBMODULE))
    return {line.partition("\t")[2]: line.split()[1] for line in lines}


def absent_submodules(root: Path) -> Iterator[str]:
    """At any depth."""
    if not (root / ".gitmodules").is_file() or git.repository_of(root) is None:
        return
    for path in submodules(root):
        if os.path.exists(root / path / ".git"):
            yield from (f"{path}/{inner}" for inner in absent_submodules(root / path))
        else:
            yield path


def has_no_commit(root: Path) -> bool:
    is_on_branch = git.answer(root, "symbolic-ref", "HEAD") is not None
    return is_on_branch and not git.answer(root, "rev-parse", "--verify", "HEAD")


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
