"""Takes credentials out of a request, and out of a line of source that a report quotes."""

import re
from typing import Any

from toolcost.model.traced import facts_of, traced

_SECRET_NAME = r"headers?|auth(?:orization)?|token|key|secret|passw(?:or)?d|credentials?|cookies?|env"
_SECRET_KEY = re.compile(rf"(?:^|[_-]|(?<=[a-z])(?=[A-Z]))(?i:{_SECRET_NAME}|api_?key)(?i:_?(?:config|string|value))?$")
_URL = re.compile(r"(?i)([a-z][a-z0-9+.-]*://)(?:[^/?#\s]*@)?([^/?#\s]*).*", re.DOTALL)
_SCHEMA_KEYS = ("parameters", "input_schema", "inputSchema")

_STRING = r"""(?:"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')"""
_NAMED = r"(?:api[_-]?key|access[_-]?key(?:_id)?|auth(?:orization)?|token|secret|passw(?:or)?d|cookie)"
_IN_SOURCE = re.compile(
    rf"""(?ix) (?:{_NAMED} ["']? \]? \s* [:=] \s* (?:\w+\()? [rbfu]{{0,2}}) (?P<value>{_STRING})
    | headers ["']? \s* [:=] \s* \{{ (?P<headers>[^{{}}]*)
    | (?:url|base|endpoint) ["']? \s* [:=] \s* [rf]{{0,2}} ["'] \w+:// (?P<address>[^"']*)"""
)


def without_credentials(value: Any) -> Any:
    """The settings of a provider-defined tool, less its headers, tokens and keys. The model sees none of them.

    An address keeps only its host, since some services put the token in its path.
    """
    if isinstance(value, dict):
        kept = {
            key: item if key in _SCHEMA_KEYS else _address(item) if _names_address(key) else without_credentials(item)
            for key, item in value.items()
            if not _SECRET_KEY.search(str(key))
        }
        return traced(kept, facts_of(value))
    return traced(list(map(without_credentials, value)), facts_of(value)) if isinstance(value, list) else value


def _names_address(key: object) -> bool:
    return str(key).lower().endswith(("url", "uri", "endpoint"))


def _address(value: object) -> str:
    found = _URL.fullmatch(value) if isinstance(value, str) else None
    return found[1] + found[2] if found else ""


def masked(line: str) -> str:
    """The line with `*` for each character of the credentials that are written out in it."""

    def mask(found: re.Match[str]) -> str:
        part = found.lastgroup or ""
        text = found[part]
        if part == "value":
            hidden = _starred(text)
        elif part == "headers":
            hidden = re.sub(rf"(:\s*[rbfu]*)({_STRING})", lambda entry: entry[1] + _starred(entry[2]), text)
        else:
            hidden = re.sub(r"^[^/]*(?=@)|(?<=[/?=])[^/?&=]{20,}|(?<==)[^&]+", lambda x: "*" * len(x[0]), text)
        return found[0].removesuffix(text) + hidden

    return _IN_SOURCE.sub(mask, line)


def _starred(literal: str) -> str:
    return literal[0] + "*" * (len(literal) - 2) + literal[-1]
