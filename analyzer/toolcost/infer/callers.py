"""Searches back from a file's anchors, by name, for the functions that lead to them."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice

from toolcost.infer import limits
from toolcost.infer.definitions import Definition, definitions_in, statements_in
from toolcost.source import ir
from toolcost.source.project import Project

IsAnchor = Callable[[ir.Function | ir.Module], bool]
_CALLED_BY_CLASS_NAME = ("__init__", "__post_init__", "__call__", "model_post_init")


@dataclass
class Route:
    """Functions and top levels that may lead to an anchor, nearest first."""

    start: str
    functions: dict[int, Definition] = field(default_factory=dict)
    modules: dict[str, None] = field(default_factory=dict)


def route_to_anchors(
    project: Project, source: ir.Module, is_anchor: IsAnchor, is_shared: Callable[[ir.Expr], bool], levels: int
) -> Route:
    """`is_shared` picks the top-level objects, such as a server, that other modules may add to."""
    route = Route(source.path)
    level = [x for x in definitions_in(source.path, source.body) if is_anchor(x.node)]
    shared: list[str] = []
    if is_anchor(source):
        route.modules[source.path] = None
        assignments = (
            x for x in statements_in(source.body) if isinstance(x, ir.Assign) and x.value and is_shared(x.value)
        )
        shared = [target.id for x in assignments for target in x.targets if isinstance(target, ir.Name)]
    budget = len(level) + limits.CALLERS
    for remaining in range(levels, -1, -1):
        level = _added(route, level, budget)
        searches: list[tuple[str, str, ir.Class | None, bool]] = [(name, source.path, None, False) for name in shared]
        searches += [(_called_as(x), x.path, x.owner, True) for x in level if x.parent is None or x.owner is None]
        shared, level = [], []
        wanted = [
            (name, called, _files(project, name, path, owner, called))
            for name, path, owner, called in searches
            if remaining
        ]
        project.prefetch(sorted({path for _, _, paths in wanted for path in paths}))
        for name, called, paths in wanted:
            for caller in filter(None, map(project.module, paths)):
                level += _users(caller, name, called)
                if name in (caller.calls if called else caller.words):
                    route.modules[caller.path] = None
    return route


def _added(route: Route, found: list[Definition], budget: int) -> list[Definition]:
    added = []
    for definition in found:
        current: Definition | None = definition
        while (
            current
            and id(current.node) not in route.functions
            and (len(route.functions) < budget or current is not definition)
        ):
            route.functions[id(current.node)] = current
            added.append(current)
            current = current.parent
    return added


def _called_as(definition: Definition) -> str:
    by_class = definition.owner and definition.node.name in _CALLED_BY_CLASS_NAME
    return definition.owner.name if definition.owner and by_class else definition.node.name


def _users(source: ir.Module, name: str, called: bool) -> Iterator[Definition]:
    """A function that is only passed on, to a thread or a framework, counts as called."""
    for definition in definitions_in(source.path, source.body):
        node = definition.node
        if name in node.calls or (
            name in node.words and all(x.name != name for x in node.parameters) and (not called or "_" in name)
        ):
            yield definition


def _files(project: Project, name: str, home: str, owner: ir.Class | None, called: bool) -> list[str]:
    """Other files count if they name where it is defined, or if the name is so rare that they must mean it."""
    *_, package, module = ["", *project.module_name(home).split(".")]
    using = _method_users(project, name, owner) if owner else _importers(project, name, [module, package])
    if not (others := [path for path in using if path != home]):
        return [home]
    naming = set(project.files_mentioning(owner.name if owner else module))
    chosen = [path for path in others if path in naming]
    if not owner or len(set(project.files_mentioning(name)) - {home}) <= 2 * limits.CALLER_FILES:
        chosen += [path for path in others if path not in naming and not _has_own(project, path, name, owner)]
    meant = (path for path in chosen if not _means_another(project, path, owner.name if owner else name, home))
    return [home, *islice(meant, limits.CALLER_FILES * (1 if called else 4))]


def _has_own(project: Project, path: str, method: str, owner: ir.Class | None) -> bool:
    """Whether the file defines a method of this name and uses it on `self` only, where `self` cannot be an `owner`."""
    if owner is None or owner.bases:
        return False
    return project.holds(path, rf"def {method}\(") and not project.holds(path, rf"\.{method}\b(?<!self\.{method})")


def _means_another(project: Project, path: str, name: str, home: str) -> bool:
    """Whether the name, as this file has it, is defined somewhere other than in `home`."""
    imports = re.findall(rf"from (\.*)([\w.]*) import (?:\([^)]*|[^\n(]*)\b{name}\b", project.read_text(path) or "")
    if not imports and project.holds(path, rf"\.{name}\b"):
        return False
    sources = {project.resolve_import(module, path, len(dots)) for dots, module in imports} or {path}
    # A class whose base has a like name may be a subclass of the one in `home`.
    defines = rf"\n(?:(?:async )?def {name}\b|class {name}\b(?!\([^)]*{name})|{name}(?::[^=\n]*)? ?=)"
    return all(source and source != home and project.holds(source, defines) for source in sources)


# Each pattern starts with plain text, which `re` finds tens of times faster than a `\b` or a choice.
def _method_users(project: Project, name: str, owner: ir.Class) -> Sequence[str]:
    return project.files_matching(name, rf"{name}\((?<!\w{name}\()" if name == owner.name else rf"\.{name}\b")


def _importers(project: Project, name: str, homes: list[str]) -> list[str]:
    """A common name such as `main` is first narrowed down by patterns that every search for it shares."""
    homes = [re.escape(home) for home in homes if home]
    dotted, imported = rf"\.{name}\b", rf"import (?:\([^)]*|[^\n(]*)\b{name}\b"
    from_home = {
        dotted: dotted + "(?:" + "|".join(rf"(?<=\b{home}\.{name})" for home in homes) + ")",
        imported: rf"from (?:[\w.]*\b(?:{'|'.join(homes)})|\.+) {imported}",
    }
    uses = ((path, use) for any_use, use in from_home.items() for path in project.files_matching(name, any_use))
    return sorted({path for path, use in uses if project.holds(path, use)})
