"""Searches back from a file's anchors, by name, for the functions that lead to them."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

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
    others = [path for path in project.files_mentioning(name) if path != home]
    if not others:
        return [home]
    *_, package, module = ["", *project.module_name(home).split(".")]
    naming = set(project.files_mentioning(owner.name if owner else module))
    near = [path for path in others if path in naming]
    if owner:
        use = re.compile(rf"\.{re.escape(name)}\b" if name != owner.name else rf"\b{re.escape(name)}\(")
        chosen = near + [path for path in others if path not in naming and len(others) <= 2 * limits.CALLER_FILES]
    else:
        homes = "|".join(map(re.escape, filter(None, (module, package))))
        imported = rf"from (?:[\w.]*\b(?:{homes})|\.+) import (?:\([^)]*|[^\n(]*)\b"
        use = re.compile(rf"(?:\b(?:{homes})\.|{imported}){re.escape(name)}\b")
        chosen = near + [path for path in others if path not in naming][: 8 * limits.CALLER_FILES]
    using = (path for path in chosen[: 16 * limits.CALLER_FILES] if use.search(project.read_text(path) or ""))
    return [home, *list(using)[: limits.CALLER_FILES * (1 if called else 4)]]
