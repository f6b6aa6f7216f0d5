"""Finds the requests that one file builds or sends."""

import re
from collections.abc import Iterable, Mapping
from functools import partial

from toolcost.config import Wrapper
from toolcost.infer import limits, stdlib
from toolcost.infer.callers import route_to_anchors
from toolcost.infer.definitions import last_name
from toolcost.infer.machine import Machine
from toolcost.infer.models import ModelTable, Outside
from toolcost.infer.roots import is_cut_short, walk_route
from toolcost.libraries import unknown_wrappers
from toolcost.libraries.known import LIBRARIES
from toolcost.libraries.merging import distinct, merge
from toolcost.libraries.shared.recording import recording_of
from toolcost.libraries.shared.sending import WATCHED_WORDS
from toolcost.model.request import Request
from toolcost.source import ir
from toolcost.source.project import Project

__all__ = ["START_PATTERN", "may_hold_anchor", "merge", "requests_from"]

_TELLTALES = [re.escape(word.encode()) for library in LIBRARIES for word in library.telltales]
START_PATTERN = re.compile(b"|".join([*_TELLTALES, unknown_wrappers.TELLTALES.pattern]))

_CALLS = ModelTable(*(library.calls for library in LIBRARIES), stdlib.CALLS)
_ATTRIBUTES = ModelTable(*(library.attributes for library in LIBRARIES), stdlib.ATTRIBUTES)
_LANDMARKS = {package: landmark for library in LIBRARIES for package, landmark in library.landmarks.items()}
_NOT_CODE = re.compile(r'from [\w.]+ import|"""(?<![^\s]""")[A-Z][^"]*(?:"(?!"")[^"]*)*"""')  # also docstrings
_SHARED = tuple(name for library in LIBRARIES for name in library.shared)


def requests_from(
    project: Project, path: str, wrappers: Mapping[str, Wrapper], *, named: bool = False
) -> list[Request]:
    """A file that the user named is walked even if it has no anchor, as what it calls may have one."""
    if (source := project.module(path)) is None:
        return []
    outside = Outside(
        _CALLS,
        _ATTRIBUTES,
        unknown_wrappers.declared_wrappers(wrappers),
        _LANDMARKS,
        WATCHED_WORDS,
        unknown_wrappers.unknown_call,
        unknown_wrappers.list_started,
    )
    anchors = _anchors_for(project.read_text(path) or "", wrappers)
    levels = limits.CALLER_LEVELS if anchors else limits.PROMPT_CALLER_LEVELS
    if _is_library_source(project, path):
        levels = 0
    route = route_to_anchors(project, source, partial(_is_anchor, anchors), _is_shared, levels)
    if named and not (route.functions or route.modules):
        route = route_to_anchors(project, source, lambda code: bool(code.calls), _is_shared, 0)
    machine = Machine(project, outside)
    walk_route(machine, route, partial(_describe_what_was_built, machine))
    requests = distinct(recording_of(machine).requests())
    places = (place for x in requests for place in (x.place, *(hop.place for hop in x.route)) if place)
    if anchors and is_cut_short(machine, route) and all(place.path != path for place in places):
        project.skipped[path] = "its code takes too many steps to follow"
    return requests


def may_hold_anchor(text: str, wrappers: Iterable[str]) -> bool:
    """Judged by the text alone, so that most files which merely mention a library are never parsed."""
    code = _NOT_CODE.sub("", text)
    parts = [anchor.rpartition(".") for anchor in _anchors_for(text, wrappers)]
    if any(f"from {word} import" in text and name in code for word, _, name in parts if word in _LANDMARKS):
        return True  # a function that is imported by name may be passed on
    names = {name for word, _, name in parts if word in code}
    # Called, an attribute, a decorator, or the string for a `getattr`.
    uses = (
        rf"""{x}\b(?<!\w{x})(?<!def {x})(?<!class {x})(?:[\s)]*[(\[]|(?<=[@.]{x})|(?<=['"]{x})['"])"""
        for x in map(re.escape, names)
    )
    return any(re.search(pattern, code) for pattern in (*uses, *unknown_wrappers.ANCHOR_TEXTS))


def _anchors_for(text: str, wrappers: Iterable[str]) -> list[str]:
    anchors = [x for library in LIBRARIES if any(word in text for word in library.telltales) for x in library.anchors]
    return anchors + [name.rpartition(".")[2] for name in wrappers]


def _is_library_source(project: Project, path: str) -> bool:
    """A call into a copy of a known library goes to the library's model, so its callers are only plumbing."""
    package = project.module_name(path).partition(".")[0]
    return package in _LANDMARKS and bool(project.resolve_import(f"{package}.{_LANDMARKS[package]}", path))


def _is_shared(value: ir.Expr) -> bool:
    return last_name(value).endswith(_SHARED)


def _is_anchor(anchors: list[str], code: ir.Function | ir.Module) -> bool:
    """A method counts also where it is only passed on, to a retry wrapper or a thread. A class must be called."""
    for word, _, name in (anchor.rpartition(".") for anchor in anchors):
        if name in (code.words if word and name.islower() else code.calls) and (not word or word in code.words):
            return True
    return unknown_wrappers.is_anchor(code)


def _describe_what_was_built(machine: Machine, is_last: bool) -> int:
    """Returns the number of different prefixes seen so far."""
    recording = recording_of(machine)
    if is_last:
        recording.built |= recording.built_at_import
    while recording.built:
        agent = next(iter(recording.built))
        describe = recording.built.pop(agent)
        if agent.place not in recording.run:
            describe()
    unknown_wrappers.record_unsent_prompts(machine)
    requests = (request for request, _ in recording.sent.values())
    return len({part for x in requests for part in (*(t.name for t in x.tools), *(b.text for b in x.system)) if part})
