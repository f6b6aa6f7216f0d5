"""Reads a base revision with git's plumbing, which writes neither the checkout nor the index."""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from toolcost.model.errors import ToolcostError

LARGEST_FILE = 50_000_000  # far beyond what analysis reads
DEEPEN = "Run `git fetch --unshallow`, or check out with full history (`fetch-depth: 0`, `GIT_DEPTH: 0`)."


def _start(root: Path, *args: str) -> "subprocess.Popen[bytes]":
    if not shutil.which("git"):
        raise ToolcostError("--base needs git, which is not on PATH. Install it, or leave --base out.")
    # A hook inherits these from git, relative to another folder. A partial clone must not reach for the network.
    inherited = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")
    env = {name: value for name, value in os.environ.items() if name not in inherited} | {"GIT_NO_LAZY_FETCH": "1"}
    pipe = subprocess.PIPE
    return subprocess.Popen(["git", *args], cwd=root, env=env, stdin=pipe, stdout=pipe, stderr=pipe)


def _git(root: Path, *args: str, otherwise: str = "") -> str:
    process = _start(root, *args)
    output, complaint = process.communicate()
    if process.returncode:
        raise ToolcostError(otherwise or f"--base: git says: {complaint.decode(errors='replace').strip()}")
    return os.fsdecode(output)


def merge_base(root: Path, ref: str) -> str:
    if not any((folder / ".git").exists() for folder in (root, *root.parents)):
        raise ToolcostError(f"--base needs git history, and {root} is not in a git repository. Leave --base out.")
    shallow = _git(root, "rev-parse", "--is-shallow-repository").strip() == "true"
    unknown = f"--base: git knows no commit {ref!r}. Check the name (it may need `origin/`), or fetch that branch."
    if shallow:
        unknown += f" This clone is shallow. {DEEPEN}"
    commit = _git(root, "rev-parse", "--verify", "--end-of-options", f"{ref}^{{commit}}", otherwise=unknown).strip()
    remedy = f" in this shallow clone. {DEEPEN}" if shallow else ". Name a branch or commit that HEAD comes from."
    unrelated = f"--base: {ref!r} and HEAD have no commit in common{remedy}"
    return _git(root, "merge-base", commit, "HEAD", otherwise=unrelated).strip()


def former_paths(root: Path, commit: str) -> dict[str, str]:
    """From the path of each renamed file to its path at the commit, both relative to the root."""
    listing = _git(root, "diff-index", "-z", "--name-status", "-M", "--diff-filter=R", "--relative", commit, "--")
    fields = listing.split("\0")[:-1]
    return dict(zip(fields[2::3], fields[1::3], strict=True))


def touched_paths(root: Path, commit: str) -> list[str]:
    """The files that may differ from the commit, tracked or not, relative to the root."""
    tracked = _git(root, "diff-index", "-z", "--name-only", "--diff-filter=d", "--relative", commit, "--")
    untracked = _git(root, "ls-files", "-z", "--others", "--exclude-standard")
    return (tracked + untracked).split("\0")[:-1]


@dataclass(frozen=True)
class Entry:
    mode: str
    object: str
    path: str


def _entries(root: Path, commit: str) -> Iterator[Entry]:
    for line in _git(root, "ls-tree", "-r", "-l", "-z", commit).split("\0")[:-1]:
        facts, _, path = line.partition("\t")
        mode, _, name, size = facts.split()
        if not (size.isdigit() and int(size) > LARGEST_FILE):
            yield Entry(mode, name, path)


@contextmanager
def copy_at(root: Path, commit: str) -> Iterator[Path]:
    """A scratch copy of the root's folder at the commit. `git archive` would leave out `export-ignore` files."""
    with tempfile.TemporaryDirectory(prefix="toolcost-base-") as scratch, _start(root, "cat-file", "--batch") as reader:
        copy = Path(scratch).resolve() / root.name
        copy.mkdir(exist_ok=True)
        for entry in _entries(root, commit):
            target = copy / entry.path
            if not Path(os.path.realpath(target)).is_relative_to(copy):
                continue
            target.parent.mkdir(parents=True, exist_ok=True)
            if entry.mode == "160000":  # a submodule, whose history is not here: take it as unchanged
                if (root / entry.path).is_dir():
                    shutil.copytree(root / entry.path, target, symlinks=True, dirs_exist_ok=True)
            elif entry.mode == "120000" and (root / entry.path).is_symlink():
                target.symlink_to(os.fsdecode(_content(reader, entry)))
            else:
                target.write_bytes(_content(reader, entry))
        yield copy


def _content(reader: "subprocess.Popen[bytes]", entry: Entry) -> bytes:
    assert reader.stdin and reader.stdout
    reader.stdin.write(f"{entry.object}\n".encode())
    reader.stdin.flush()
    header = reader.stdout.readline().split()
    if len(header) != 3:
        raise ToolcostError(f"--base: this clone lacks {entry.path} at the base. Clone it without --filter.")
    return reader.stdout.read(int(header[2]) + 1)[:-1]
