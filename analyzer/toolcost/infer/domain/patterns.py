"""Tables from a qualified name, such as `json.dumps`, to what is known of it."""

import re
from collections import defaultdict
from collections.abc import Callable
from functools import cache, lru_cache
from itertools import product
from typing import Generic, TypeVar

M = TypeVar("M")


class PatternTable(Generic[M]):
    """In a pattern, `{a,b}` is a choice, `**.` is any run of submodules, and `*` is anything.

    The result of a call is written `name()`, so a method is `pathlib.Path().read_text`.
    """

    def __init__(self, *tables: "PatternTable[M]") -> None:
        self._rows: list[tuple[str, M]] = [row for table in tables for row in table._rows]
        self._by_package: dict[str, list[tuple[str, M]]] = defaultdict(list)
        self._found: dict[str, list[M]] = {}

    def __call__(self, *patterns: str) -> Callable[[M], M]:
        def add(model: M) -> M:
            self._rows += [(pattern, model) for pattern in patterns]
            return model

        return add

    def find(self, name: str) -> list[M]:
        """The models whose patterns fit, those that name a package before those that do not."""
        if name not in self._found:
            if not self._by_package:
                for pattern, model in self._rows:
                    for plain in _alternatives(pattern):
                        self._by_package["*" if plain[0] == "*" else plain.partition(".")[0]].append((plain, model))
            rows = (*self._by_package.get(name.partition(".")[0], ()), *self._by_package.get("*", ()))
            self._found[name] = list(dict.fromkeys(model for pattern, model in rows if _fits(name, pattern)))
        return self._found[name]


@cache
def _alternatives(pattern: str) -> tuple[str, ...]:
    choices = (part.split(",") if index % 2 else [part] for index, part in enumerate(re.split("[{}]", pattern)))
    return tuple(map("".join, product(*choices)))


def _fits(name: str, pattern: str) -> bool:
    if "*" not in pattern:
        return name == pattern
    if not name.endswith(pattern.rpartition("*")[2].lstrip(".")):
        return False
    return bool(re.fullmatch(re.escape(pattern).replace(r"\*\*\.", r"(?:\w+\.)*").replace(r"\*", ".*"), name))


@lru_cache(maxsize=4096)
def matches(name: str, *patterns: str) -> bool:
    return any(_fits(name, plain) for pattern in patterns for plain in _alternatives(pattern))
