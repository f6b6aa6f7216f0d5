"""The ways to give an agent a tool."""

from msgspec import structs

from toolcost.infer import api
from toolcost.infer.api import (
    Bound,
    Call,
    Class,
    Const,
    Function,
    Instance,
    Items,
    Machine,
    Map,
    ModelTable,
    Module,
    Seq,
    Unknown,
    Value,
)
from toolcost.libraries import schemas
from toolcost.libraries.shared.arguments import expanded, given, object_from, settings_of
from toolcost.libraries.shared.callbacks import is_callback
from toolcost.libraries.shared.tool_declarations import tool_decorator, tool_options
from toolcost.libraries.shared.tool_lists import not_followed, unknown_tools
from toolcost.model.cause import Place
from toolcost.model.request import Tool

calls = ModelTable()

AGENT = "strands.**.Agent"
_AGENT_TOOL = "strands.AgentAsTool"
_STYLE = schemas.Style(
    description="without arguments",
    no_docstring="name",
    parameter_text=("bare", "docstring"),
    no_text="Parameter {name}",
    hidden_names=("agent",),
    titles="models",
    optional="plain",
)
_OUTPUT_STYLE = schemas.Style(references="inlined", optional="plain")
_OUTPUT_NOTICE = (
    "IMPORTANT: This StructuredOutputTool should only be invoked as the last and final tool before returning the"
    " completed result to the caller. <description>{}</description>"
)


calls("strands.**.tool")(tool_decorator)


@calls(f"{AGENT}().as_tool")
def _as_tool(call: Call) -> Value:
    return object_from(call, _AGENT_TOOL, call.this)


def definitions(machine: Machine, tools: Value | None, place: Place) -> Items:
    def define(tool: Value) -> Items | Value | None:
        machine.spend()
        match tool:
            case Function() | Bound():
                return _of_function(machine, tool, place)
            case Seq():
                return definitions(machine, tool, place)
            case Module():
                return _of_module(machine, tool, place)
            case Unknown() if tool.name.startswith("strands_tools.") and tool.name.replace(".", "").isidentifier():
                description = Unknown("the library defines this tool", place)
                return api.lift(machine, {"name": tool.name.rpartition(".")[2], "description": description}, place)
            case Unknown():
                return tool
            case Instance() if tool.library == _AGENT_TOOL or api.matches(tool.library, AGENT):
                return _of_agent(machine, tool)
            case Instance() if tool.library.endswith(".PythonAgentTool"):
                return _of_spec(machine, settings_of(machine, tool, place).arg(1, "tool_spec"), place)
            case Instance(cls=Class()) if tool.library.endswith(".AgentTool"):
                return _of_spec(machine, api.get_attribute(machine, tool, "tool_spec", place), place)
            case Instance():
                return not_followed(tool, place)
        return unknown_tools("these tools are loaded when the program runs", place)

    return expanded(machine, tools, place, define)


def _of_function(machine: Machine, function: Value, place: Place) -> Value | None:
    """One without the decorator is dropped."""
    if (options := tool_options(machine, function, place)) is None:
        return None
    schema = given(options.get("inputSchema"))
    return schemas.function_definition(
        machine,
        function,
        _STYLE,
        name=given(options.get("name")),
        description=given(options.get("description")),
        schema=schema and _unwrapped(machine, schema, place),
        hidden=[options.string("context") or "tool_context"] if options.get("context") else [],
    )


def _of_module(machine: Machine, module: Module, place: Place) -> Items | Value:
    if spec := api.module_member(module, "TOOL_SPEC"):
        return _of_spec(machine, spec, place)
    members = (api.module_member(module, name) for name in sorted(module.scope.variables))
    return definitions(machine, machine.seq([x for x in members if x and is_callback(x)], place), place)


def _of_spec(machine: Machine, spec: Value, place: Place) -> Value:
    if not isinstance(spec, Map):
        return spec
    fields = settings_of(machine, spec, place)
    schema = _unwrapped(machine, fields.arg(0, "inputSchema"), place)
    definition = {"name": fields.arg(0, "name"), "description": fields.get("description"), "parameters": schema}
    return api.lift(machine, definition, spec.made)


def _unwrapped(machine: Machine, schema: Value, place: Place) -> Value:
    return settings_of(machine, schema, place).get("json") or schema


def normalised(tool: Tool) -> Tool:
    """What the registry fills in on every schema."""
    properties = tool.parameters.get("properties")
    if not isinstance(properties, dict):
        return tool
    described = {
        name: {"description": f"Property {name}"} | held if isinstance(held, dict) and "$ref" not in held else held
        for name, held in properties.items()
    }
    schema = tool.parameters | {"properties": described, "required": tool.parameters.get("required", [])}
    return structs.replace(tool, parameters=schema)


def _of_agent(machine: Machine, tool: Instance) -> Value:
    place = tool.place
    options = settings_of(machine, tool, place)
    agent = settings_of(machine, tool.args[0], place) if tool.library == _AGENT_TOOL else options
    name = given(options.get("name")) or agent.arg(0, "name")
    stock = api.concat(
        [Const("Use the "), name, Const(" agent as a tool by providing a natural language input")], place
    )
    text = {"type": "string", "description": "The input to send to the agent tool."}
    definition = {
        "name": name,
        "description": given(options.get("description")) or given(agent.get("description")) or stock,
        "parameters": {"type": "object", "properties": {"input": text}, "required": ["input"]},
    }
    return api.lift(machine, definition, place)


def output_tool(machine: Machine, model: Value | None) -> list[Value]:
    if not isinstance(model, Class):
        return []
    description = Const(_OUTPUT_NOTICE.format((model.node.doc or f"{model.node.name} structured output tool").strip()))
    return [schemas.class_definition(machine, model, _OUTPUT_STYLE, description=description)]
