"""Strings that stand for values while plain JSON is worked on, so that their causes come out where they went in."""

from typing import Any

from toolcost.infer import api
from toolcost.infer.api import Const, Machine, Map, Seq, Stencil, Value
from toolcost.model.cause import Place

_WHOLE = "\U00100000"  # the private use plane after the stencil's


class Placeholders:
    def __init__(self, machine: Machine) -> None:
        self._machine = machine
        self._stencil = Stencil(Place(""))
        self._values: dict[str, Value] = {}

    def text(self, value: Value, place: Place) -> str:
        """Text that can be cut and joined like any other."""
        self._stencil.place = place
        return self._stencil.encode(value)

    def whole(self, value: Value) -> str:
        key = f"{_WHOLE}{len(self._values)}"
        self._values[key] = value
        return key

    def scalar(self, value: Value) -> Any:
        return value.value if isinstance(value, Const) else self.whole(value)

    def json(self, value: Value, place: Place, depth: int = 0) -> Any:
        """As much of the value as is certain, as plain data."""
        self._machine.spend()
        if isinstance(value, Map | Seq) and not value.value.causes and depth < api.MOST_NESTING:
            if isinstance(value, Seq) and value.kind != "set" and value.value.certain:
                return [self.json(item, place, depth + 1) for item in value.value.values]
            if isinstance(value, Map) and not value.value.others:
                known = value.value.known
                if all(isinstance(key, str) and not entry.optional for key, entry in known.items()):
                    return {key: self.json(entry.value, place, depth + 1) for key, entry in known.items()}
        return self.text(value, place) if api.is_text(value) else self.scalar(value)

    def restored(self, data: Any, place: Place) -> Value:
        self._stencil.place = place
        return api.lift(self._machine, self._filled(data), place)

    def _filled(self, data: Any) -> Any:
        match data:
            case dict():
                return {key: self._filled(item) for key, item in data.items()}
            case list():
                return [self._filled(item) for item in data]
            case str() if not data.isascii():
                return self._values.get(data) or self._stencil.decode(data)
        return data
