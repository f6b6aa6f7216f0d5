"""Pairs of tools that an ordinary request could fit equally well. A heuristic on text, with no model behind it."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from math import sqrt

from toolcost.catalogue.signature import Signature, cosine, properties, signatures
from toolcost.catalogue.words import ACTION_OF, stem, stems
from toolcost.model.request import Tool

# The weights in this file were set on model-labelled catalogues; docs/tools.md gives the method and the figures.
THRESHOLD = 0.65
COUNTERPART_BONUS = 0.45  # for two tools that are each other's closest match under two prefixes
OTHER_OBJECT_FACTOR = 0.7  # what is left of a likeness when the names point at different things
MOST_COMPARED = 40  # other tools for each word that a tool shares with them, which keeps the work linear
READS = {"read", "list", "search", "download"}
RETIRED = re.compile(r"\b(?:deprecated|legacy|obsolete)\b", re.IGNORECASE)


@dataclass(frozen=True)
class LookAlike:
    first: Tool
    second: Tool
    score: float  # up to 1; it ranks pairs and is no probability
    reason: str
    remedy: str
    identical: bool = False  # their descriptions are the same


def find_look_alikes(tools: Sequence[Tool]) -> list[LookAlike]:
    """The pairs among these tools, closest first."""
    named = {tool.name: tool for tool in tools if tool.name and not tool.hosted}
    signed = signatures(list(named.values()))
    likeness = {
        (i, j): _likeness(signed[i], signed[j])
        for i, j in sorted(_candidates(signed))
        if not (signed[i].tool.optional and signed[j].tool.optional)  # one may be offered in place of the other
    }
    best: defaultdict[tuple[int, str], float] = defaultdict(float)
    for (i, j), score in likeness.items():
        best[i, signed[j].server] = max(best[i, signed[j].server], score)
        best[j, signed[i].server] = max(best[j, signed[i].server], score)
    found = []
    for (i, j), score in likeness.items():
        a, b = signed[i], signed[j]
        counterparts = a.server != b.server and score >= 0.9 * max(best[i, b.server], best[j, a.server])
        if pair := _judge(a, b, score, counterparts):
            found.append(pair)
    return sorted(found, key=lambda pair: -pair.score)


def group(pairs: Iterable[LookAlike]) -> list[list[LookAlike]]:
    """The pairs, gathered wherever they share a tool. Order is kept, within groups and between them."""
    pairs = list(pairs)
    leader: dict[str, str] = {}

    def find(name: str) -> str:
        while (above := leader.setdefault(name, name)) != name:
            leader[name] = leader[above]
            name = above
        return name

    for pair in pairs:
        leader[find(pair.second.name)] = find(pair.first.name)
    groups = defaultdict(list)
    for pair in pairs:
        groups[find(pair.first.name)].append(pair)
    return list(groups.values())


def members(pairs: Iterable[LookAlike]) -> list[Tool]:
    return list({tool.name: tool for pair in pairs for tool in (pair.first, pair.second)}.values())


def _candidates(signed: list[Signature]) -> set[tuple[int, int]]:
    buckets: defaultdict[Hashable, list[int]] = defaultdict(list)
    for at in sorted(range(len(signed)), key=lambda at: (sorted(signed[at].objects), signed[at].action)):
        for key in [*signed[at].summary, signed[at].unversioned, ("description", signed[at].description)]:
            buckets[key].append(at)
    return {
        (min(i, j), max(i, j))
        for bucket in buckets.values()
        for start, i in enumerate(bucket, 1)
        for j in bucket[start : start + MOST_COMPARED]
    }


def _judge(a: Signature, b: Signature, likeness: float, counterparts: bool) -> LookAlike | None:
    if a.description and a.description == b.description:
        return LookAlike(a.tool, b.tool, 1, "identical descriptions", "describe what sets each apart", identical=True)
    score, reason, remedy = max(_verdicts(a, b, likeness, counterparts))
    if score < THRESHOLD or (score := score * min(_caveat_factor(a, b), _caveat_factor(b, a))) < THRESHOLD:
        return None
    return LookAlike(a.tool, b.tool, round(score, 2), reason, remedy)


def _verdicts(a: Signature, b: Signature, likeness: float, counterparts: bool) -> Iterator[tuple[float, str, str]]:
    """Each way in which the two may overlap: a score, the reason and the remedy."""
    if (a.versioned or b.versioned) and a.unversioned == b.unversioned:
        yield 0.99, "the same name but for a version", "keep one"
    if counterparts:
        score = 0.98 * likeness + COUNTERPART_BONUS * (1 - likeness)
        yield score, "the same job under two prefixes", "keep one, or say which system each is for"
    yield 0.98 * likeness, "the same action on the same thing", "merge them, or say when to use each"
    for broad, narrow in (a, b), (b, a):
        if share := _covers(broad, narrow):
            reason = f"{broad.tool.name} covers a narrower job"
            yield 0.9 * share, reason, "drop one kind, general or narrow"


def _likeness(a: Signature, b: Signature) -> float:
    if not (agreement := _agreement(a, b)):
        return 0
    low, high = sorted([_name_overlap(a, b), _name_overlap(b, a)])
    blend = 0.3 * low + 0.25 * high + 0.25 * cosine(a.summary, b.summary) + 0.2 * cosine(a.parameters, b.parameters)
    if a.server != b.server:
        if _needs_own_servers_object(a, b) and _needs_own_servers_object(b, a):
            return 0
        same_thing = a.head in b.summary and b.head in a.summary
    else:
        # One author names one thing one way, and names that each have a word of their own are siblings.
        siblings = a.objects.keys() - b.summary.keys() and b.objects.keys() - a.summary.keys()
        one_and_all = a.action not in READS and a.says_all != b.says_all
        same_thing = a.head == b.head and not siblings and not one_and_all
    return agreement * blend * (1 if same_thing else OTHER_OBJECT_FACTOR)


def _needs_own_servers_object(tool: Signature, other: Signature) -> bool:
    """Whether it must be given a kind of thing that its own server deals in and the other's does not."""
    given = (tool.required & tool.summary.keys()) - other.vocabulary
    return bool((given & tool.server_things) - other.server_things)


