"""Where an agent is at home: the place in the application that gives it its prompt and tools."""

from collections.abc import Iterator
from itertools import chain, compress
from pathlib import PurePosixPath

from toolcost.infer import api
from toolcost.infer.api import (
    Bound,
    Const,
    Either,
    Function,
    Handover,
    Hole,
    Instance,
    Machine,
    Map,
    Seq,
    Text,
    Unknown,
    Value,
)
from toolcost.model.cause import Hop, Place
from toolcost.model.request import Request

_OWN_PROMPT = 40  # characters; a caller that gives fewer fills in a blank of someone else's prompt
_SHORTEST_PIECE = 8
_DEEPEST_HOLDER = 4  # objects that were each given the next


def calls_to(last: Handover | None) -> list[Handover]:
    """The calls that led to this one, outermost first, and itself."""
    found = []
    while last:
        found.append(last)
        last = last.outer
    return found[::-1]


def hop_of(call: Handover) -> Hop:
    caller = _named_caller(call)
    return Hop(call.place, ".".join(named.node.name for named in (caller and caller.owner, caller) if named))


def _named_caller(call: Handover) -> Function | None:
    callers = (x.caller for x in reversed(calls_to(call)))
    return next((x for x in callers if x is None or x.node.name != "<lambda>"), None)


def outside_relays(machine: Machine, last: Handover) -> Handover:
    """The call by which the request enters the code that only passes it on."""
    calls = calls_to(last)
    is_relayed = (x.caller and id(x.caller.node) in machine.chain.relays for x in calls[1:])
    return next(compress(calls, is_relayed), last)


def home_of(machine: Machine, request: Request, last: Handover) -> tuple[str, Hop]:
    """Its name, and the outermost call that hands over its prompt or its tools, or else the last call."""
    sender, last = last, outside_relays(machine, last)
    call, made = _Prefix(machine, request).first_given(last) or (last, None)
    cls = call.caller_object.cls if isinstance(call.caller_object, Instance) else None
    owner = call.caller and call.caller.owner
    is_provider = sender.caller_object is call.caller_object and sender.caller and sender.caller.owner is not owner
    if made is None and cls and owner not in (None, cls) and not is_provider:
        return cls.node.name, Hop(cls.place, cls.node.name)  # a base class's loop, run for this subclass
    caller = _named_caller(call)
    label = made.label if made and made.label else caller.node.name if caller else ""
    return label or PurePosixPath(call.place.path).stem, hop_of(call)


class _Prefix:
    def __init__(self, machine: Machine, request: Request) -> None:
        blocks = request.system or request.messages[:1]
        self._machine = machine
        self._text = "".join(block.text for block in blocks)
        self._tools = {tool.name for tool in request.tools if tool.name}
        is_blank = not self._text.strip() and not self._tools
        self._unknown = {x.place for block in blocks for x in block.unresolved} if is_blank else set()

    def first_given(self, last: Handover, depth: int = 0) -> tuple[Handover, Instance | None] | None:
        for call in calls_to(last):
            if self._is_among(call.values):
                return call, None
            for holder in (call.receiver, *chain(*map(api.options_of, call.values))) if depth < _DEEPEST_HOLDER else ():
                made_by = holder.made_by if isinstance(holder, Instance) and holder.cls else None
                if isinstance(holder, Instance) and made_by and (found := self._given_to(holder, made_by, depth)):
                    return found
        return None

    def _given_to(self, holder: Instance, made_by: Handover, depth: int) -> tuple[Handover, Instance | None] | None:
        inner = (x for x in made_by.values if isinstance(x, Instance) and x.cls and x.made_by)
        if not self._is_among(made_by.values) and not any(
            x.made_by and self._is_among(x.made_by.values) for x in inner
        ):
            return None
        call, made = self.first_given(made_by, depth + 1) or (made_by, None)
        return call, holder if call is made_by and _has_methods(holder) else made

    def _is_among(self, values: tuple[Value, ...]) -> bool:
        known = 0
        for piece in dict.fromkeys(self._pieces(values)):
            if isinstance(piece, Place):
                if piece in self._unknown:
                    return True
            elif piece in self._tools:
                return True
            elif len(piece := piece.strip()) >= _SHORTEST_PIECE and piece[:_OWN_PROMPT] in self._text:
                known += len(piece)
        return known > 0 and known >= min(_OWN_PROMPT, len(self._text) / 2)

    def _pieces(self, values: tuple[Value, ...]) -> Iterator[str | Place]:
        """The texts in the values, the names of what may be a tool, and where each unknown comes from."""
        pending: list[tuple[Value, bool]] = [(value, False) for value in values]
        seen: set[int] = set()
        while pending and len(seen) < api.MOST_ITEMS:
            value, is_listed = pending.pop()
            if id(value) in seen:
                continue
            seen.add(id(value))
            match value:
                case Const(str() as text) if is_listed or text not in self._tools:
                    yield text
                case Text(parts):
                    yield from (x.sample if isinstance(x, Hole) else x for x in parts)
                    yield from (x.unresolved.place for x in parts if isinstance(x, Hole) and x.unresolved)
                case Unknown():
                    yield value.place
                case Function() | Bound(function=Function()) if is_listed:
                    yield (value if isinstance(value, Function) else value.function).node.name  # type: ignore[union-attr]
                case Either(options):
                    pending += ((option, is_listed) for option in options)
                case Seq():
                    pending += ((item, not isinstance(item, Const)) for item in value.value.values)
                case Map():
                    pending += ((entry.value, is_listed) for entry in value.value.known.values())
                case Instance() if is_listed or not value.cls or api.is_message(value):
                    pending += ((inner, is_listed) for inner in (value.fields, *value.args))
        self._machine.steps += len(seen) // 16


def _has_methods(instance: Instance) -> bool:
    """A mere record of arguments is no agent, so its variable is no name for one."""
    members = (
        cell.value for cls in (instance.cls and instance.cls.lineage) or () for cell in cls.scope.variables.values()
    )
    return any(isinstance(member, Function) for member in members)
