"""Which of a project's files an import names. Nobody tells us `sys.path`, so the likely entries are tried in turn."""

import re
import sys
from collections.abc import Callable, Iterator
from functools import cached_property

from toolcost.source.files import Files, Kind, join, parent

_INIT = "__init__.py"
_PROJECT_FILES = ("pyproject.toml", "setup.py", "setup.cfg", "requirements.txt")


class Imports:
    def __init__(self, files: Files, python_files: Callable[[], tuple[str, ...]]) -> None:
        self._files = files
        self._python_files = python_files
        self._resolved: dict[tuple[str, str], str | None] = {}
        self._bases: dict[str, list[str]] = {}

    def resolve(self, name: str, importer: str, level: int) -> str | None:
        folder = parent(importer)
        if level:
            above = list(_upwards(folder))
            return self._descend(above[level - 1], name) if level <= len(above) else None
        if (name, folder) not in self._resolved:
            self._resolved[name, folder] = self._absolute(name, folder)
        return self._resolved[name, folder]

    def submodule(self, package: str, name: str) -> str | None:
        folder = parent(package) if package.rpartition("/")[2] == _INIT else package
        return self._descend("" if folder == "." else folder, name)

    def module_name(self, path: str) -> str:
        """Dotted from the parent of its outermost package; with none, from `src/` or the root."""
        packages = [folder for folder in _upwards(parent(path)) if folder and self._is_package(folder)]
        base = parent(packages[-1]) if packages else "src"
        return path.removeprefix(f"{base}/").removesuffix(".py").removesuffix("/__init__").replace("/", ".")

    def _absolute(self, name: str, folder: str) -> str | None:
        top = name.partition(".")[0]
        namespace = None
        for base in self._candidates(top, folder):
            if self._shadows_itself(base, top) or (found := self._descend(base, name)) is None:
                continue
            if found.endswith(".py"):
                return found
            if namespace is None and top not in sys.stdlib_module_names:
                namespace = found
        return namespace

    def _candidates(self, top: str, folder: str) -> Iterator[str]:
        if top in sys.stdlib_module_names:  # a `types.py` or `logging.py` further down is part of a package
            yield ""
            return
        if folder not in self._bases:
            outside = [above for above in _upwards(folder) if not above or not self._is_package(above)]
            self._bases[folder] = [base for above in outside for base in (above, join(above, "src"))]
        yield from self._bases[folder]
        if f"{top}.py" in self._names(folder):  # a script that lies inside a package
            yield folder
        if top == self._files.root.name and self._is_package(""):
            yield ".."
        yield from self._parents_of_top_packages.get(top, ())

    def _shadows_itself(self, base: str, top: str) -> bool:
        """A `providers/openai.py` that imports openai is not what `import openai` means."""
        if f"{top}.py" not in self._names(base):
            return False
        own_import = rb"(?m)^[ \t]*(?:import|from)[ \t]+%s\b" % re.escape(top.encode())
        return re.search(own_import, self._files.content(join(base, f"{top}.py"))) is not None

    @cached_property
    def _parents_of_top_packages(self) -> dict[str, list[str]]:
        parents: dict[str, list[str]] = {}
        for package in (parent(path) for path in self._python_files() if path.endswith(f"/{_INIT}")):
            base, _, name = package.rpartition("/")
            starts_project = base.endswith("/src") or any(file in self._names(base) for file in _PROJECT_FILES)
            if ("/" not in base or starts_project) and not any(map(self._is_package, filter(None, _upwards(base)))):
                parents.setdefault(name, []).append(base)
        return parents

    def _descend(self, folder: str, name: str) -> str | None:
        parts = name.split(".") if name else []
        if folder == "..":  # the root is itself the package that is named first
            folder, parts = "", parts[1:]
        for index, part in enumerate(parts, start=1):
            names, inner = self._names(folder), join(folder, part)
            is_folder = names.get(part) == "folder"
            if (
                index == len(parts)
                and names.get(f"{part}.py") == "file"
                and not (is_folder and self._is_package(inner))
            ):
                return f"{inner}.py"
            if not is_folder:
                return None
            folder = inner
        if self._is_package(folder):
            return join(folder, _INIT)
        return (folder or ".") if self._holds_python(folder) else None

    def _holds_python(self, folder: str) -> bool:
        if any(name.endswith(".py") for name in self._names(folder)):
            return True
        return folder in self._folders_with_python

    @cached_property
    def _folders_with_python(self) -> set[str]:
        return {above for folder in set(map(parent, self._python_files())) for above in _upwards(folder)}

    def _is_package(self, folder: str) -> bool:
        return _INIT in self._names(folder)

    def _names(self, folder: str) -> dict[str, Kind]:
        return self._files.listing(folder) or {}


def _upwards(folder: str) -> Iterator[str]:
    yield folder
    while folder:
        yield (folder := parent(folder))
