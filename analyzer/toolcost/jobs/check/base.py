"""The base revision, analysed under today's settings so that only the code differs."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import TypeVar

from toolcost.analysis import Analysis, Skipped, analyse
from toolcost.analysis.configured import read_catalogue
from toolcost.config import Settings
from toolcost.config.settings import AgentTable
from toolcost.jobs.check import git
from toolcost.jobs.check.edits import Edits
from toolcost.model.errors import ToolcostError
from toolcost.source.files import Files

Table = TypeVar("Table", bound=AgentTable)


@dataclass(frozen=True)
class Base:
    ref: str
    commit: str
    analysis: Analysis
    paths: Sequence[Path]
    edits: Edits


@contextmanager
def open_base(ref: str, root: Path, paths: Sequence[Path], settings: Settings, *, use_cache: bool) -> Iterator[Base]:
    commit = git.merge_base(root, ref)
    renames = git.former_paths(root, commit)
    with git.copy_at(root, commit) as copy:
        edits = Edits(copy, root, renames, git.touched_paths(root, commit))
        broken: list[Skipped] = []

        @cache
        def is_tool_list(path: str) -> bool:
            try:
                read_catalogue(Files(copy), path)
            except ToolcostError as error:
                if (copy / path).is_file():
                    broken.append(Skipped(path, str(error)))
                return False
            return True

        def with_former_tool_files(table: Table) -> Table:
            files = tuple(filter(is_tool_list, map(edits.former_path, table.tool_files)))
            return table.model_copy(update={"tool_files": files}) if table.tool_files else table

        agents = {key: with_former_tool_files(table) for key, table in settings.agents.items()}
        former_settings = with_former_tool_files(settings).model_copy(update={"agents": agents})
        former = [
            copy / path
            for path in _former_paths(root, paths, renames)
            if (is_tool_list(path) if path.lower().endswith(".json") else (copy / path).exists())
        ]
        analysis = analyse(former, copy, former_settings, use_cache=use_cache) if former else Analysis(copy)
        yield Base(ref, commit, replace(analysis, skipped=(*analysis.skipped, *broken)), former, edits)


def _former_paths(root: Path, paths: Sequence[Path], renames: dict[str, str]) -> list[str]:
    """The paths named, and the former names of the Python files that were moved into them."""
    named = [path.relative_to(root).as_posix() for path in paths]

    def is_inside(path: str) -> bool:
        return any(Path(path).is_relative_to(folder) for folder in named)

    moved_in = [old for new, old in renames.items() if old.endswith(".py") and is_inside(new) and not is_inside(old)]
    return list(dict.fromkeys([*(renames.get(path, path) for path in named), *moved_in]))
