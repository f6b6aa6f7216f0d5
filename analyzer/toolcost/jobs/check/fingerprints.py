"""Names a finding by the code around it, so that the name outlives moved lines, reformatting and renamed files."""

import io
import re
import tokenize
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from toolcost.jobs.check.history import arrivals
from toolcost.jobs.check.issue import Issue
from toolcost.model.cause import Place
from toolcost.source.files import Files

# The name that code starts with, which is not a string's prefix.
LEADING_NAME = re.compile(r"[\s(]*(\w+(?:\s*\.\s*\w+)*)(?![\w'\"])")
DEFINITION = re.compile(r"\s*(?:async\s+)?(?:def|class)\s+(\w+)")
LAYOUT = (tokenize.NL, tokenize.COMMENT, tokenize.INDENT, tokenize.DEDENT, tokenize.ENDMARKER)


class Identity(NamedTuple):
    rule: str
    subject: str
    expression: str  # the name that it starts with, such as `datetime.now`
    statement: str  # the enclosing definitions, and the name that the statement starts with


class Fingerprints(NamedTuple):
    by_place: str  # users store it with dismissals and tickets, so the same tree must always give the same one
    by_age: str  # a new look-alike comes last; only for a reader that compares two reports as sets


def identify(issues: Iterable[Issue], files: Files) -> dict[Issue, Identity]:
    outline_of = cache(lambda path: Outline(files.lines(path) if path.endswith(".py") else []))
    return {
        issue: Identity(issue.rule, issue.fault.subject, *outline_of(issue.fault.place.path).around(issue.fault.place))
        for issue in sorted(issues, key=lambda issue: issue.fault.place)
    }


def fingerprints(identities: dict[Issue, Identity], root: Path) -> dict[Issue, Fingerprints]:
    """Issues that look alike share one run of numbers, which the two fingerprints deal out in different orders."""
    counts = Counter(identities.values())
    ages = arrivals(root, [issue.fault.place for issue, identity in identities.items() if counts[identity] > 1])
    by_place = _numbered(identities, identities)
    by_age = _numbered(sorted(identities, key=lambda issue: ages.get(issue.fault.place, 0)), identities)
    return {issue: Fingerprints(by_place[issue], by_age[issue]) for issue in identities}


def _numbered(issues: Iterable[Issue], identities: dict[Issue, Identity]) -> dict[Issue, str]:
    seen: Counter[Identity] = Counter()
    prints = {}
    for issue in issues:
        identity = identities[issue]
        seen[identity] += 1
        prints[issue] = sha256(ascii((*identity, seen[identity])).encode()).hexdigest()[:32]
    return prints


class Outline:
    """The statements of a Python file, from its tokens. Other files, and what follows a bad token, have none."""

    def __init__(self, lines: list[str]) -> None:
        self._lines = lines
        self._statements: list[tuple[int, str]] = [(0, "")]
        with suppress(SyntaxError, ValueError, tokenize.TokenError):
            self._find_statements("\n".join(lines))

    def around(self, place: Place) -> tuple[str, str]:
        span = "".join(self._lines[place.line - 1 : place.end_line])[place.column - 1 :]
        index = bisect_right(self._statements, place.line, key=lambda statement: statement[0]) - 1
        return _leading_name(span), self._statements[index][1]

    def _find_statements(self, text: str) -> None:
        scopes: list[tuple[int, str]] = []
        first = None
        for token in tokenize.generate_tokens(io.StringIO(text).readline):
            if token.type == tokenize.NEWLINE and first:
                line, indent = first.start
                code = " ".join(self._lines[line - 1 : token.start[0]])
                scopes = [scope for scope in scopes if scope[0] < indent]
                if defined := DEFINITION.match(code):
                    scopes.append((indent, defined[1]))
                self._statements.append((line, " ".join([*(name for _, name in scopes), _leading_name(code)])))
                first = None
            elif token.type not in LAYOUT:
                first = first or token


def _leading_name(code: str) -> str:
    found = LEADING_NAME.match(code)
    return "".join(found[1].split()) if found else ""
