"""How code outside the project is described: tables from a qualified name to a small function."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache, lru_cache
from itertools import product
from typing import TYPE_CHECKING, TypeVar

from msgspec.structs import replace

from toolcost.infer.causes import all_causes, tainted
from toolcost.infer.values import Causes, Entries, Items, Seq, Unknown, Value, integer_of, options_of, string_of
from toolcost.model.cause import Place

if TYPE_CHECKING:
    from toolcost.infer.machine import Machine


T = TypeVar("T")


class OtherReceiverError(Exception):
    """The model does not apply to this call after all."""


@dataclass(slots=True)
class Call:
    machine: Machine
    place: Place
    args: Items = field(default_factory=Items)
    keywords: Entries = field(default_factory=Entries)
    name: str = ""  # of the callee, if it is outside the project
    receiver: Value | None = None  # of a method; for a constructor, the new object
    receivers: Value | None = None  # all that it may be, if the same method is called on one of several
    may_wait: bool = False  # it is written in the code, and leads to no request, so it can be put off
    is_dropped: bool = False  # it is a statement, so its result is not used
    unseen: bool = False  # no caller was found, so the arguments that are missing are not known

    @property
    def values(self) -> list[Value]:
        return [*self.args.values, *(entry.value for entry in self.keywords.known.values())]

    def get(self, keyword: str = "", position: int | None = None) -> Value | None:
        if entry := self.keywords.known.get(keyword):
            return tainted(entry.value, entry.causes)
        if position is not None and position < len(self.args.items):
            return self.args.items[position].value
        return None

    def arg(self, position: int, keyword: str = "") -> Value:
        return self.get(keyword, position) or self.unknown("an argument is missing")

    def string(self, keyword: str = "", position: int | None = None) -> str | None:
        return string_of(self.get(keyword, position))

    def integer(self, keyword: str = "", position: int | None = None) -> int | None:
        return integer_of(self.get(keyword, position))

    @property
    def method(self) -> str:
        return self.name.rpartition(".")[2]

    @property
    def this(self) -> Value:
        return self.receiver or self.unknown("it has no receiver")

    def receiver_as(self, kind: type[T]) -> T:
        """A name does not prove the receiver's kind: it may be a subclass, or known only by its annotation."""
        if not isinstance(self.receiver, kind):
            raise OtherReceiverError
        return self.receiver

    @property
    def causes(self) -> Causes:
        """Of the receiver and all the arguments."""
        entries = (*self.keywords.known.values(), *self.keywords.others)
        return all_causes(*filter(None, [self.receiver]), *self.args.values, *(entry.value for entry in entries))

    def unknown(self, reason: str = "", causes: Causes = ()) -> Unknown:
        shown = self.name.removeprefix("builtins.").removeprefix("?.")
        return Unknown(reason or f"the result of `{shown}` is not known", self.place, causes, f"{self.name}()")

    def derived(self) -> Unknown:
        """An unknown result that changes whenever the receiver or an argument does."""
        inputs = (
            option for value in (*filter(None, [self.receiver]), *self.args.values) for option in options_of(value)
        )
        source = next((x for x in inputs if isinstance(x, Unknown)), None)
        result = self.unknown(causes=self.causes)
        return replace(result, reason=source.reason, place=source.place) if source else result


Model = Callable[[Call], Value | None]  # None leaves the call to the next model, and then to the default


class ModelTable:
    """In a pattern, `{a,b}` is a choice, `**.` is any run of submodules, and `*` is anything.

    The result of a call is written `name()`, so a method is `pathlib.Path().read_text`.
    """

    def __init__(self, *tables: ModelTable) -> None:
        self._rows: list[tuple[str, Model]] = [row for table in tables for row in table._rows]
        self._by_package: dict[str, list[tuple[str, Model]]] = defaultdict(list)
        self._found: dict[str, list[Model]] = {}

    def __call__(self, *patterns: str) -> Callable[[Model], Model]:
        def add(model: Model) -> Model:
            self._rows += [(pattern, model) for pattern in patterns]
            return model

        return add

    def find(self, name: str) -> list[Model]:
        """The models whose patterns fit, those that name a package before those that do not."""
        if name not in self._found:
            if not self._by_package:
                for pattern, model in self._rows:
                    for plain in _alternatives(pattern):
                        self._by_package["*" if plain[0] == "*" else plain.partition(".")[0]].append((plain, model))
            rows = (*self._by_package.get(name.partition(".")[0], ()), *self._by_package.get("*", ()))
            self._found[name] = list(dict.fromkeys(model for pattern, model in rows if _fits(name, pattern)))
        return self._found[name]

    def apply(self, call: Call) -> Value | None:
        for model in self.find(call.name):
            try:
                if (value := model(call)) is not None:
                    return value
            except OtherReceiverError:
                continue
        return None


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


@dataclass(frozen=True)
class Outside:
    """All that inference is told about the libraries that a project uses."""

    calls: ModelTable = field(default_factory=ModelTable)
    attributes: ModelTable = field(default_factory=ModelTable)
    frameworks: ModelTable = field(default_factory=ModelTable)  # those of the calls that keep what they are given
    wrappers: dict[str, Model] = field(default_factory=dict)  # by qualified name; they replace the project's code too
    watched_words: re.Pattern[str] = re.compile("(?!)")  # string constants whose place is remembered
    unmodelled: Model = lambda call: None  # sees each call of something unknown
    list_started: Callable[[Machine, Seq], None] = lambda machine, seq: None  # sees a new list get its first item
