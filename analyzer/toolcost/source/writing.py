"""Writes the user's files: whole or not at all, and never over one that the command has read."""

import errno
import os
import shutil
import stat
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

_inputs: ContextVar[set[Path]] = ContextVar("inputs")


@contextmanager
def noting_inputs() -> Iterator[set[Path]]:
    """Collects what `note_inputs` is told meanwhile."""
    token = _inputs.set(noted := set[Path]())
    try:
        yield noted
    finally:
        _inputs.reset(token)


def note_inputs(paths: Iterable[Path]) -> None:
    if (noted := _inputs.get(None)) is not None:
        noted.update(paths)


def write_whole(path: Path, pieces: Iterable[bytes]) -> None:
    """Replaces a file, or a link's target, in one step. It keeps its owner and its mode."""
    if is_stream(path):
        with path.open("ab") as stream:
            stream.writelines(pieces)
        return
    target = Path(os.path.realpath(path))
    try:
        old = target.stat() if target.exists() else None
        if old and not os.access(target, os.W_OK):
            raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))
        target.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=target.parent, prefix=".toolcost-") as folder:
            draft = Path(folder, target.name)
            with draft.open("wb") as file:
                file.writelines(pieces)
                file.flush()
                os.fsync(file.fileno())
            if old:
                if (old.st_uid, old.st_gid) != (draft.stat().st_uid, draft.stat().st_gid):
                    os.chown(draft, old.st_uid, old.st_gid)
                shutil.copystat(target, draft)  # with its access control lists
                os.utime(draft)
            os.replace(draft, target)
    except OSError as error:
        raise OSError(error.errno, f"{error.strerror}; it is left as it was", str(path)) from error


def can_replace(path: Path) -> bool:
    """Whether `write_whole` may replace this file. One that is marked read-only is respected even by root."""
    target = Path(os.path.realpath(path))
    status = target.stat()
    keeps_owner = not hasattr(os, "geteuid") or os.geteuid() in (0, status.st_uid)
    return (
        bool(status.st_mode & stat.S_IWUSR)
        and keeps_owner
        and all(os.access(x, os.W_OK) for x in (target, target.parent))
    )


def is_stream(path: Path) -> bool:
    """A device, a pipe or an open descriptor, which cannot be replaced."""
    descriptor = os.path.abspath(path).startswith(("/dev/stdout", "/dev/stderr", "/dev/fd/", "/proc/"))
    return descriptor or (path.exists() and not path.is_file())
