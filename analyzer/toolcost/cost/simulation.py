"""A provider's prompt cache, request by request."""

from collections import Counter, OrderedDict
from collections.abc import Iterator
from hashlib import blake2b
from itertools import zip_longest
from math import inf
from random import Random
from typing import NamedTuple

from msgspec import Struct

from toolcost.cost.prefix import granted_lifetimes, is_switched_off
from toolcost.model.request import Request
from toolcost.providers.identity import cache_settings, content
from toolcost.providers.layout import Segment, layout, requested_lifetime
from toolcost.providers.models import Lifetime, ModelProfile, profile

MOST_ENTRIES = 200_000  # the least recently used are forgotten, which bounds memory
_PIECE = 256  # characters; a cache without breakpoints can match a block this finely


class Usage(Struct, frozen=True):
    input_tokens: int  # in all, reads and writes included
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0  # 0 where the provider reports no writes
    writes: dict[str, int] = {}  # by the name of their lifetime
    expired_tokens: int = 0  # would have been read as well, had their entry not expired


class _Prefix(NamedTuple):
    key: bytes
    tokens: int
    position: int  # as lookback counts them
    lifetime: Lifetime | None  # set if an entry is written here


class PromptCache:
    """One account's cache. Given `chance`, an automatic cache misses at random, at its model's hit rate."""

    def __init__(self, chance: Random | None = None) -> None:
        self._chance = chance
        self._entries: OrderedDict[bytes, tuple[float, Lifetime]] = OrderedDict()  # when each expires
        self._explicit: dict[str, int] = {}
        self._last_created = 0
        self.stored_token_hours = 0.0  # in explicit caches, over the lifetimes that they were created with

    def send(self, request: Request, at: float | None = None, segments: list[Segment] | None = None) -> Usage:
        """`at` is in seconds; without it nothing expires. `segments` saves laying the request out again."""
        segments = segments or layout(request)
        total = sum(segment.tokens for segment in segments)
        if name := request.settings.get("cachedContent"):
            stored = self._explicit.get(str(name), self._last_created)
            return Usage(total + stored, stored)
        model = profile(request)
        switched_off = is_switched_off(request)
        prefixes = [prefix for prefix in _prefixes(request, model, segments) if prefix.tokens >= model.minimum]
        if model.caching == "none" or not prefixes:
            return Usage(total)

        known = [prefix for prefix in _searched(prefixes, model) if prefix.key in self._entries]
        live = [prefix for prefix in known if at is None or at < self._entries[prefix.key][0]]
        expired = known[-1].tokens - (live[-1].tokens if live else 0) if known else 0
        hit = live[-1] if live and not (self._chance and self._chance.random() >= model.hit_rate) else None
        read = covered = hit.tokens if hit else 0
        writes: Counter[str] = Counter()
        for prefix in _as_granted(prefixes, model) if model.longest_lifetime_wins else prefixes:
            if prefix.lifetime and prefix.tokens > covered:
                writes[prefix.lifetime.name] += prefix.tokens - covered
                covered = prefix.tokens
            if (hit and prefix.key == hit.key) or (prefix.lifetime and not switched_off):
                self._keep(prefix, at, was_read=prefix.tokens <= read)
        if not model.max_breakpoints:
            writes.clear()
        return Usage(total, read - read % model.granularity, writes.total(), dict(writes), expired)

    def create(self, request: Request, name: str | None = None) -> Usage:
        """Creates a Gemini explicit cache. A request that names an unknown one is taken to mean the latest."""
        size = self._last_created = sum(segment.tokens for segment in layout(request))
        if name:
            self._explicit[name] = size
        try:
            seconds = float(str(request.settings["ttl"]).removesuffix("s"))
        except (KeyError, ValueError):
            seconds = 3600
        self.stored_token_hours += size * seconds / 3600 if 0 < seconds < inf else 0
        return Usage(size, 0, size)

    def _keep(self, prefix: _Prefix, at: float | None, *, was_read: bool) -> None:
        expires, lifetime = self._entries.pop(prefix.key, (-inf, None))
        if not (was_read and lifetime and (at is None or at < expires)):
            expires, lifetime = -inf, prefix.lifetime
        assert lifetime  # a prefix is kept either as the hit or at a breakpoint
        if lifetime.renewed or expires == -inf:
            expires = inf if at is None else at + lifetime.seconds
        self._entries[prefix.key] = expires, lifetime
        if len(self._entries) > MOST_ENTRIES:
            self._entries.popitem(last=False)


def _as_granted(prefixes: list[_Prefix], model: ModelProfile) -> list[_Prefix]:
    granted = iter(granted_lifetimes(model, [prefix.lifetime for prefix in prefixes if prefix.lifetime]))
    return [prefix._replace(lifetime=next(granted)) if prefix.lifetime else prefix for prefix in prefixes]


def _ends_turn(segment: Segment, following: Segment | None) -> bool:
    """Whether an earlier request ended here, and so had its implicit breakpoint here."""
    replies = following is not None and following.block is not None and following.block.role == "assistant"
    return replies and segment.block is not None and segment.block.role != "assistant"


def _searched(prefixes: list[_Prefix], model: ModelProfile) -> list[_Prefix]:
    if not model.max_breakpoints:
        return prefixes
    marks = [prefix for prefix in prefixes if prefix.lifetime]
    return [
        prefix
        for prefix in prefixes
        if any(prefix.tokens <= mark.tokens and mark.position - prefix.position < model.lookback for mark in marks)
    ]


def _prefixes(request: Request, model: ModelProfile, segments: list[Segment]) -> Iterator[_Prefix]:
    """Every start of the prompt that could be an entry, shortest first."""
    settings = cache_settings(request).values()
    digest = blake2b(str(request.provider).encode(), digest_size=12)
    default = model.lifetime(requested_lifetime(request))
    tokens = position = 0
    section = kind = ""
    for segment, following in zip_longest(segments, segments[1:]):
        if not segment.cacheable or (model.max_cached and tokens + segment.tokens > model.max_cached):
            return
        if segment.section != section:
            section = segment.section
            digest.update(repr([value for lost, value in settings if lost in ("tools", section)]).encode())
        previous_kind, kind = kind, segment.block.kind if segment.block else ""
        if model.lookback_counts == "breakpoints":
            position += bool(segment.breakpoint) or _ends_turn(segment, following)
        else:
            position += not (kind == previous_kind and kind in ("tool_call", "tool_result"))
        text = content(segment).encode(errors="replace") + b"\0"
        if model.max_breakpoints:
            digest.update(text)
            lifetime = model.lifetime(segment.breakpoint.ttl or default.name) if segment.breakpoint else None
            yield _Prefix(digest.digest(), tokens + segment.tokens, position, lifetime)
        else:
            step = len(text) if kind == "media" else _PIECE
            for start in range(0, len(text), step):
                digest.update(text[start : start + step])
                share = min(start + step, len(text)) * segment.tokens // len(text)
                yield _Prefix(digest.digest(), tokens + share, position, default)
        tokens += segment.tokens
