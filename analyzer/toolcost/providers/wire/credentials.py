"""Takes credentials out of a request."""

import re
from typing import Any

from toolcost.model.traced import facts_of, traced

_SECRET_NAME = r"headers?|auth(?:orization)?|token|key|secret|passw(?:or)?d|credentials?|cookies?|env"
_SECRET_KEY = re.compile(rf"(?:^|[_-]|(?<=[a-z])(?=[A-Z]))(?i:{_SECRET_NAME}|api_?key)(?i:_?(?:config|string|value))?$")
_URL = re.compile(r"(?i)([a-z][a-z0-9+.-]*://)(?:[^/?#\s]*@)?([^/?#\s]*).*", re.DOTALL)
_SCHEMA_KEYS = ("parameters", "input_schema", "inputSchema")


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
