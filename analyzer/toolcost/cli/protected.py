"""The files that `--output` must not replace."""

import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from toolcost.model.errors import ToolcostError
from toolcost.source.limits import MAX_TOOL_FILE_BYTES
from toolcost.source.writing import is_stream

_SETTINGS = ("toolcost.toml", "pyproject.toml")
_PROJECT_FILES = re.compile(r"(?i)setup\.cfg|pipfile|\.gitignore|.*requirements.*\.(txt|in)")
# No report has these suffixes, so such a file is kept even if this command has not read it.
_BY_SUFFIX = {
    **dict.fromkeys((".py", ".pyi", ".pyw", ".ipynb"), "source code"),
    **dict.fromkeys((".j2", ".jinja", ".jinja2"), "a template"),
    **dict.fromkeys((".jsonl", ".ndjson"), "a log"),
}


def protected_as(path: Path, inputs: Iterable[Path]) -> str | None:
    """What the file is, if it must be kept. A link counts as its target."""
    if is_stream(path):
        return "a directory" if path.is_dir() else None
    names = (path, path.resolve())
    if any(name.name.lower() in _SETTINGS for name in names):
        return "a settings file"
    if not path.exists():
        return None
    if any(read.is_file() and path.samefile(read) for read in inputs):
        return "an input"
    if any(_PROJECT_FILES.fullmatch(name.name) for name in names):
        return "a project file"
    by_suffix = next(filter(None, (_BY_SUFFIX.get(name.suffix.lower()) for name in names)), None)
    return by_suffix or ("a tool list" if _is_tool_list(path.resolve()) else "a log" if _is_log(path) else None)


def _is_log(path: Path) -> bool:
    """Whether it starts with a request, as a gzipped log or a cassette of any name does."""
    from toolcost.traffic.log import read_logs
    from toolcost.traffic.record import LogEntry

    with suppress(ToolcostError, OSError):
        return isinstance(next(read_logs([str(path.absolute())])), LogEntry)
    return False


def _is_tool_list(path: Path) -> bool:
    if path.suffix.lower() != ".json" or path.stat().st_size > MAX_TOOL_FILE_BYTES:
        return False
    from toolcost.catalogue.tool_file import read_tool_file

    try:
        return any(tool.description or tool.parameters for tool in read_tool_file(path, path.name).tools)
    except ToolcostError:
        return False
