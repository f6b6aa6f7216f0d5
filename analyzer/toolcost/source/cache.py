"""Bytes stored under keys in the user's cache folder. Whatever goes wrong with it is only a miss."""

import functools
import hashlib
import os
import sys
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

import msgspec

from toolcost.source.limits import MAX_CACHE_BYTES, MAX_CACHE_ENTRIES
from toolcost.source.root import repository_of

_DIGEST_BYTES = 16
_SUFFIX = ".entry"


def digest(*parts: bytes | str) -> bytes:
    state = hashlib.sha256()
    for part in parts:
        data = part.encode(errors="surrogatepass") if isinstance(part, str) else part
        state.update(len(data).to_bytes(8))
        state.update(data)
    return state.digest()[:_DIGEST_BYTES]


class Cache(msgspec.Struct, frozen=True):
    """`Cache()` stores nothing."""

    folder: str | None = None
    salt: bytes = b""

    @classmethod
    def open(cls, root: Path) -> "Cache":
        """The user's cache, unless the checked repository could have supplied it."""
        folder = Path(os.path.realpath(_user_folder()))
        untrusted = (root.resolve(), repository_of(root.resolve()), repository_of(Path.cwd()))
        if any(place and folder.is_relative_to(place) for place in untrusted):
            return cls()
        with suppress(OSError):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        return cls(str(folder), _installation())

    def get(self, *key: bytes | str) -> bytes | None:
        if self.folder is None:
            return None
        name, path = self._entry(key)
        try:
            with open(path, "rb", buffering=0) as file:
                stored = file.readall()
        except OSError:
            return None
        with suppress(OSError):
            os.utime(path)  # `trim` drops what was used longest ago
        check, data = stored[:_DIGEST_BYTES], stored[_DIGEST_BYTES:]
        data = _masked(data, check, key)
        return data if check == digest(name, *key, data) else None

    def put(self, data: bytes, *key: bytes | str) -> None:
        if self.folder is None:
            return
        name, path = self._entry(key)
        draft = f"{path}.{os.getpid()}{_SUFFIX}"
        with suppress(OSError):
            with open(draft, "wb") as file:
                check = digest(name, *key, data)
                file.write(check + _masked(data, check, key))
            os.replace(draft, path)

    def trim(self) -> None:
        if self.folder is None:
            return
        with suppress(OSError), os.scandir(self.folder) as listing:
            entries = [entry for entry in listing if entry.name.endswith(_SUFFIX)]
            size = 0
            for count, entry in enumerate(sorted(entries, key=lambda entry: -entry.stat().st_mtime_ns), start=1):
                size += entry.stat().st_size
                if size > MAX_CACHE_BYTES or count > MAX_CACHE_ENTRIES:
                    os.unlink(entry)

    def _entry(self, key: tuple[bytes | str, ...]) -> tuple[str, str]:
        name = digest(self.salt, *key).hex()
        return name, f"{self.folder}{os.sep}{name}{_SUFFIX}"


def _masked(data: bytes, check: bytes, key: tuple[bytes | str, ...]) -> bytes:
    """Masks or unmasks an entry. Parsed source holds any secret that is written in it.

    A key holds the digests of the files behind the entry, so only someone who has those files can read it.
    """
    mask = hashlib.shake_128(digest("mask", check, *key)).digest(len(data))
    return (int.from_bytes(data) ^ int.from_bytes(mask)).to_bytes(len(data))


def _user_folder() -> str:
    if os.path.isabs(chosen := os.environ.get("XDG_CACHE_HOME", "")):
        return os.path.join(chosen, "toolcost")
    import platformdirs

    return platformdirs.user_cache_dir("toolcost", appauthor=False)


@functools.cache
def _installation() -> bytes:
    """A digest of toolcost's own code and data, and of the versions of Python and of every installed package."""
    # The folders' names hold the versions; importlib.metadata takes a tenth of a warm run just to import.
    installed = Path(msgspec.__file__).parent.parent.glob("*.dist-info")
    parts: list[bytes | str] = [sys.version, *sorted(package.name for package in installed)]
    for package in filter(None, map(find_spec, ("toolcost", "toolcost_rules"))):
        for folder, folders, names in os.walk(os.path.dirname(package.origin or "")):
            folders[:] = sorted(set(folders) - {"__pycache__"})
            for name in sorted(names):
                if not name.endswith(".gz"):  # the vocabulary is large, and its name is its version
                    with suppress(OSError), open(os.path.join(folder, name), "rb") as file:
                        parts += name, file.read()
    return digest(*parts)
