"""One request is met many times: from several callers, from several anchors, and with more or less context."""

from collections import defaultdict
from collections.abc import Hashable, Iterable
from pathlib import PurePosixPath

from msgspec.structs import replace

from toolcost.model.cause import Cause, Place
from toolcost.model.request import Request


def merge(requests: Iterable[Request]) -> list[Request]:
    by_place: dict[Place | None, list[Request]] = defaultdict(list)
    for request in requests:
        by_place[request.place].append(request)
    kept = [
        request for place in sorted(by_place, key=lambda x: x or Place("")) for request in _distinct(by_place[place])
    ]
    return _without_followed_prompts(_without_first_steps(kept))


def _causes(request: Request) -> list[Cause]:
    in_text = (found.cause for block in request.system for found in block.variations)
    return [*request.tool_causes, *(cause for tool in request.tools for cause in tool.causes), *in_text]


def _knowledge(request: Request) -> tuple[int, ...]:
    size = sum(len(block.text) for block in request.system) + sum(200 + len(tool.description) for tool in request.tools)
    faults = len(_causes(request)) + len(request.history_causes) + len(request.setting_causes)
    in_conversation = request.loop is not None and request.loop.kind == "conversation"
    return size, faults, request.model is not None, in_conversation, bool(request.loop) or request.serves_callers


def _prefix(request: Request) -> Hashable:
    tools = tuple((tool.name, tool.description) for tool in request.tools)
    return request.name, request.model, tools, tuple(block.text for block in request.system)


def _faults(request: Request) -> frozenset[Place]:
    settings = (cause for causes in request.setting_causes.values() for cause in causes)
    return frozenset(cause.place for cause in (*_causes(request), *request.history_causes, *settings))


def _same_way(first: Request, second: Request) -> bool:
    """Whether one was reached by the same calls as the other, only from further out."""
    shared = min(len(first.route), len(second.route))
    return first.route[len(first.route) - shared :] == second.route[len(second.route) - shared :]


def _distinct(requests: list[Request]) -> list[Request]:
    """The different agents that send from one place."""
    kept: list[Request] = []
    for request in sorted(requests, key=lambda x: (_knowledge(x), len(x.route)), reverse=True):
        if request.catalogue_only and (whole := next((x for x in kept if x.name == request.name), None)):
            names = {tool.name for tool in whole.tools}
            kept[kept.index(whole)] = replace(
                whole, tools=(*whole.tools, *(x for x in request.tools if x.name not in names))
            )
        elif not any(_covers(other, request) for other in kept):
            kept.append(request)
    return _named_apart(sorted(kept, key=lambda request: request.route))


def _covers(better: Request, other: Request) -> bool:
    if _prefix(better) == _prefix(other):
        return _faults(other) <= _faults(better)
    is_part = {tool.name for tool in other.tools} <= {tool.name for tool in better.tools} | {""}
    if better.route == other.route:
        return (
            is_part and better.name == other.name and (bool(other.unresolved) or len(other.tools) < len(better.tools))
        )
    return _same_way(better, other) or not any(_knowledge(other)[:2])


def _named_apart(requests: list[Request]) -> list[Request]:
    """Agents that share a provider layer would all have the name of its function."""
    names = [request.name for request in requests]
    return [
        replace(request, name=f"{request.name}@{PurePosixPath(place.path).stem}:{place.line}")
        if names.count(request.name) > 1 and (place := _first_own_call(request, requests))
        else request
        for request in requests
    ]


def _first_own_call(request: Request, others: list[Request]) -> Place | None:
    return next((x for x in reversed(request.route) if any(x not in other.route for other in others)), None)


def _without_first_steps(requests: list[Request]) -> list[Request]:
    """A call before a loop and the same call inside it are one agent."""
    looping = {(x.place and x.place.path, _prefix(x), _faults(x)) for x in requests if x.loop}
    return [x for x in requests if x.loop or (x.place and x.place.path, _prefix(x), _faults(x)) not in looping]


def _without_followed_prompts(requests: list[Request]) -> list[Request]:
    """A prompt that also reached a request is judged there, where more is known."""
    sent = [request for request in requests if not request.prompt_only]
    blocks = [block for request in sent for block in (*request.system, *request.messages)]
    judged = {found.cause.place for block in blocks for found in block.variations}
    texts = {block.text for block in blocks}
    return [
        x
        for x in requests
        if not x.prompt_only or not (_faults(x) <= judged if _causes(x) else all(b.text in texts for b in x.system))
    ]
