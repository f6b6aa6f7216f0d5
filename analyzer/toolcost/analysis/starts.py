"""Which files inference starts from."""

import mmap
import re
from collections.abc import Collection, Iterable

from toolcost.libraries.discover import START_PATTERN
from toolcost.source.files import Files, Missing, TooLarge
from toolcost.source.limits import MAX_SCANNED_BYTES


def starting_files(files: Files, paths: Iterable[str], named: Collection[str], wrappers: Iterable[str]) -> list[str]:
    """Those that may hold agent code, whether or not they can be read."""
    patterns = [re.compile(START_PATTERN)]
    patterns += [re.compile(rb"%s\b" % re.escape(name.rpartition(".")[2].encode())) for name in wrappers]
    return [path for path in paths if path in named or _may_match(files, path, patterns)]


def _may_match(files: Files, path: str, patterns: list[re.Pattern[bytes]]) -> bool:
    content = files.read(path)
    if isinstance(content, bytes):
        return any(pattern.search(content) for pattern in patterns)
    if isinstance(content, TooLarge) and files.size(path) <= MAX_SCANNED_BYTES:
        try:
            with open(files.real(path), "rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as mapped:
                return any(pattern.search(mapped) for pattern in patterns)
        except (OSError, ValueError):
            return True
    return not isinstance(content, Missing)
