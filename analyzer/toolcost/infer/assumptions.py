"""Stand-ins for what no code that was seen provides: an entry point's arguments, and objects known only by type."""

import re
from contextlib import suppress

from msgspec.structs import replace

from toolcost.infer import attributes, classes, expressions, modules, scopes, stack
from toolcost.infer.causes import only
from toolcost.infer.definitions import Definition, definitions_in, is_stub, statements_in
from toolcost.infer.limits import OutOfSteps
from toolcost.infer.machine import Machine
from toolcost.infer.merge import merge
from toolcost.infer.values import (
    NONE,
    Causes,
    Class,
    Const,
    Entries,
    Entry,
    Function,
    Instance,
    Items,
    Map,
    Module,
    Scope,
    Seq,
    Unknown,
    Value,
    gap,
    options_of,
    string_of,
)
from toolcost.model.cause import Origin, Place
from toolcost.source import ir

_NAMES_A_CALLER = re.compile(
    r"user|customer|member|tenant|account|client|session|caller|visitor|profile", re.IGNORECASE
)
_ORMS = ("sqlalchemy.", "django.", "peewee.", "tortoise.")
_MOST_FILES, _MOST_DEFINITIONS = 12, 3
_BUILT_IN_METHODS = frozenset(dir(str) + dir(list) + dir(dict) + dir(set))


def from_annotation(machine: Machine, annotation: ir.Expr | None, scope: Scope, unknown: Unknown) -> Value:
    """A value of which only the declared type is known."""
    if annotation is None:
        return unknown
    kind: Value = unknown
    with suppress(OutOfSteps), machine.at_start_up(scope):
        kind = expressions.evaluate(machine, annotation)
    return of_type(machine, kind, unknown)


def of_type(machine: Machine, kind: Value, unknown: Unknown) -> Value:
    match kind:
        case Class():
            return assume(machine, kind, unknown)
        case (
            Unknown(name="|", operands=(first, Const(None)))
            | Unknown(name="typing.Optional" | "typing.Annotated" | "typing_extensions.Annotated", operands=(first,))
        ):
            return of_type(machine, first.value.values[0] if isinstance(first, Seq) else first, unknown)
        case Unknown(name="builtins.str" | "builtins.list" | "builtins.dict") if unknown.name.startswith("?"):
            return typed(unknown, kind.name.removeprefix("builtins."))
        case Unknown(name=name) if _is_library_class(name):
            return Unknown(unknown.reason, unknown.place, unknown.causes, f"{name}()")
    return unknown


def _is_library_class(name: str) -> bool:
    return name.rpartition(".")[2][:1].isupper() and not name.startswith(("typing", "collections", "?"))


def typed(unknown: Unknown, builtin: str) -> Unknown:
    return replace(unknown, name=f"?:{builtin}")


def assume(machine: Machine, cls: Class, unknown: Unknown) -> Value:
    """An object of the class, made at some time that is not known, and perhaps changed since."""
    library = classes.library_of(machine, cls)
    if library == "typing.TypedDict" or library.startswith("enum.") or machine.memos.get(("assuming", cls)):
        return unknown
    place = unknown.place
    machine.memos["assuming", cls] = True
    try:
        with machine.at_start_up(cls.scope):
            instance = Instance(cls, library, machine.map(Entries(), place), place, assumed=True, causes=unknown.causes)
            with suppress(OutOfSteps):
                if classes.has_generated_init(machine, cls):
                    _assume_fields(machine, cls, instance)
                if isinstance(init := classes.find_member(machine, cls, "__init__"), Function):
                    stack.enter(machine, init, instance)
            _open_empty_containers(machine, instance, depth=2)
    finally:
        del machine.memos["assuming", cls]
    return instance


def is_column(value: Value | None) -> bool:
    """What an ORM or a validator puts in a class body describes a field, and is not its value."""
    if isinstance(value, Unknown):
        return value.name.startswith("sqlalchemy.")
    return classes.is_field_specifier(value) or (isinstance(value, Instance) and value.library.startswith(_ORMS))


def names_a_caller(name: str) -> bool:
    return bool(_NAMES_A_CALLER.search(name)) and "prompt" not in name


