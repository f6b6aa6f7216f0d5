"""What a library writes into a request itself."""

from toolcost.infer import api
from toolcost.infer.api import Call, Const, Items, Machine, Text, Value
from toolcost.libraries.shared.arguments import place_of, settings_of
from toolcost.model.cause import Place, Varies


def stock_text(tokens: int) -> Const:
    """Stands in for a fixed text of the library's own, of which only the size matters."""
    return Const(" text" * tokens)


def stock_tool(
    machine: Machine, place: Place, name: str, tokens: int, /, *rest: Value, closed: bool = False, **texts: int
) -> Value:
    """A library's own tool. Its wording is given as tokens: of the description, and of each string parameter's text."""
    properties = {key: {"type": "string", "description": stock_text(size)} for key, size in texts.items()}
    schema = {"type": "object", "properties": properties, "required": list(texts)}
    label = Const(f"[{name}]")  # keeps two stand-ins from reading as one description
    definition = {
        "name": name,
        "description": api.concat([label, stock_text(tokens - len(name) // 5), *rest], place),
        "parameters": schema | ({"additionalProperties": False} if closed else {}),
    }
    return api.lift(machine, definition, place)


def in_prose(machine: Machine, tools: Items, place: Place) -> Value:
    """Definitions as a prompt lists them: a name, a description and the parameters."""
    pieces: list[Value] = [Text((api.hole(tools.causes),))] if tools.causes else []
    for tool in tools.values:
        fields = settings_of(machine, tool, place)
        inputs = settings_of(machine, fields.get("parameters"), place).get("properties")
        for part in filter(None, [fields.get("name") or tool, fields.get("description"), inputs]):
            pieces += [api.to_text(machine, part, place), Const("\n")]
    return api.concat(pieces, place)


def time_of_run(options: Call, switch: str, pattern: Value | None) -> Value:
    """The time that an option has the framework write into the prompt, in this `strftime` format."""
    machine, place = options.machine, place_of(options, switch)
    with machine.paced(Varies.RUN):
        now = api.read_clock(machine, place, lambda moment: moment)
        if pattern is None:
            return now
        return api.invoke(machine, api.get_attribute(machine, now, "strftime", place), place, pattern)
