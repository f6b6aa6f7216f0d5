"""One request is met many times: from several callers, from several anchors, and with more or less context."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable

from msgspec.structs import replace

from toolcost.model.cause import Cause, Place
from toolcost.model.request import Request


def merge(requests: Iterable[Request]) -> list[Request]:
    return _named_apart(distinct(requests))


def distinct(requests: Iterable[Request]) -> list[Request]:
    by_place: dict[Place | None, list[Request]] = defaultdict(list)
    for request in requests:
        by_place[request.place].append(request)
    for mounted in {place for group in by_place.values() for request in group for place in request.mounted}:
        by_place.pop(mounted, None)
    kept = [
        request
        for place in sorted(by_place, key=lambda x: x or Place(""))
        for request in _from_one_place(by_place[place])
    ]
    return _without_followed_prompts(_without_relays(_without_twins(kept)))


def _causes(request: Request) -> list[Cause]:
    in_text = (found.cause for block in request.system for found in block.variations)
    return [*request.tool_causes, *(cause for tool in request.tools for cause in tool.causes), *in_text]


def _size(request: Request) -> int:
    return sum(len(block.text) for block in request.system) + sum(200 + len(tool.description) for tool in request.tools)


def _fault_count(request: Request) -> int:
    return len(_causes(request)) + len(request.history_causes) + len(request.setting_causes)


def _knowledge(request: Request) -> tuple[int, ...]:
    is_marked = bool(request.breakpoint) or any(part.breakpoint for part in request.system)
    in_conversation = request.loop is not None and request.loop.kind == "conversation"
    return (
        request.library != "unknown",
        _size(request),
        _fault_count(request),
        request.model is not None,
        is_marked,
        in_conversation,
        bool(request.loop) or request.serves_callers,
        any(block.variations for block in request.messages),
    )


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


def _from_one_place(requests: list[Request]) -> list[Request]:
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
    return sorted(kept, key=lambda request: [hop.place for hop in request.route])


def _covers(better: Request, other: Request) -> bool:
    is_vaguer = other.model in (None, better.model) and _prefix(replace(other, model=better.model)) == _prefix(better)
    if is_vaguer or other.library == "unknown" != better.library:
        return _faults(other) <= _faults(better)
    is_part = {tool.name for tool in other.tools} <= {tool.name for tool in better.tools} | {""}
    if better.route == other.route:
        return (
            is_part and better.name == other.name and (bool(other.unresolved) or len(other.tools) < len(better.tools))
        )
    return _same_way(better, other) or not (_size(other) or _fault_count(other))


def _named_apart(requests: list[Request]) -> list[Request]:
    """Agents that share a provider layer would all have its function's name, so each takes that of its own caller."""
    sharing: dict[Hashable, list[Request]] = defaultdict(list)
    for request in requests:
        sharing[request.place, request.name].append(request)
    named, seen = [], Counter[Hashable]()
    for request in requests:
        name = _own_name(request, sharing[request.place, request.name])
        seen[request.place, name] += 1
        named.append(replace(request, name=name if (count := seen[request.place, name]) == 1 else f"{name}#{count}"))
    return named


def _own_name(request: Request, others: list[Request]) -> str:
    callers = [{hop.note for hop in other.route} for other in others if other is not request]
    own = [hop.note for hop in reversed(request.route) if hop.note and any(hop not in other.route for other in others)]
    return min(own, key=lambda name: sum(name in names for names in callers), default=request.name)


def _without_twins(requests: list[Request]) -> list[Request]:
    """One function may send the same prefix from several places: before its loop and in it, streamed and not."""
    best: dict[Hashable, Request] = {}
    for request in sorted(requests, key=_knowledge, reverse=True):
        best.setdefault((request.place and request.place.path, _prefix(request), _faults(request)), request)
    kept = set(map(id, best.values()))
    return [request for request in requests if id(request) in kept]


def _without_relays(requests: list[Request]) -> list[Request]:
    """A tracing or retry wrapper that hands on the prefix of a known request is no agent of its own."""

    def content(request: Request) -> Hashable:
        return tuple(tool.name for tool in request.tools), tuple(block.text for block in request.system)

    known = {content(request) for request in requests if request.library != "unknown"}
    return [x for x in requests if x.library != "unknown" or x.prompt_only or not _size(x) or content(x) not in known]


def _without_followed_prompts(requests: list[Request]) -> list[Request]:
    """A prompt that also reached a request is judged there, where more is known."""
    sent = [request for request in requests if not request.prompt_only]
    blocks = [block for request in sent for block in (*request.system, *request.messages)]
    judged = {found.cause.place for block in blocks for found in block.variations}
    seen = {key for block in blocks for key in (block.text, block.place)}
    return [
        x
        for x in requests
        if not x.prompt_only
        or not (_faults(x) <= judged if _causes(x) else all(b.text in seen or b.place in seen for b in x.system))
    ]
