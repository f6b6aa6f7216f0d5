"""What a Python project's own files say about where its code is and what it depends on."""

import posixpath
import re
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from toolcost.model.paths import join, parent
from toolcost.source.files import Files

PROJECT_FILES = ("pyproject.toml", "setup.py", "setup.cfg", "requirements.txt", "Pipfile")
_REQUIREMENTS_FILE = re.compile(r"requirements.*\.(txt|in)")
_NAME = re.compile(r"\s*([A-Za-z0-9][\w.-]*)\s*(?:$|[\[(<>=!~;@#])")
# `-e ../lib`, `./lib[extra]`, `lib @ file:../lib`, and `lib @ {root:uri}/../lib` as Hatch and PDM write it.
_LOCAL = re.compile(
    r"""\s*(?:(?:-e|--editable)[\s=]*)?(?:[\w.\[\],-]+\s*@\s*)?
    (?:(?:file:/*)?(?:\{root:uri\}|\$\{PROJECT_ROOT\})/|file:)?
    (?P<path>\.[^\s\[;\#]*|[\w.-]+/[^\s\[;\#]*)""",
    re.VERBOSE,
)
_INCLUDED = re.compile(r"\s*(?:-r|--requirement)[\s=]*(\S+)")
_SETUP_NAME = re.compile(r"""(?m)(?:^|[\s(])name\s*=\s*["']?([\w.-]+)""")
_SETUP_FOLDER = re.compile(
    r"""package_dir\s*=\s*(?:\{\s*["']{2}\s*:\s*["']|=\s*)([\w./-]+)|\bwhere\s*=\s*["']?([\w./-]+)"""
)


@dataclass(frozen=True)
class Manifest:
    """Paths are relative to the root, and names are `normalized`."""

    name: str
    bases: tuple[str, ...]  # the folders that hold its top-level modules
    paths: tuple[str, ...]  # the folders that it depends on
    requires: tuple[str, ...]  # the names that it depends on


def normalized(name: str) -> str:
    return re.sub(r"[-_.]+", "_", name).lower()


def read_manifest(files: Files, folder: str) -> Manifest:
    """A file that cannot be parsed says nothing: the folder and its `src/` are still searched."""
    project, pipfile = (_toml(files, join(folder, name)) for name in ("pyproject.toml", "Pipfile"))
    setup = "\n".join(files.text(join(folder, name)) or "" for name in ("setup.cfg", "setup.py"))
    names = [*_texts(project, "project.name"), *_texts(project, "tool.poetry.name"), *_SETUP_NAME.findall(setup)]
    bases = [
        *_texts(project, "tool.setuptools.package-dir."),
        *_texts(project, "tool.setuptools.packages.find.where"),
        *_texts(project, "tool.poetry.packages.from"),
        *_texts(project, "tool.uv.build-backend.module-root"),
        *_texts(project, "tool.pdm.build.package-dir"),
        *map(parent, _texts(project, "tool.hatch.build.targets.wheel.packages")),
        *map("".join, _SETUP_FOLDER.findall(setup)),
    ]
    requirements = [
        *_texts(project, "project.dependencies"),
        *_texts(project, "project.optional-dependencies.*"),
        *_texts(project, "dependency-groups.*"),
        *_requirement_lines(files, folder),
    ]
    tables = [
        *_values(project, "tool.uv.sources"),
        *_values(project, "tool.poetry.dependencies"),
        *_values(project, "tool.poetry.group.*.dependencies"),
        *_values(pipfile, "packages"),
    ]
    local = [found["path"] for line in requirements if (found := _LOCAL.match(line))]
    # pip reads a path from the folder that it runs in, which is as often the root.
    paths = [*_from_root(folder, [*_texts(tables, "*.path"), *local]), *_from_root("", local)]
    requires = [
        *(named[1] for line in requirements if (named := _NAME.match(line))),
        *(name for table in tables if isinstance(table, dict) for name in table),
    ]
    return Manifest(
        name=normalized(names[0]) if names else "",
        bases=_from_root(folder, [*bases, "", "src"]),
        paths=tuple(path for path in paths if files.kind(path) == "folder"),
        requires=tuple(dict.fromkeys(map(normalized, requires))),
    )


def _from_root(folder: str, paths: list[str]) -> tuple[str, ...]:
    joined = (posixpath.normpath(posixpath.join(folder, path)) for path in paths)
    return tuple(dict.fromkeys("" if path == "." else path for path in joined if not path.startswith(("/", ".."))))


def _requirement_lines(files: Files, folder: str) -> Iterator[str]:
    listed = [join(folder, name) for name in files.listing(folder) or () if _REQUIREMENTS_FILE.fullmatch(name)]
    for path in listed:  # grows as files include others
        for line in (files.text(path) or "").splitlines():
            if included := _INCLUDED.match(line):
                listed += [each for each in _from_root(parent(path), [included[1]]) if each not in listed]
            else:
                yield line


def _toml(files: Files, path: str) -> dict[str, Any]:
    try:
        return tomllib.loads(files.text(path) or "")
    except (ValueError, RecursionError):
        return {}


def _values(data: object, keys: str | None) -> Iterator[object]:
    """What lies under dotted keys, in every item of a list on the way. `*` stands for every key."""
    if isinstance(data, list):
        yield from (value for item in data for value in _values(item, keys))
    elif keys is None:
        yield data
    elif isinstance(data, dict):
        first, more, rest = keys.partition(".")
        inner = list(data.values()) if first == "*" else data.get(first, [])
        yield from _values(inner, rest if more else None)


def _texts(data: object, keys: str) -> Iterator[str]:
    return (value for value in _values(data, keys) if isinstance(value, str))
