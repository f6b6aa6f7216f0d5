"""Reads whatever has named fields: pydantic models, dataclasses, TypedDicts, and their forms as calls."""

from dataclasses import dataclass, field
from itertools import pairwise

from toolcost.infer import api
from toolcost.infer.api import NONE, Causes, Class, Const, Instance, Machine, Seq, Unknown, Value
from toolcost.libraries.schemas.annotations import evaluated, kind_of, settings_in, unwrapped
from toolcost.model.cause import Place
from toolcost.source import ir

MODELS = "{pydantic,pydantic_settings,sqlmodel,openai,anthropic,langchain_core}.**.{BaseModel,BaseSettings,SQLModel}"
CREATED_MODEL = "pydantic.create_model"
_RECORDS = (MODELS, "pydantic.**.RootModel", "typing.{TypedDict,NamedTuple}")


@dataclass
class Member:
    """A field or a parameter."""

    name: str
    annotation: Value | None
    default: Value | None
    place: Place
    required: bool = True  # unless it has a default
    text: Value | None = None  # its description, unless a Field gives one


@dataclass
class DeclaredClass:
    name: str
    place: Place
    members: dict[str, Member] = field(default_factory=dict)
    doc: Value | None = None
    config: dict[str, Value] = field(default_factory=dict)
    unseen: Unknown | None = None  # why there may be other members
    causes: Causes = ()  # what changes the order of the members


def record_of(machine: Machine, value: Value) -> DeclaredClass | None:
    if isinstance(value, Class):
        return _of_class(machine, value)
    if isinstance(value, Instance) and value.library == CREATED_MODEL:
        return _of_created_model(machine, value)
    if isinstance(value, Instance) and kind_of(value) == "TypedDict" and len(value.args) == 2:
        total = api.truth(settings_in(machine, value).get("total", Const(True))) is not False
        record = DeclaredClass(api.string_of(value.args[0]) or "", value.place)
        for name, annotation in _named(machine, value.args[1], record).items():
            record.members[name] = Member(name, annotation, None, value.place, _is_required(annotation, total))
        return record
    return None


def _named(machine: Machine, table: Value, record: DeclaredClass) -> dict[str, Value]:
    entries = api.entries_of(machine, table, record.place)
    record.causes = entries.causes
    if entries.others:
        record.unseen = Unknown("some fields are added when the program runs", record.place)
    return {key: entry.value for key, entry in entries.known.items() if isinstance(key, str)}


def _is_required(annotation: Value, total: bool) -> bool:
    kinds = set(map(kind_of, unwrapped(annotation)[1]))
    return "Required" in kinds or (total and "NotRequired" not in kinds)


def _of_class(machine: Machine, cls: Class) -> DeclaredClass | None:
    lineage = api.lineage(machine, cls)
    is_dataclass = any(mark.removesuffix("()").endswith(".dataclass") for base in lineage for mark in base.marks)
    if not is_dataclass and not (cls.libraries and api.declared_fields(machine, cls)) and not _is_record(cls):
        return None
    record = DeclaredClass(cls.node.name, cls.place, doc=Const(cls.node.doc) if cls.node.doc else None)
    record.doc = api.held(cls.scope.variables.get("__doc__")) or record.doc
    if foreign := next((name for name in cls.libraries if not api.matches(name, *_RECORDS)), None):
        record.unseen = Unknown(f"the fields of `{foreign}` are not known", cls.place)
    for base in reversed(lineage):
        record.config |= _config_of(machine, base)
    docs = {name: doc for base in reversed(lineage) for name, doc in _attribute_docstrings(base.node).items()}
    for name, declared in api.declared_fields(machine, cls).items():
        if name == "model_config" or (name.startswith("_") and not is_dataclass):
            continue
        annotation, owner = evaluated(machine, declared.annotation, declared.scope), declared.scope.owner or cls
        total = api.truth(_keywords_of(machine, owner).get("total", Const(True))) is not False
        default = api.held(declared.scope.variables.get(name))
        text = docs.get(name) if api.truth(record.config.get("use_attribute_docstrings", NONE)) else None
        record.members[name] = Member(name, annotation, default, declared.place, _is_required(annotation, total), text)
    return record


def _is_record(cls: Class) -> bool:
    return any(api.matches(name, *_RECORDS) for name in cls.libraries)


def root_of(machine: Machine, cls: Class, record: DeclaredClass) -> Value | None:
    """The type that a RootModel stands for."""
    if not any(name.endswith(".RootModel") for name in cls.libraries):
        return None
    if member := record.members.get("root"):
        return member.annotation
    bases = (evaluated(machine, base, x.scope) for x in api.lineage(machine, cls) for base in x.node.bases)
    return next((base.operands[0] for base in bases if isinstance(base, Unknown) and base.operands), None)


def _keywords_of(machine: Machine, cls: Class) -> dict[str, Value]:
    return {key: evaluated(machine, node, cls.scope) for key, node in cls.node.keywords if key}


def _config_of(machine: Machine, cls: Class) -> dict[str, Value]:
    variables = cls.scope.variables
    config = api.held(variables.get("model_config") or variables.get("Config") or variables.get("__pydantic_config__"))
    return _settings(machine, config, cls.place) | _keywords_of(machine, cls)


def _settings(machine: Machine, config: Value | None, place: Place) -> dict[str, Value]:
    if isinstance(config, Class):
        api.lineage(machine, config)
        return {key: value for key, cell in config.scope.variables.items() if (value := api.held(cell))}
    return {str(key): x.value for key, x in api.entries_of(machine, config or NONE, place).known.items()}


def _attribute_docstrings(node: ir.Class) -> dict[str, Value]:
    found: dict[str, Value] = {}
    for pair in pairwise(node.body):
        match pair:
            case ir.Assign(targets=[ir.Name(id=name)]), ir.Evaluate(value=ir.Constant(value=str() as doc)):
                found[name] = Const(doc.strip())
    return found


def _of_created_model(machine: Machine, made: Instance) -> DeclaredClass:
    record = DeclaredClass(api.string_of(next(iter(made.args), None)) or "Model", made.place)
    given = _named(machine, made, record)
    if (base := given.get("__base__")) and (inherited := record_of(machine, base)):
        record.members, record.config = inherited.members, inherited.config
    record.doc = given.get("__doc__")
    record.config |= _settings(machine, given.get("__config__"), made.place)
    for name, value in given.items():
        if not name.startswith("__"):
            pair = value.value.values if isinstance(value, Seq) and len(value.value.items) == 2 else None
            record.members[name] = Member(name, pair[0] if pair else value, pair[1] if pair else None, made.place)
    return record
