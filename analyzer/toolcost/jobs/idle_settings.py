"""Settings that a user would expect to apply to a run, and that do not."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from toolcost.analysis import Analysis
from toolcost.config import Settings
from toolcost.config.file import settings_file
from toolcost.results.place import shown_path


def idle_settings(analysis: Analysis, settings: Settings, paths: Sequence[Path]) -> list[str]:
    agents = [(request.name, request.place.path) for request in analysis.requests if request.place]
    whole_project = analysis.root in [path.resolve() for path in paths]
    tables = settings.unmatched_tables(agents) if whole_project else []
    return [
        *(f"The settings for {key!r} match no agent, so they were not used." for key in tables),
        *nested_settings(analysis.root, [analysis.root / path for _, path in agents]),
    ]


def nested_settings(root: Path, files: Iterable[Path]) -> Iterator[str]:
    """One sentence for each folder between the root and these files that has settings of its own."""
    for folder in sorted({folder for file in files for folder in file.parents if root in folder.parents}):
        if file := settings_file(folder):
            shown = shown_path(file.relative_to(root).as_posix(), root)
            yield f"The settings in {shown} were not used. They apply when its folder is the only PATH."
