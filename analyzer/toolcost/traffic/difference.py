"""Where two prompts first differ."""

import json
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Sequence
from enum import StrEnum
from itertools import zip_longest
from typing import Any, NamedTuple

from msgspec import Struct

from toolcost.providers.identity import content
from toolcost.providers.layout import Segment
from toolcost.providers.models import Section

_CONTEXT = 12  # characters quoted on each side of what differs
_LONGEST_QUOTE = 60


class MissCause(StrEnum):
    TOOLS_REORDERED = "tools-reordered"
    TOOLS_CHANGED = "tools-changed"
    SYSTEM_CHANGED = "system-changed"
    HISTORY_REWRITTEN = "history-rewritten"
    MODEL_CHANGED = "model-changed"
    CACHE_KEY_CHANGED = "cache-key-changed"
    SETTING_CHANGED = "setting-changed"
    EXPIRED = "expired"
    UNDER_MINIMUM = "under-minimum"
    NO_BREAKPOINT = "no-breakpoint"
    UNEXPLAINED = "unexplained"


class Part(NamedTuple):
    """A tool or a block, reduced to what comparing needs."""

    section: Section
    where: str
    label: str  # a tool's name, or a block's role
    kind: str  # of a block
    content: str
    start: int  # the tokens of the prompt ahead of it
    tokens: int

    @property
    def text(self) -> str:
        return self.content if self.section == "tools" else self.content.partition("\n")[2]


class Difference(Struct, frozen=True):
    cause: MissCause
    where: str
    before: str | None = None
    after: str | None = None
    index: int = 0  # of the part, in its section
    share: float = 0  # of that part, that comes ahead of the difference
    inside_tool: bool = False  # a field of one tool differs, and not which tools there are


def parts_of(segments: Iterable[Segment]) -> list[Part]:
    parts = []
    start = 0
    for segment in segments:
        if block := segment.block:
            parts.append(
                Part(segment.section, segment.where, block.role, block.kind, content(segment), start, segment.tokens)
            )
        elif tool := segment.tool:
            parts.append(Part(segment.section, segment.where, tool.name, "", content(segment), start, segment.tokens))
        start += segment.tokens
    return parts


def first_difference(section: Section, earlier: Sequence[Part], later: Sequence[Part]) -> Difference | None:
    """The first difference between two versions of one section."""
    for index, (old, new) in enumerate(zip_longest(earlier, later)):
        if old and new and old.content == new.content:
            continue
        where = (new or old).where
        if section == "tools":
            reordered = Counter(part.label for part in earlier) == Counter(part.label for part in later)
            if not (old and new and old.label == new.label):
                cause = MissCause.TOOLS_REORDERED if reordered else MissCause.TOOLS_CHANGED
                return Difference(cause, where, old.label if old else "", new.label if new else "", index)
            path, before, after = _innermost_difference(json.loads(old.content), json.loads(new.content))
            return Difference(
                MissCause.TOOLS_CHANGED, where + path, *quotes(before, after), index, inside_tool=bool(path)
            )
        before, after = (part.text if part else "" for part in (old, new))
        share = same_ends(before, after)[0] / max(len(after), 1)
        if old and new and before == after:  # the role or the call's id
            before, after, share = old.content.partition("\n")[0], new.content.partition("\n")[0], 0
        cause = MissCause.SYSTEM_CHANGED if section == "system" else MissCause.HISTORY_REWRITTEN
        return Difference(cause, where, *quotes(before, after), index, share)
    return None


def same_ends(one: str, other: str) -> tuple[int, int]:
    """How many characters two texts share at their start, and then how many at their end."""
    shorter = min(len(one), len(other))
    start = bisect_left(range(1, shorter + 1), True, key=lambda size: not one.startswith(other[:size]))
    return start, bisect_left(range(1, shorter - start + 1), True, key=lambda size: not one.endswith(other[-size:]))


def quotes(before: str, after: str) -> tuple[str, str]:
    """The short span in which two texts differ, as each has it."""
    same_start, same_end = same_ends(before, after)
    start = max(same_start - _CONTEXT, 0)

    def quote(text: str) -> str:
        end = min(len(text) - same_end + _CONTEXT, start + _LONGEST_QUOTE)
        return f"{'...' * (start > 0)}{text[start:end]}{'...' * (end < len(text))}"

    return quote(before), quote(after)


def _innermost_difference(old: Any, new: Any) -> tuple[str, str, str]:
    """The path to the innermost value that differs, and both sides of it."""
    if isinstance(old, dict) and isinstance(new, dict):
        if old.keys() == new.keys() and list(old) != list(new):
            return "", f"keys {', '.join(old)}", f"keys {', '.join(new)}"
        for key in old | new:
            if json.dumps(old.get(key)) != json.dumps(new.get(key)):
                path, before, after = _innermost_difference(old.get(key), new.get(key))
                return f".{key}{path}", before, after
    before, after = (value if isinstance(value, str) else json.dumps(value, ensure_ascii=False) for value in (old, new))
    return "", before, after
