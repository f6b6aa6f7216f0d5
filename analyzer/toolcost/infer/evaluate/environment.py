"""Environment variables: those that the settings give, and the defaults that the others override."""

from toolcost.index.syntax import nodes_in
from toolcost.infer.domain.values import Class, Const, Field, Instance, Map, Unknown, Value, options_of, string_of
from toolcost.infer.evaluate import attributes, classes
from toolcost.infer.state.machine import Machine
from toolcost.model.cause import Place
from toolcost.source import ir

_SWITCHES = {
    **dict.fromkeys(("1", "on", "t", "true", "y", "yes"), True),
    **dict.fromkeys(("0", "off", "f", "false", "n", "no"), False),
}


def is_environment(value: Value) -> bool:
    return isinstance(value, Unknown) and value.name == "os.environ"


def variable(machine: Machine, key: str | None, place: Place, path: str) -> Value:
    """`path` tells how it was read."""
    if key in machine.outside.environment:
        return Const(machine.outside.environment[key])
    named = f"the environment variable {key}" if key else "an environment variable"
    value = Unknown(f"{named} is set at deployment", place, name=path)
    if key:
        machine.notes[override_of, id(value)] = value, key
    return value


def override_of(machine: Machine, value: Value) -> str | None:
    """The variable that would replace this value. Like a constant's place, it is looked up by identity."""
    noted = (machine.notes.get((override_of, id(option))) for option in options_of(value))
    return next((found[1] for found in noted if found), None)


def setting(machine: Machine, cls: Class, field: Field, default: Value | None) -> Value | None:
    """A field of a pydantic settings class that its constructor is not given."""
    if (key := _variable_for(machine, cls, field.name)) is None:
        return default
    is_exact = _option(machine, cls, "case_sensitive") == Const(True)
    for name, text in machine.outside.environment.items():
        if name == key or (not is_exact and name.lower() == key.lower()):
            return _parsed(text, field, name)
    if not isinstance(default, Const) or not isinstance(default.value, str):
        return default
    own = Const(default.value)  # the same constant may be used elsewhere, where nothing overrides it
    machine.notes[override_of, id(own)] = own, key if is_exact else key.upper()
    if written := machine.notes.get(id(default)):
        machine.notes[id(own)] = own, written[1]
    return own


def _variable_for(machine: Machine, cls: Class, name: str) -> str | None:
    if isinstance(specifier := classes.find_member(machine, cls, name), Instance):
        for keyword in ("validation_alias", "alias"):
            if alias := attributes.field_of(specifier, keyword):
                return string_of(alias)
    prefix = string_of(_option(machine, cls, "env_prefix") or Const(""))
    return None if prefix is None else prefix + name


def _option(machine: Machine, cls: Class, name: str) -> Value | None:
    """Each class's configuration is laid over those of its bases."""
    for base in classes.lineage(machine, cls):
        config = classes.find_member(machine, base, "model_config") or classes.find_member(machine, base, "Config")
        match config:
            case Class() if found := classes.find_member(machine, config, name):
                return found
            case Instance() if found := attributes.field_of(config, name):
                return found
            case Map() if entry := config.value.known.get(name):
                return entry.value
            case Unknown():
                return config
    return None


def _parsed(text: str, field: Field, name: str) -> Value:
    match field.annotation:
        case ir.Name(id="bool") if text.lower() in _SWITCHES:
            return Const(_SWITCHES[text.lower()])
        case ir.Name(id="int") if text.isdecimal() and len(text) < 20:
            return Const(int(text))
    kinds = {x.id for x in nodes_in([field.annotation]) if isinstance(x, ir.Name)}  # type: ignore[list-item]
    if kinds - {"Optional"} in ({"str"}, {"Literal"}):
        return Const(text)
    return Unknown(f"the environment variable {name} is converted to the field's type", field.place)
