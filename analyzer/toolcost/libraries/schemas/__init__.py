"""Tool definitions from functions and classes, as each library writes them."""

from dataclasses import dataclass

from toolcost.infer import attributes
from toolcost.infer.machine import Machine
from toolcost.infer.values import Unknown, Value
from toolcost.model.cause import Place


@dataclass(frozen=True, kw_only=True)
class Style:
    """How one library turns a function into a definition."""


def function_definition(
    machine: Machine, function: Value, style: Style, *, name: Value | None = None, description: Value | None = None
) -> Value:
    place = getattr(function, "place", Place(""))
    fields = {
        "name": name or attributes.get(machine, function, "__name__", place),
        "description": description or attributes.get(machine, function, "__doc__", place),
        "parameters": Unknown("schemas are not rebuilt from signatures", place),
    }
    return machine.map(fields, place)
