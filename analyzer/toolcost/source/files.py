"""Reads a project's files, once each, and nothing outside its root."""

import os
import stat
from importlib.util import decode_source
from pathlib import Path
from typing import Literal

from toolcost.source.cache import digest
from toolcost.source.limits import MAX_FILE_BYTES, Unreadable

Kind = Literal["file", "folder"]


class Missing(Unreadable):
    """There is no regular file at the path, so no code is being overlooked."""


class TooLarge(Unreadable):
    def __init__(self, status: os.stat_result) -> None:
        super().__init__(f"larger than {MAX_FILE_BYTES // 1_000_000} MB")
        self.stamp = f"{status.st_size} {status.st_ctime_ns}"  # stands for the content, which is not read


class Files:
    """Paths are posix strings, absolute or relative to the root, which is itself ""."""

    def __init__(self, root: Path) -> None:
        self.root = root.resolve()
        self._prefix = os.path.join(self.root, "")
        self._real_folders: dict[str, str] = {}
        self._contents: dict[str, bytes | Unreadable] = {}
        self._lines: dict[str, list[str]] = {}
        self._digests: dict[str, bytes] = {}
        self._listings: dict[str, dict[str, Kind] | None] = {}

    def real(self, path: str) -> str:
        """The absolute path with its links followed."""
        if "\0" in path or not is_storable(path):
            raise Missing("not a valid path")
        folder, name = os.path.split(os.path.join(self._prefix, path))
        if folder not in self._real_folders:
            self._real_folders[folder] = _followed(folder)
        real = os.path.join(self._real_folders[folder], name)
        if name in ("", ".", "..") or os.path.islink(real):
            real = _followed(real)
        if not (real + os.sep).startswith(self._prefix):
            raise Unreadable("leads outside the project")
        return real

    def relative(self, path: str) -> str:
        """From the root, with its links followed."""
        return self.real(path)[len(self._prefix) :].replace(os.sep, "/")

    def kind(self, path: str) -> Kind | None:
        try:
            mode = os.lstat(self.real(path)).st_mode
        except (Unreadable, OSError):
            return None
        return "file" if stat.S_ISREG(mode) else "folder" if stat.S_ISDIR(mode) else None

    def size(self, path: str) -> int:
        try:
            return os.lstat(self.real(path)).st_size
        except (Unreadable, OSError):
            return 0

    def listing(self, folder: str) -> dict[str, Kind] | None:
        """A folder's regular files and folders, sorted by name."""
        if folder not in self._listings:
            try:
                with os.scandir(self.real(folder)) as entries:
                    kinds = {entry.name: self._kind_of(entry) for entry in entries if is_storable(entry.name)}
                self._listings[folder] = {name: kind for name, kind in sorted(kinds.items()) if kind}
            except (Unreadable, OSError):
                self._listings[folder] = None
        return self._listings[folder]

    def _kind_of(self, entry: os.DirEntry[str]) -> Kind | None:
        if entry.is_symlink():
            return self.kind(entry.path)
        return "file" if entry.is_file() else "folder" if entry.is_dir() else None

    def read(self, path: str) -> bytes | Unreadable:
        if path not in self._contents:
            try:
                self._contents[path] = self._read(path)
            except Unreadable as problem:
                self._contents[path] = problem.with_traceback(None)
            except OSError as error:
                kind = Unreadable if isinstance(error, PermissionError) else Missing
                self._contents[path] = kind(f"cannot be read: {error.strerror}")
        return self._contents[path]

    def _read(self, path: str) -> bytes:
        real = self.real(path)
        status = os.lstat(real)
        if not stat.S_ISREG(status.st_mode):  # opening a named pipe would wait for ever
            raise Missing("not a regular file")
        if status.st_size > MAX_FILE_BYTES:
            raise TooLarge(status)
        with open(real, "rb", buffering=0) as file:
            return file.readall()

    def content(self, path: str) -> bytes:
        """Empty for a file that cannot be read."""
        content = self.read(path)
        return content if isinstance(content, bytes) else b""

    def text(self, path: str) -> str | None:
        """A UTF-8 file as Python's text mode reads it, without a byte order mark."""
        content = self.read(path)
        if not isinstance(content, bytes):
            return None
        return content.decode("utf-8-sig", errors="replace").replace("\r\n", "\n").replace("\r", "\n")

    def lines(self, path: str) -> list[str]:
        if path not in self._lines:
            content = self.content(path)
            try:
                text = decode_source(content)
            except (SyntaxError, LookupError, ValueError):
                text = content.decode("utf-8-sig", errors="replace")
            self._lines[path] = text.split("\n")
        return self._lines[path]

    def digest(self, path: str) -> bytes:
        if path not in self._digests:
            content = self.read(path)
            problem = (
                content.stamp
                if isinstance(content, TooLarge)
                else str(content)
                if isinstance(content, Unreadable)
                else ""
            )
            self._digests[path] = digest(self.content(path), problem)
        return self._digests[path]


def _followed(path: str) -> str:
    try:
        return os.path.realpath(path, strict=True)  # otherwise a loop of links ends the following early
    except (OSError, RecursionError):
        raise Missing("no such file") from None


def is_storable(name: str) -> bool:
    """False for a file name whose bytes are not UTF-8, which neither JSON nor the cache can hold."""
    return name.isascii() or name == name.encode(errors="replace").decode()


def join(folder: str, name: str) -> str:
    return f"{folder}/{name}" if folder and name else folder or name


def parent(path: str) -> str:
    return path.rpartition("/")[0]
