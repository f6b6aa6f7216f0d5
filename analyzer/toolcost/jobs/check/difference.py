"""How a commit differs from the working tree, as git sees it. All else, such as what git ignores, is in both."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from toolcost.jobs.check import checkout
from toolcost.jobs.check.blobs import write_blobs
from toolcost.jobs.check.checkout import SUBMODULE
from toolcost.model.errors import ToolcostError
from toolcost.model.paths import join
from toolcost.source import git
from toolcost.source.files import View

DEEPEN = "Run `git fetch --unshallow`, or check out with full history (`fetch-depth: 0`, `GIT_DEPTH: 0`)."
ABSENT, LINK = "000000", "120000"  # modes


def merge_base(root: Path, ref: str) -> str:
    if git.repository_of(root) is None:
        raise ToolcostError(f"--base needs git history, and {root} is not in a git repository. Leave --base out.")
    shallow = git.output(root, "rev-parse", "--is-shallow-repository").strip() == b"true"
    if not (commit := git.answer(root, "rev-parse", "--verify", "--end-of-options", f"{ref}^{{commit}}")):
        raise ToolcostError(
            f"--base: git knows no commit {ref!r}. Check the name (it may need `origin/`), or fetch that branch."
            + f" This clone is shallow. {DEEPEN}" * shallow
        )
    if not (common := git.answer(root, "merge-base", commit, "HEAD")):
        remedy = f" in this shallow clone. {DEEPEN}" if shallow else ". Name a branch or commit that HEAD comes from."
        raise ToolcostError(f"--base: {ref!r} and HEAD have no commit in common{remedy}")
    return common


class _Entry(NamedTuple):
    old_mode: str
    mode: str
    old_object: str
    old_path: str
    path: str


@dataclass
class Difference:
    """Paths are relative to the root."""

    root: Path
    scratch: Path
    present: set[str] = field(default_factory=set)  # what the working tree has that differs from the commit
    contents: dict[str, str] = field(default_factory=dict)
    links: dict[str, str] = field(default_factory=dict)
    former_paths: dict[str, str] = field(default_factory=dict)  # of renamed files
    outside_checkout: list[str] = field(default_factory=list)
    doubts: dict[str, str] = field(default_factory=dict)  # a sentence for each submodule that needs one

    @property
    def view(self) -> View:
        return View(hidden=frozenset(self.present), contents=self.contents, links=self.links)

    def add(self, commit: str, folder: str = "", former_folder: str = "") -> None:
        """Compare the repository in this folder, and its submodules."""
        repository = self.root / folder
        entries = _changed(repository, commit)
        would_hold, absent = checkout.sparse_rules(repository), set(checkout.not_checked_out(repository))
        self.present.update(join(folder, path) for path in checkout.untracked(repository))
        recorded, former = checkout.submodules(repository), {}
        for entry in entries:
            path, old_path = join(folder, entry.path), join(former_folder, entry.old_path)
            is_here = entry.mode != ABSENT and entry.path not in absent
            was_here = entry.old_mode != ABSENT and would_hold(entry.old_path)
            if not is_here and (entry.path in absent or not was_here):
                # A file that was moved out of the checkout has not been deleted.
                self.outside_checkout.append(path)
            elif entry.old_mode == entry.mode == SUBMODULE:
                self._add_submodule(entry.old_object, recorded.pop(entry.path, ""), path, old_path)
            else:
                recorded.pop(entry.path, None)
                if is_here:
                    self.present.add(path)
                if entry.old_mode == SUBMODULE:
                    self.doubts[old_path] = f"The submodule {old_path} was removed, so it was not compared."
                elif entry.old_mode != ABSENT:
                    former[entry.old_path] = entry
                    if path != old_path:
                        self.former_paths[path] = old_path
        if folder != former_folder:
            former = self._moved(commit, folder, former_folder)
        objects = {path: entry.old_object for path, entry in former.items()}
        for path, file in write_blobs(repository, commit, objects, self.scratch).items():
            if former[path].old_mode == LINK:
                self.links[join(former_folder, path)] = os.fsdecode(file.read_bytes())
            else:
                self.contents[join(former_folder, path)] = str(file)
        for path, name in recorded.items():
            self._add_submodule(name, name, join(folder, path), join(former_folder, path))

    def _add_submodule(self, commit: str, recorded: str, folder: str, former_folder: str) -> None:
        repository = self.root / folder
        if not os.path.exists(repository / ".git"):
            if commit != recorded:
                self.doubts[folder] = (
                    f"The submodule {folder} changed but is not checked out, so it was not compared. "
                    "Run `git submodule update --init --recursive`."
                )
            return
        if git.answer(repository, "cat-file", "-e", f"{commit}^{{tree}}") is None:
            raise ToolcostError(
                f"--base: the submodule {folder} lacks its commit at the base. Run `git fetch origin {commit}` in it."
            )
        if recorded != commit and (head := git.answer(repository, "rev-parse", "HEAD") or "") != recorded:
            self.doubts[folder] = (
                f"The submodule {folder} was compared as it is checked out, at {head[:8]}, "
                f"but the change records {recorded[:8]}. Run `git submodule update`."
            )
        self.add(commit, folder, former_folder)

    def _moved(self, commit: str, folder: str, former_folder: str) -> dict[str, _Entry]:
        """Every file of a submodule that lay elsewhere."""
        self.present.add(folder)
        entries = {}
        for line in git.fields(self.root / folder, "ls-tree", "-r", "-z", commit):
            facts, _, path = line.partition("\t")
            mode, _, name = facts.split()
            self.former_paths.setdefault(join(folder, path), join(former_folder, path))
            if mode != SUBMODULE:
                entries[path] = _Entry(mode, mode, name, path, path)
        return entries


def _changed(repository: Path, commit: str) -> list[_Entry]:
    """`git diff` would write the index, so files whose dates alone have changed are weeded out here."""
    command = "diff-index", "-z", "--relative", "--ignore-submodules=dirty"
    try:
        fields = git.fields(repository, *command, "-M", commit, "--")
    except git.GitError:  # a partial clone lacks the contents that show an inexact rename
        fields = git.fields(repository, *command, "-M100%", commit, "--")
    entries = list(_entries(iter(fields)))
    doubtful = [
        entry
        for entry in entries
        if entry.mode == entry.old_mode
        and entry.path == entry.old_path
        and entry.mode not in (LINK, SUBMODULE)
        and (repository / entry.path).is_file()
        and entry.path.isprintable()
        and not entry.path.startswith('"')
    ]
    listed = "".join(f"{entry.path}\n" for entry in doubtful)
    names = (git.answer(repository, "hash-object", "--stdin-paths", given=os.fsencode(listed)) or "").split()
    same = {entry for entry, name in zip(doubtful, names, strict=False) if name == entry.old_object}
    return [entry for entry in entries if entry not in same]


def _entries(fields: Iterator[str]) -> Iterator[_Entry]:
    for facts in fields:
        old_mode, mode, old_object, _, status = facts.removeprefix(":").split()
        old_path = next(fields)
        yield _Entry(old_mode, mode, old_object, old_path, next(fields) if status[0] in "RC" else old_path)