def _assume_fields(machine: Machine, cls: Class, instance: Instance) -> None:
    for name, field in classes.declared_fields(machine, cls).items():
        default = classes.default_of(machine, cls, field)
        if default in (None, NONE, Const("")) or is_column(default):
            continue
        # A default of some substance makes the field a setting, unless its name says that it describes the caller.
        causes = instance.causes if names_a_caller(name) else ()
        given = Unknown(f"`{name}` may be given another value", field.place, causes)
        given = typed(given, "str") if string_of(default or NONE) else given
        is_flag_or_object = not isinstance(default, Const) or isinstance(default.value, bool)
        value = given if causes else default if is_flag_or_object else merge([default, given], field.place)
        attributes.store(machine, instance, name, value, field.place)


def _open_empty_containers(machine: Machine, instance: Instance, depth: int) -> None:
    for name, entry in instance.fields.value.known.items():
        unknown = Unknown(f"`{name}` is filled where it could not be followed", entry.place, instance.causes)
        for value in options_of(entry.value):
            if isinstance(value, Seq) and not value.value.items:
                machine.heap.write(value, Items((gap(unknown, entry.place),), value.value.causes), entry.place)
            elif isinstance(value, Map) and not value.value.known:
                machine.heap.write(value, Entries({}, (Entry(unknown, unknown, entry.place, True),)), entry.place)
            elif isinstance(value, Instance) and value.cls and depth and value.fields.born > instance.fields.born:
                _open_empty_containers(machine, value, depth - 1)


def set_up_elsewhere(machine: Machine, instance: Instance, name: str, place: Place) -> Value | None:
    """An attribute that the constructor left empty: another method sets it, or only its type is declared."""
    if instance.cls is None or name.startswith("__"):
        return None
    running = {frame.function for frame in machine.frames}
    setters = [method for method in _setters(machine, instance.cls, name) if method.node.name != "__init__"]
    if running.intersection(setters):
        return None
    if setters and not machine.memos.get(key := (instance, setters[0])):
        machine.memos[key] = True
        with suppress(OutOfSteps), machine.at_start_up(instance.cls.scope):
            stack.enter(machine, setters[0], instance)
        if (value := attributes.field_of(instance, name)) not in (None, NONE):
            return value
    unknown = Unknown(f"`{name}` is set where it could not be followed", place, instance.causes, f"?.{name}")
    if field := classes.declared_fields(machine, instance.cls).get(name):
        value = from_annotation(machine, field.annotation, field.scope, unknown)
        with machine.heap.lasting():
            attributes.store(machine, instance, name, value, field.place)
        return value
    return unknown if setters else None


def _setters(machine: Machine, cls: Class, name: str) -> list[Function]:
    def sets(method: Function) -> bool:
        return name in method.node.words and any(
            isinstance(target, ir.Attribute) and target.attr == name and statement.value is not None
            for statement in statements_in(method.node.body)
            if isinstance(statement, ir.Assign) and not isinstance(statement.value, ir.Constant)
            for target in statement.targets
        )

    members = (cell.value for base in classes.lineage(machine, cls) for cell in base.scope.variables.values())
    return [member for member in members if isinstance(member, Function) and sets(member)]


def methods_named(machine: Machine, name: str, place: Place, causes: Causes = ()) -> list[Value]:
    """The methods that a call on an object of unknown class may reach, if there are very few."""
    if name in _BUILT_IN_METHODS or name.startswith("__"):
        return []
    found = [x for x in machine.route.values() if x.owner and x.node.name == name] or _defined_anywhere(machine, name)
    found = [definition for definition in found if not is_stub(definition.node)]
    methods = []
    for definition in found if len(found) <= _MOST_DEFINITIONS else ():
        if isinstance(cls := class_of(machine, definition, place), Class):
            unknown = Unknown("its class is guessed from a method's name", place, only(causes, Origin.USER))
            if isinstance(instance := assume(machine, cls, unknown), Instance):
                methods.append(attributes.get(machine, instance, name, place))
    return methods


def _defined_anywhere(machine: Machine, name: str) -> list[Definition]:
    if (found := machine.memos.get(("methods", name))) is None:
        paths = machine.project.files_mentioning(name)
        defining = machine.project.files_matching(name, rf"def {name}\(") if len(paths) <= _MOST_FILES else ()
        sources = filter(None, map(machine.project.module, defining if len(defining) <= _MOST_DEFINITIONS else ()))
        everything = (definition for source in sources for definition in definitions_in(source.path, source.body))
        found = machine.memos["methods", name] = [x for x in everything if x.owner and x.node.name == name]
    return list(found)


def class_of(machine: Machine, definition: Definition, place: Place) -> Value | None:
    module = modules.load_module(machine, definition.path, place)
    if definition.owner is None or not isinstance(module, Module):
        return None
    return scopes.module_member(module, definition.owner.name)
