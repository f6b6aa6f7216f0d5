"""The one place that runs git, always so that it fetches nothing, writes no index and starts no monitor."""

import os
import subprocess
from pathlib import Path

from toolcost.model.errors import ToolcostError

_OPTIONS = ("-c", "core.fsmonitor=false", "-c", "safe.bareRepository=explicit", "-c", "protocol.allow=never")
_VARIABLES = {"GIT_NO_LAZY_FETCH": "1", "GIT_OPTIONAL_LOCKS": "0", "GIT_ALLOW_PROTOCOL": "", "GIT_TERMINAL_PROMPT": "0"}
# Git sets these for its hooks, where they may name another repository.
_HOOK_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX")


class GitError(ToolcostError):
    pass


def repository_of(folder: Path) -> Path | None:
    return next((above for above in (folder, *folder.parents) if os.path.exists(above / ".git")), None)


def start(folder: Path, *args: str) -> "subprocess.Popen[bytes]":
    environment = {name: value for name, value in os.environ.items() if name not in _HOOK_VARIABLES} | _VARIABLES
    # `git commit --all` and `git commit FILE` show their hooks what is being committed in an index of its own.
    if (index := os.environ.get("GIT_INDEX_FILE")) and repository_of(folder) == repository_of(Path.cwd().resolve()):
        environment["GIT_INDEX_FILE"] = os.path.join(repository_of(folder) or "", index)
    command, pipe = ["git", *_OPTIONS, *args], subprocess.PIPE
    try:
        return subprocess.Popen(command, cwd=folder, env=environment, stdin=pipe, stdout=pipe, stderr=pipe)
    except OSError as error:
        raise GitError(f"this needs git, which cannot be run: {error.strerror}. Is it on PATH?") from None


def output(folder: Path, *args: str, given: bytes = b"") -> bytes:
    with start(folder, *args) as process:
        printed, complaint = process.communicate(given)
    if process.returncode:
        raise GitError(f"git says: {complaint.decode(errors='replace').strip()}")
    return printed


def fields(folder: Path, *args: str, given: bytes = b"") -> list[str]:
    """The output of a command that was given `-z`."""
    return os.fsdecode(output(folder, *args, given=given)).split("\0")[:-1]


def answer(folder: Path, *args: str, given: bytes = b"") -> str | None:
    """None if git fails, as it does to say no."""
    try:
        return os.fsdecode(output(folder, *args, given=given)).removesuffix("\n")
    except GitError:
        return None
