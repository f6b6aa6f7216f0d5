"""What each tool does and to what, as far as its words tell."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import hypot, log
from typing import Any

from toolcost.catalogue.words import ACTION_OF, sentences, split, stem, stems
from toolcost.model.request import Tool

Vector = dict[str, float]

SERVER = re.compile(r"(.+)(?:__|[.:/])(?=.)")
VERSION = re.compile(r"\b(?:v \d+|legacy|deprecated|^old|(?:2|old|new|alt)$)\b")
PREPOSITION = re.compile(r"\b(?:by|to|from|for|with|in|of|on|at|as)\b")
CAVEAT = re.compile(r"\b(?:(?:not|n.t|never|avoid) (?:be )?(?:us|call|for\b)|instead|rather than|prefer\b)", re.I)
MIN_SHARING = 3  # tools that must share a first word before it counts as a server's prefix


@dataclass(frozen=True)
class Signature:
    tool: Tool
    description: str  # for comparing; empty if a part of it may be unknown
    server: str  # the prefix that says where it comes from
    server_things: set[str]  # the `head` of each tool with that prefix
    says_all: bool  # its name does
    versioned: bool  # its name has a mark such as `v2` or `legacy`
    unversioned: tuple[str, ...]  # the server, then the stems of its name without that mark
    action: str  # a key of `words.ACTIONS`, or empty for any other verb
    head: str  # the thing acted on: "note" in `get_order_notes` and in `add_note_to_order`
    objects: Vector  # the name's words, less the server, the version and the action
    summary: Vector  # those and the first sentence's
    parameters: Vector  # the words of the parameters' names
    required: frozenset[str]  # and of the required ones'
    vocabulary: frozenset[str]  # the words of its description, its parameters' names and their listed values
    caveats: frozenset[str]  # the words of the sentences that say when not to use it
    mentions: frozenset[str]  # what its description spells like a tool's name


def signatures(tools: Sequence[Tool]) -> list[Signature]:
    servers = _servers(tools)
    prefixes = {root for server in servers for root in stems(server)}
    spoken = [" ".join(split(tool.name[len(server) :])).lower() for tool, server in zip(tools, servers, strict=True)]
    names = [VERSION.sub("", name) for name in spoken]
    leads = [[root for root in stems(lead(tool)) if root not in prefixes] for tool in tools]
    words = [_without_verb(stems(name)) or _nouns(first)[:1] for name, first in zip(names, leads, strict=True)]
    phrases = [PREPOSITION.split(name)[0] for name in names]
    heads = [(_without_verb(stems(phrase)) or name or [""])[-1] for phrase, name in zip(phrases, words, strict=True)]
    things: defaultdict[str, set[str]] = defaultdict(set)
    for server, head in zip(servers, heads, strict=True):
        things[server].add(head)
    objects = _weighted(words)
    summaries = _weighted([name + _nouns(first) for name, first in zip(words, leads, strict=True)])
    parameters = _weighted([stems(" ".join(properties(tool))) for tool in tools])

    def signature(at: int, tool: Tool) -> Signature:
        known = "" if tool.unresolved or tool.causes else tool.description
        said = sentences(tool.description)
        caveats = [sentence for sentence in said[1:] if CAVEAT.search(sentence)]
        claims = [sentence for sentence in said if sentence not in caveats]
        return Signature(
            tool=tool,
            description=" ".join(known.lower().split()).rstrip("."),
            server=servers[at],
            server_things=things[servers[at]],
            says_all="all" in names[at].split(),
            versioned=names[at] != spoken[at],
            unversioned=(servers[at], *(ACTION_OF.get(root, root) for root in stems(names[at]))),
            action=_action(tool, phrases[at], leads[at]),
            head=heads[at],
            objects=objects[at],
            summary=summaries[at],
            parameters=parameters[at],
            required=frozenset(stems(str(tool.parameters.get("required", "")))),
            vocabulary=frozenset(stems(" ".join([*claims, *properties(tool), *_choices(tool)]))),
            caveats=frozenset(stems(" ".join(caveats))),
            mentions=_mentions(tool.description),
        )

    return [signature(at, tool) for at, tool in enumerate(tools)]


def properties(tool: Tool) -> dict[str, Any]:
    found = tool.parameters.get("properties")
    return found if isinstance(found, dict) else {}


def lead(tool: Tool) -> str:
    return next(iter(sentences(tool.description)), "")


def cosine(first: Vector, second: Vector) -> float:
    return sum(weight * second[word] for word, weight in first.items() if word in second)


def _servers(tools: Sequence[Tool]) -> list[str]:
    words = [split(tool.name) or [""] for tool in tools]
    leading = Counter(name[0] for name in words if len(name) > 1)
    # In `order_get` the first word is the thing acted on. That shows in other names, in parameters, or in prose
    # that spells it as a common noun.
    common = Counter(
        name[0]
        for tool, name in zip(tools, words, strict=True)
        if any(word.islower() and stem(word) == stem(name[0]) for word in lead(tool).replace(".", " ").split())
    )
    elsewhere = Counter(stem(word) for name in words for word in name[1:])
    elsewhere.update(root for tool in tools for root in set(stems(" ".join(properties(tool)))))

    def server(tool: Tool, name: list[str]) -> str:
        first = name[0]
        if (explicit := SERVER.match(tool.name)) and ("__" in tool.name or 2 * common[first] <= leading[first]):
            return explicit[1]
        shared = len(name) > 1 and leading[first] >= max(MIN_SHARING, 4 * elsewhere[stem(first)], 2 * common[first])
        return first if shared and stem(first) not in ACTION_OF else ""

    return [server(tool, name) for tool, name in zip(tools, words, strict=True)]


def _action(tool: Tool, phrase: str, first_sentence: list[str]) -> str:
    action = next((ACTION_OF[root] for root in [*stems(phrase), *first_sentence[:1]] if root in ACTION_OF), "")
    plural = re.search(r"[^siu]s$", " ".join(filter(stems, phrase.split()))) or "list of" in lead(tool)
    return "list" if action == "read" and plural else action


def _without_verb(name: list[str]) -> list[str]:
    verb = next((at for at, root in enumerate(name) if root in ACTION_OF), len(name))
    return name[:verb] + name[verb + 1 :]


def _nouns(roots: list[str]) -> list[str]:
    return [root for root in roots if root not in ACTION_OF]


def _choices(tool: Tool) -> Iterator[str]:
    for schema in properties(tool).values():
        if isinstance(schema, dict) and isinstance(values := schema.get("enum"), list):
            yield from (value for value in values if isinstance(value, str))


def _mentions(description: str) -> frozenset[str]:
    compound = (word for word in re.findall(r"[\w-]+", description) if len(split(word)) > 1)
    return frozenset([*compound, *re.findall(r"(?:[`'\"]|\b[Uu]se |\b[Pp]refer )([\w-]+)", description)])


def _weighted(documents: list[list[str]]) -> list[Vector]:
    """Unit TF-IDF vectors. The added 20 keeps a small catalogue's weights from swinging on one tool."""
    spread = Counter(word for document in documents for word in set(document))
    vectors = []
    for document in documents:
        counts = Counter(document).items()
        weights = {word: (1 + log(count)) * log((len(documents) + 20) / (spread[word] + 1)) for word, count in counts}
        length = hypot(*weights.values())
        vectors.append({word: weight / length for word, weight in weights.items()})
    return vectors
