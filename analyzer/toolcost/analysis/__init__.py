"""From paths to the requests that the code there sends."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from toolcost.analysis.code import analyse_code
from toolcost.analysis.configured import configured, read_catalogue
from toolcost.analysis.record import Record, encode
from toolcost.config import Settings
from toolcost.model.cause import Place
from toolcost.model.errors import ToolcostError
from toolcost.model.request import Request
from toolcost.source.cache import Cache, digest
from toolcost.source.files import Files, is_storable
from toolcost.source.ignores import Ignore
from toolcost.source.project import Project
from toolcost.source.root import existing, find_root
from toolcost.source.writing import note_inputs

__all__ = ["Analysis", "Skipped", "analyse", "find_root"]

_PYTHON_SUFFIXES = (".py", ".pyi", ".pyw", "")


class Skipped(NamedTuple):
    path: str
    reason: str


@dataclass(frozen=True)
class Analysis:
    root: Path
    requests: tuple[Request, ...] = ()
    skipped: tuple[Skipped, ...] = ()
    ignores: tuple[Ignore, ...] = ()
    files: int = 0
    cache: Cache = field(default=Cache(), compare=False)  # stores nothing if the analysis was asked to use none
    _texts: Files | None = field(default=None, compare=False, repr=False)

    def source_line(self, place: Place) -> str:
        """The line on which a place starts; empty if it cannot be read."""
        lines = (self._texts or Files(self.root)).lines(place.path)
        return lines[place.line - 1] if 0 < place.line <= len(lines) else ""

    @functools.cached_property
    def digest(self) -> bytes:
        """Equal for equal analyses, so it can key what is derived from one. It does not cover `source_line`."""
        record = Record(requests=list(self.requests), skipped=dict(self.skipped), ignores=list(self.ignores))
        return digest(str(self.root), str(self.files), encode(record) or repr(record))


def analyse(paths: Sequence[str | Path], root: Path, settings: Settings, *, use_cache: bool = True) -> Analysis:
    root = root.resolve()
    named = sorted({_relative(path, root) for path in paths or [Path.cwd()]})
    tool_lists = [path for path in named if path.lower().endswith(".json") and (root / path).is_file()]
    cache = Cache.open(root) if use_cache else Cache()
    project = Project(
        root, named=[path for path in named if path not in tool_lists], exclude=settings.exclude, cache=cache
    )
    catalogue = functools.cache(functools.partial(read_catalogue, project.files))
    catalogues = [catalogue(path) for path in tool_lists]
    found = project.search.under(project.named)
    code = analyse_code(project, found.python, settings.wrappers, cache) if found.python else Record()
    read = (path for method, path, _, _ in code.questions if method in ("module", "read_text"))
    note_inputs(root / path for path in (*found.python, *read))
    # Excluding a file is how a user accepts that it cannot be read, even where it is imported.
    checked = set(found.python)
    skipped = {path: why for path, why in code.skipped.items() if path in checked or not project.walker.excludes(path)}
    return Analysis(
        root=root,
        requests=tuple(configured(request, settings, catalogue) for request in (*code.requests, *catalogues)),
        skipped=tuple(map(Skipped._make, sorted((skipped | found.problems).items()))),
        ignores=tuple(code.ignores),
        files=len(found.python) + len(tool_lists),
        cache=cache,
        _texts=project.files,
    )


def _relative(given: str | Path, root: Path) -> str:
    path = existing(given)
    if not path.is_relative_to(root):
        raise ToolcostError(f"{given} is outside the project, {root}")
    if not (path.is_dir() or (path.is_file() and path.suffix.lower() in (*_PYTHON_SUFFIXES, ".json"))):
        raise ToolcostError(f"{given} is not a folder, a Python file or a JSON tool list")
    relative = "/".join(path.relative_to(root).parts)
    if not is_storable(relative):
        raise ToolcostError(f"{given!a}: the name is not UTF-8")
    return relative
