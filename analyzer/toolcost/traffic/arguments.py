"""The keyword arguments of an SDK call as plain JSON, much as the SDK would send them."""

import dataclasses
import inspect
import re
from collections.abc import Iterable, Mapping
from enum import Enum
from typing import Any

_LEFT_OUT = ("NotGiven", "Omit")  # the SDKs' markers for an argument that is not sent
_ADDRESS = re.compile(r" at 0x[0-9a-fA-F]+")


def request_body(arguments: object) -> Any:
    if not isinstance(arguments, Mapping):
        raise TypeError(f"a request is the keyword arguments of an SDK call, as a dict, not {type(arguments).__name__}")
    return _as_json(arguments)


def _as_json(value: Any) -> Any:
    match value:
        case Enum():
            return _as_json(value.value)
        case None | str() | int() | float():
            return value
        case Mapping():
            return {
                str(_as_json(key)): _as_json(item)
                for key, item in value.items()
                if type(item).__name__ not in _LEFT_OUT
            }
        case type():
            return value.model_json_schema() if hasattr(value, "model_json_schema") else value.__qualname__
    if hasattr(value, "model_dump"):
        return _as_json(value.model_dump(exclude_none=True, by_alias=True))
    if hasattr(value, "to_dict"):  # a function under Anthropic's @beta_tool
        return _as_json(value.to_dict())
    if dataclasses.is_dataclass(value):
        return _as_json({field.name: getattr(value, field.name) for field in dataclasses.fields(value)})
    if inspect.isroutine(value):  # google-genai declares a plain function from these
        parameters = {
            name: _ADDRESS.sub("", str(parameter)) for name, parameter in inspect.signature(value).parameters.items()
        }
        return {"name": value.__name__, "description": inspect.getdoc(value), "parameters": parameters}
    if isinstance(value, Iterable) and not isinstance(value, bytes):
        return [_as_json(item) for item in value]
    return _ADDRESS.sub("", str(value))
