"""Where lowering has got to in the text, and what it has seen in the current scope.

libcst's nodes hold no positions, and its ways to compute them cost from half to five times the parse. So lowering
visits nodes in source order and takes each token from the text as it goes. Every word, literal, bracket and operator
must be taken, or a later search could stop at it; commas, colons, dots and `=` may be passed over.
"""

import re
from dataclasses import dataclass, field

from toolcost.source.limits import MAX_NESTING, Unreadable

_BETWEEN_LINES = re.compile(r"(?:[\s),:;\\]|#.*)*+")  # with what a line may leave untaken


@dataclass(slots=True)
class Scope:
    calls: set[str] = field(default_factory=set)
    words: set[str] = field(default_factory=set)
    yields: bool = False


class Reader:
    __slots__ = (
        "_hash",
        "at",
        "began",
        "comments",
        "definitions",
        "depth",
        "logical_lines",
        "scope",
        "text",
    )

    def __init__(self, text: str) -> None:
        self.text = text + "\n#"  # so that a search for either never fails
        self.at = 0  # the end of the last token taken
        self.began = 0  # the start of the last expression lowered, with its parentheses
        self.depth = 0
        self.scope = Scope()
        self.comments: list[tuple[int, int]] = []
        self.definitions: list[str] = []  # the names of the enclosing ones, as written
        self.logical_lines: dict[int, str] = {}
        self._hash = self.text.index("#")

    def take(self, token: str) -> int:
        """Move past the next such token outside comments, and give its start."""
        text = self.text
        start = text.index(token, self.at)
        while self._hash < start:
            if self._hash >= self.at:  # otherwise it was inside a string
                self.at = text.index("\n", self._hash)
                self.comments.append((self._hash, self.at))
                if start < self.at:
                    start = text.index(token, self.at)
            self._hash = text.index("#", self.at)
        self.at = start + len(token)
        return start

    def begin_line(self) -> None:
        """Note that the next token starts a logical line."""
        if gap := _BETWEEN_LINES.match(self.text, self.at):
            self.logical_lines[gap.end()] = " ".join(self.definitions)

    def finish(self) -> None:
        """Collect the comments after the last token."""
        while (start := self.text.index("#", self.at)) < len(self.text) - 1:
            self.at = self.text.index("\n", start)
            self.comments.append((start, self.at))

    def descend(self) -> None:
        self.depth += 1
        if self.depth > MAX_NESTING:
            raise Unreadable(f"nested more than {MAX_NESTING} levels deep")
