"""Three hand-written ways from a function to a schema."""

import inspect
from typing import Annotated, Literal, get_args, get_origin, get_type_hints

from openai import OpenAI
from pydantic import TypeAdapter, create_model

KINDS = {str: "string", int: "integer", float: "number", bool: "boolean", list: "array"}
TOOLS = []


def add(function, parameters):
    definition = {"name": function.__name__, "description": inspect.getdoc(function), "parameters": parameters}
    TOOLS.append({"type": "function", "function": definition})
    return function


def by_hand(function):
    hints, properties, required = get_type_hints(function), {}, []
    for name, parameter in inspect.signature(function).parameters.items():
        if parameter.kind in (parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD):
            continue
        hint = hints.get(name, str)
        if get_origin(hint) is Literal:
            properties[name] = {"type": "string", "enum": list(get_args(hint))}
        else:
            properties[name] = {"type": KINDS.get(get_origin(hint) or hint, "string")}
        if parameter.default is inspect.Parameter.empty:
            required.append(name)
    return add(function, {"type": "object", "properties": properties, "required": required})


def by_model(function):
    parameters = inspect.signature(function).parameters.values()
    fields = {x.name: (x.annotation, ... if x.default == x.empty else x.default) for x in parameters}
    return add(function, create_model(f"{function.__name__}_input", **fields).model_json_schema())


def by_adapter(function):
    return add(function, TypeAdapter(function).json_schema())


@by_hand
def search(words: list[str], order: Literal["new", "best"], limit: Annotated[int, "rows"] = 5, note=None, **more):
    """Search the shop."""


@by_model
def buy(sku: str, units: int = 1, gift: bool | None = None):
    """Buy something."""


@by_adapter
def cancel(order_id: int, reason: str = "unwanted"):
    """Cancel an order."""


OpenAI().chat.completions.create(model="gpt-5.4-mini", messages=[{"role": "user", "content": "Hello"}], tools=TOOLS)
