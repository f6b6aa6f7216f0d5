"""Hides the credentials in a line of source that a report quotes."""

import re

_STRING = r"""(?:"(?:[^"\\]|\\.)*+"?|'(?:[^'\\]|\\.)*+'?)"""  # it may go on in the next line
_TOKEN = re.compile(rf"{_STRING}|\w+|[=!<>]=|\S")
# A bare `key` sorts, a cache key is no secret, and a `header` is often part of a prompt.
_SECRET = re.compile(
    r"""(?ix) (?: (?:api|access|secret|private|subscription)[_-]?key | auth(?:orization)?(?:[_-]header)? | headers
    | token | secret | passw(?:or)?d | cookies? | credentials? | extra_query | default_query | \benv )
    (?:_(?:id|string|value))? ["']? $ | ^["']key["']$"""
)
_ADDRESS = re.compile(r"""(?i)((?:url|uri|base|endpoint)["']?\s*[:=]\s*[rf]{0,2}["']\w+://)([^"']*)""")
_IN_ADDRESS = re.compile(r"^[^/]*(?=@)|(?<=[/?=])[^/?&=]{20,}|(?<==)[^&]+")
_LOOK_UPS = (["getenv", "("], ["get", "("], ["environ", "["])


def masked(line: str) -> str:
    """The line with `*` for each character of the texts in a value that is named as a credential."""
    found = list(_TOKEN.finditer(line))
    tokens, characters = [*(token[0] for token in found), "", ""], list(line)
    depth: int | None = None  # of the brackets within a credential's value; None outside one
    for at, token in enumerate(tokens[:-2]):
        if depth is None:
            is_subscript = tokens[at + 1 : at + 3] == ["]", "="]
            if (is_subscript or tokens[at + 1] in ("=", ":")) and _SECRET.search(token):
                depth = int(is_subscript)
        elif token in ("(", "[", "{"):
            depth += 1
        elif token in (")", "]", "}") and depth:
            depth -= 1
        elif token in (",", ";", ")", "]", "}") and not depth:
            depth = None
        elif token[0] in "\"'" and not (tokens[at + 1] == ":" or tokens[at - 2 : at] in _LOOK_UPS):
            start, end = found[at].start() + 1, found[at].end() - (token[-1] == token[0])
            characters[start:end] = "*" * (end - start)
    return _ADDRESS.sub(_masked_address, "".join(characters))


def _masked_address(found: re.Match[str]) -> str:
    return found[1] + _IN_ADDRESS.sub(lambda part: "*" * len(part[0]), found[2])
