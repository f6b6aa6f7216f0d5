"""`# toolcost: ignore[rule, rule] reason` comments."""

import re

from msgspec import Struct

from toolcost.model.cause import Place

MAY_HOLD_IGNORE = re.compile(rb"#[ \t]*(?i:toolcost[ \t]*:[ \t]*ignore)")
_IGNORE = re.compile(r"#[ \t]*toolcost\s*:\s*ignore\b\s*(?:\[(?P<rules>[^\[\]]*)\])?(?P<reason>.*)", re.IGNORECASE)


class Ignore(Struct, frozen=True):
    place: Place
    rules: tuple[str, ...]  # in lower case; empty if the comment names none
    reason: str


def read_ignore(comment: str, path: str, line: int, column: int) -> Ignore | None:
    """What a comment that starts at this line and column asks for. It may follow another tool's `# noqa`."""
    found = _IGNORE.search(comment.rstrip())
    if found is None:
        return None
    rules = (found["rules"] or "").lower().replace(",", " ").split()
    place = Place(path, line, column + found.start(), line, column + found.end())
    return Ignore(place, tuple(dict.fromkeys(rules)), found["reason"].strip())
