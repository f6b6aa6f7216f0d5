"""Finds the settings files that bear on some paths, and opens the project without what they exclude."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from toolcost.config import Settings, SettingsFile
from toolcost.config.file import FILE_NAMES
from toolcost.config.layers import SettingsFiles
from toolcost.model.paths import parent, upwards
from toolcost.source.cache import Cache
from toolcost.source.files import Files, Missing
from toolcost.source.limits import Unreadable
from toolcost.source.project import Project
from toolcost.source.walk import Walker, exclusion_list


def settings_in(files: Files) -> SettingsFiles:
    """The settings files as a view has them."""

    def locate(path: str) -> Path | None:
        try:
            return Path(files.real(path))
        except Missing:
            return None
        except Unreadable:  # a link to settings that are kept outside the repository
            return files.root / path

    return SettingsFiles(locate)


def open_project(
    files: Files, sources: Sequence[str], tool_lists: Sequence[str], settings: Settings, cache: Cache
) -> tuple[Project, tuple[SettingsFile, ...]]:
    starts = [path if files.kind(path) == "folder" else parent(path) for path in (*sources, *tool_lists)]
    known = {file.folder: file for folder in starts for file in settings.files.over(folder)}
    while True:
        exclude = exclusions(known.values())
        project = Project(files.root, named=sources, exclude=exclude, cache=cache, view=files.view)
        found = project.search.under(sources)
        holders = {parent(path) for path in (*found.python, *(x for x in found.data if x.endswith(FILE_NAMES)))}
        # Below a file that excludes something, only the next walk tells which settings files count.
        excluding: set[str] = set()
        for folder in sorted({above for holder in holders for above in upwards(holder)} - set(known)):
            if excluding.isdisjoint(upwards(folder)) and (file := settings.files.of(folder)):
                known[folder] = file
                if file.has_exclusions:
                    excluding.add(folder)
        if not excluding:
            return project, tuple(file for _, file in sorted(known.items()))


def exclusions(files: Iterable[SettingsFile]) -> list[str]:
    return [rule for file in files if file.has_exclusions for rule in exclusion_list(file.folder, file.top.exclude)]


def is_excluded(project: Project, settings: Settings, path: str) -> bool:
    """By the settings over that path, which may be another team's."""
    return bool(Walker(project.files, exclusions(settings.files.over(parent(path)))).excludes(path))