def _agreement(a: Signature, b: Signature) -> float:
    """How far two tools do the same kind of thing."""
    actions = {a.action, b.action}
    if len(actions) == 1:
        opposite = any(f"un{word}" in y.objects for x, y in ((a, b), (b, a)) for word in x.objects)
        return 0 if opposite else 1
    if "" in actions:
        return 0.5 if a.server == b.server else 0.8
    if _writes_like(a, b) or _writes_like(b, a):
        return 0.8
    return 0.5 if actions <= READS else 0


def _writes_like(general: Signature, other: Signature) -> bool:
    """Whether a tool that writes or manages something can do what the other does. It must say so if it deletes."""
    if general.action != "write":
        return False
    if other.action == "delete":
        return any(ACTION_OF.get(word) == "delete" for word in general.vocabulary)
    return other.action in ("create", "update", "")


def _name_overlap(named: Signature, other: Signature) -> float:
    """How much of one tool's name the other's definition repeats, counting more where it is more prominent."""
    return sum(
        weight**2 * (1 if word in other.objects else 0.8 if word in other.summary else 0.5 * (word in other.vocabulary))
        for word, weight in named.objects.items()
    )


def _covers(broad: Signature, narrow: Signature) -> float:
    """How far a tool that changes a whole thing takes the parameters of one that changes a part of it."""
    if broad.action not in ("update", "write") or broad.server != narrow.server:
        return 0
    part = narrow.objects.keys() - broad.objects.keys()
    whole = narrow.head == broad.head and {stem("create"), stem("delete")} & set(stems(narrow.tool.name))
    updates_part = broad.action == "update" and part and not whole and narrow.action not in (*READS, "run")
    if not (updates_part or _writes_like(broad, narrow)):
        return 0
    offered = broad.vocabulary - broad.required  # what it must be told is the thing's address, and no part of it
    if not broad.objects or not broad.objects.keys() <= narrow.summary.keys() or (part and not part & offered):
        return 0
    if not 1 < len(properties(narrow.tool)) < len(properties(broad.tool)):
        return 0
    return sqrt(sum(weight**2 for word, weight in narrow.parameters.items() if word in broad.parameters))


def _caveat_factor(tool: Signature, other: Signature) -> float:
    """What is left of a score once the tool's description has said when not to use it."""
    if (tool.versioned or other.versioned) and RETIRED.search(tool.tool.description):
        return 1  # there is no time to use a retired twin
    if other.tool.name in tool.mentions:
        return 0.5
    if tool.server != other.server:
        return 1
    bare_name = other.tool.name[len(other.server) :].lstrip("_-.:/")
    if bare_name in tool.mentions or tool.caveats & (other.summary.keys() - tool.summary.keys()):
        return 0.5
    return 0.85 if tool.caveats else 1
