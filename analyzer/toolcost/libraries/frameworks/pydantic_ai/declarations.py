"""What is given to an agent, a toolset or a capability, by keyword or by decorator."""

from msgspec.structs import replace

from toolcost.infer import api
from toolcost.infer.api import NONE, Call, Instance, Items, Machine, ModelTable, Seq, Value
from toolcost.libraries.shared.arguments import given, object_from, place_of
from toolcost.libraries.shared.callbacks import as_decorator
from toolcost.model.cause import Place

calls = ModelTable()

AGENT = "pydantic_ai.**.Agent"
HOLDERS = "pydantic_ai.**.{Agent,FunctionToolset,Capability}"
DECLARED = "pydantic_ai.Declared"  # a function, with the keywords of its decorator
WRAPPED = "pydantic_ai.WrappedToolset"  # a toolset, with the argument of the method that wrapped it under its name
_LISTS = ("tools", "toolsets", "instructions", "system_prompt")
_LIST_OF = {"toolset": "toolsets", "instructions": "instructions", "system_prompt": "system_prompt"}
_WRAPPERS = "{prefixed,filtered,prepared,renamed,defer_loading,approval_required,with_metadata,include_return_schemas}"


def one_or_many(machine: Machine, value: Value | None, place: Place) -> Items:
    if (value := given(value)) is None:
        return Items()
    if any(isinstance(option, Seq) for option in api.options_of(value)):
        return api.iterate(machine, value, place)
    return api.sequence([value], place)


def declared(holder: Instance, kind: str) -> Value:
    return api.field_of(holder, f"_{kind}") or NONE


@calls(HOLDERS)
def _open(call: Call) -> None:
    """The keywords move to lists of the object's own, since the decorators that add to them have the same names."""
    holder, machine = call.receiver_as(Instance), call.machine
    others = {key: entry for key, entry in holder.fields.value.known.items() if key not in _LISTS}
    machine.heap.write(holder.fields, replace(holder.fields.value, known=others), call.place)
    for kind in _LISTS:
        value = given(call.get(kind, 0 if kind == "tools" and call.method == "FunctionToolset" else None)) or NONE
        place = place_of(call, kind)
        is_list = kind.startswith("tool") and value != NONE and not api.is_text(value)
        contents = api.iterate(machine, value, place) if is_list else one_or_many(machine, value, place)
        api.set_attribute(machine, holder, f"_{kind}", machine.seq(contents, place), place)


def _add(call: Call, kind: str, value: Value) -> None:
    if isinstance(call.receiver, Instance) and isinstance(held := declared(call.receiver, kind), Seq):
        api.extend(call.machine, held, api.sequence([value], call.place), call.place)


@calls(f"{HOLDERS}().{{tool,tool_plain,add_function,toolset,instructions,system_prompt}}")
def _declare(call: Call) -> Value:
    def register(function: Value) -> Value:
        _add(call, _LIST_OF.get(call.method, "tools"), object_from(call, DECLARED, function))
        return function

    return as_decorator(call, register)


@calls(f"{HOLDERS}().add_tool")
def _add_tool(call: Call) -> Value:
    _add(call, "tools", call.arg(0, "tool"))
    return NONE


@calls("pydantic_ai.**.Hooks().on.*")
def _hook(call: Call) -> Value:
    def register(function: Value) -> Value:
        api.set_attribute(call.machine, call.this, call.method, function, call.place)
        return function

    return as_decorator(call, register)


@calls("pydantic_ai.**.Tool.from_schema")
def _from_schema(call: Call) -> Value:
    names = ("function", "name", "description", "json_schema")
    fields = {name: call.arg(position, name) for position, name in enumerate(names)}
    return call.machine.instance(DECLARED, call.place, **fields)


@calls(f"pydantic_ai.*().{_WRAPPERS}")
def _wrap(call: Call) -> Value:
    argument = next(iter([*call.args.values, *(entry.value for entry in call.keywords.known.values())]), NONE)
    return call.machine.instance(WRAPPED, call.place, call.this, **{call.method: argument})
