"""What a name, an attribute or a call may stand for, going by imports, assignments and declared types.

A container is not told from its items, nor a partial or a wrapped function from the function.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from functools import partial
from typing import NamedTuple

from toolcost.index.facts import Binding
from toolcost.index.outline import Code, Key, Outline, Type
from toolcost.index.syntax import last_name
from toolcost.source import ir
from toolcost.source.project import Project


class Object(NamedTuple):
    """An instance of the class or of a subclass."""

    type: Type


class Variable(NamedTuple):
    code: Code
    name: str


class Imported(NamedTuple):
    """A module of the project, or anything from outside it."""

    name: str  # a path, or a dotted name
    is_ours: bool


Meaning = Code | Type | Object | Variable | Imported
Meanings = tuple[Meaning, ...]
PROPERTIES = frozenset({"property", "cached_property"})
_TAKES_AN_ITEM = frozenset({"get", "pop", "values", "items", "setdefault", "copy"})
_SAYS_NOTHING = ("typing", "collections", "builtins.object", "builtins.type")
_DEEPEST = 120  # names that are defined by one another


class Names:
    def __init__(self, project: Project, landmarks: Mapping[str, str]) -> None:
        """`landmarks` gives, for each known library, a submodule that only the real one has."""
        self.project, self._landmarks = project, landmarks
        self._known: dict[Hashable, Meanings] = {}
        self._lineages: dict[Type, list[Type]] = {}
        self._depth = 0

    def outline(self, path: str) -> Outline | None:
        if (source := self.project.module(path)) is None:
            return None
        if (outline := self.project.derived.get(source)) is None:
            outline = self.project.derived[source] = Outline(source)
        assert isinstance(outline, Outline)
        return outline

    def code(self, key: Key) -> Code | None:
        outline = self.outline(key[0])
        return outline.code.get(key[1]) if outline else None

    def type(self, key: Key) -> Type | None:
        outline = self.outline(key[0])
        return outline.types.get(key[1]) if outline else None

    def module_path(self, name: str, importer: str, level: int = 0) -> str | None:
        """The project's file for a module, unless that is a copy of a library which the models describe better."""
        package = name.partition(".")[0]
        if not level and (landmark := self._landmarks.get(package)):
            found = self.project.resolve_import(package, importer)
            if found is None or self.project.resolve_import(f"{package}.{landmark}", importer):
                return None
            if name == package and not found.endswith(".py"):
                return None  # a mere folder of that name does not hide an installed package
        return self.project.resolve_import(name, importer, level)

    def is_library_copy(self, path: str) -> bool:
        package = self.project.module_name(path).partition(".")[0]
        landmark = self._landmarks.get(package)
        return bool(landmark and self.project.resolve_import(f"{package}.{landmark}", path))

    def _once(self, key: Hashable, find: Callable[[], Iterable[Meaning]]) -> Meanings:
        if (found := self._known.get(key)) is None:
            if self._depth > _DEEPEST:
                return ()
            self._known[key] = ()  # what is defined in terms of itself adds nothing
            self._depth += 1
            found = self._known[key] = tuple(dict.fromkeys(find()))
            self._depth -= 1
        return found

    def meanings(self, node: ir.Expr | None, code: Code) -> Meanings:
        """Each variable on the way is among them."""
        match node:
            case ir.Name():
                return self.of_name(node.id, code)
            case ir.Attribute():
                return tuple(x for owner in self.meanings(node.value, code) for x in self.member(owner, node.attr))
            case ir.Call():
                return self._once(id(node), lambda: self._result(node, code))
            case ir.Subscript(value=inner) | ir.Star(value=inner) | ir.Walrus(value=inner):
                return self.meanings(inner, code)
            case ir.Comprehension():
                return self.meanings(node.element, code)
            case ir.Conditional():
                return self._of_each([node.then, node.otherwise], code)
            case ir.Boolean(values=parts) | ir.Display(items=parts):
                return self._of_each(parts, code)
            case ir.DictDisplay():
                return self._of_each([value for _, value in node.entries], code)
            case ir.Function(body=[ir.Return(value=ir.Call(func=called))]):
                return self.meanings(called, code)
        return ()

    def _of_each(self, nodes: Iterable[ir.Expr], code: Code) -> Meanings:
        return tuple(dict.fromkeys(meaning for node in nodes for meaning in self.meanings(node, code)))

    def variable(self, name: str, code: Code) -> Variable | None:
        scope: Code | None = code
        while scope and (name not in scope.facts.bindings or (name in scope.facts.declared and scope.parent)):
            scope = scope.parent
        return Variable(scope, name) if scope else None

    def of_name(self, name: str, code: Code) -> Meanings:
        if variable := self.variable(name, code):
            return self._once(variable, lambda: self._of_variable(variable))
        while code.parent:
            code = code.parent
        return self._once((code, name, "*"), lambda: self._starred(name, code)) or (
            Imported(f"builtins.{name}", False),
        )

    def _starred(self, name: str, top: Code) -> Iterator[Meaning]:
        for star in top.facts.bindings.get("*", ()):
            if isinstance(star, ir.Import):
                found = self.member(self._module(star.module, top, star.level), name)
                yield from (x for x in found if not (isinstance(x, Imported) and x.name.startswith("builtins.")))

    def _of_variable(self, variable: Variable) -> Iterator[Meaning]:
        code, name = variable
        yield variable
        for binding in code.facts.bindings[name]:
            yield from self._bound(binding, code)
        for target, assignment in code.facts.stores:
            if isinstance(target, ir.Subscript) and isinstance(target.value, ir.Name) and target.value.id == name:
                yield from _values(self.meanings(assignment.value, code))

    def _bound(self, binding: Binding, code: Code) -> Iterable[Meaning]:
        outline = self.outline(code.source.path)
        assert outline
        match binding:
            case ir.Function():
                return [outline.code[binding.start]]
            case ir.Class():
                return [outline.types[binding.start]]
            case ir.Import(name=None):
                return [self._module(binding.module if binding.alias else binding.module.partition(".")[0], code, 0)]
            case ir.Import(name=str(name)):
                module = self._module(binding.module, code, binding.level)
                inner = self._module(f"{binding.module}.{name}", code, 0) if not module.is_ours else module
                return [inner] if inner.is_ours and not module.is_ours else self.member(module, name)
            case ir.Parameter() if code.owner and binding.name == code.receiver:
                return [code.owner if "classmethod" in code.decorators else Object(code.owner)]
            case ir.Parameter():
                outer = code.parent or code
                return [*self.declared(binding.annotation, outer), *_values(self.meanings(binding.default, outer))]
            case ir.Assign():
                return [*self.declared(binding.annotation, code), *self.meanings(binding.value, code)]
        return ()

    def _module(self, name: str, code: Code, level: int) -> Imported:
        path = self.module_path(name, code.source.path, level)
        return Imported(path or name, path is not None)

    def declared(self, annotation: ir.Expr | None, code: Code) -> Iterator[Meaning]:
        """What has this type."""
        match annotation:
            case ir.Subscript() if last_name(annotation.value) in ("type", "Type"):
                yield from (x.type for x in self.declared(annotation.index, code) if isinstance(x, Object))
            case ir.Subscript(index=ir.Display(items=[first, *_])) if last_name(annotation.value) == "Annotated":
                yield from self.declared(first, code)
            case ir.Subscript() if last_name(annotation.value) not in ("Callable", "Literal"):
                yield from self.declared(annotation.value, code)
                yield from self.declared(annotation.index, code)
            case ir.Display(items=parts):
                yield from (meaning for part in parts for meaning in self.declared(part, code))
            case ir.Binary():
                for part in (annotation.first, *(operand for _, operand in annotation.rest)):
                    yield from self.declared(part, code)
            case ir.Name() | ir.Attribute():
                for meaning in self.meanings(annotation, code):
                    if isinstance(meaning, Type):
                        yield Object(meaning)
                    elif isinstance(meaning, Variable):
                        yield from self._once((meaning, "bound"), partial(self._upper_bound, meaning))
                    elif isinstance(meaning, Imported) and not meaning.name.startswith(_SAYS_NOTHING):
                        yield meaning

    def _upper_bound(self, variable: Variable) -> Iterator[Meaning]:
        """Of a type variable."""
        for binding in variable.code.facts.bindings[variable.name]:
            if isinstance(binding, ir.Assign) and isinstance(call := binding.value, ir.Call):
                bound = dict(call.keywords).get("bound") if last_name(call.func) == "TypeVar" else None
                if isinstance(bound, ir.Constant) and isinstance(bound.value, str):
                    bound = ir.Name(bound.start, bound.end, bound.value)
                yield from self.declared(bound, variable.code)

    def member(self, owner: Meaning, name: str) -> Meanings:
        match owner:
            case Imported(dotted, False):
                return (Imported(f"{dotted}.{name}" if dotted.count(".") < 8 else dotted, False),)
            case Imported(path, True):
                return self._once((path, name), lambda: self._of_module(path, name))
            case Object(cls) | (Type() as cls):
                return self._once((cls, name), lambda: self._of_class(cls, name))
        return ()

    def _of_module(self, path: str, name: str) -> Iterator[Meaning]:
        is_package = path.endswith("__init__.py") or not path.endswith(".py")
        if is_package and (submodule := self.project.submodule(path, name)):
            yield Imported(submodule, True)
        if outline := self.outline(path):
            found = self.of_name(name, outline.top)
            yield from (x for x in found if x != Imported(f"builtins.{name}", False))

    def _of_class(self, cls: Type, name: str) -> Iterator[Meaning]:
        if method := self.method(cls, name):
            yield from self.returned(method) if method.decorators & PROPERTIES else [method]
            return
        for base in self.lineage(cls):
            for assignment, code in base.attributes.get(name, ()):
                yield from _values(self._bound(assignment, code))

    def _result(self, call: ir.Call, code: Code) -> Iterator[Meaning]:
        arguments = [*call.args, *(value for _, value in call.keywords)]
        match call:
            case ir.Call(func=ir.Name(id="super")) if owner := _owner_of(code):
                yield from map(Object, self.lineage(owner)[1:])
                return
            case ir.Call(func=ir.Name(id="getattr"), args=[target, ir.Constant(value=str(name)), *_]):
                yield from (x for owner in self.meanings(target, code) for x in self.member(owner, name))
                return
            case ir.Call(func=ir.Attribute(attr=verb, value=container)) if verb in _TAKES_AN_ITEM:
                held = _values(self.meanings(container, code))
                yield from (x for x in held if not (isinstance(x, Object) and self.method(x.type, verb)))
        for callee in self.meanings(call.func, code):
            if isinstance(callee, Type):
                yield Object(callee)
            elif isinstance(callee, Code):
                yield from self.returned(callee)
            elif isinstance(callee, Imported) and not callee.is_ours:
                yield from self._from_outside(callee, arguments, code)

    def _from_outside(self, callee: Imported, arguments: list[ir.Expr], code: Code) -> Iterable[Meaning]:
        if last_name_of(callee) in ("Depends", "Security"):
            makers = self._of_each(arguments[:1], code)
            return [x for maker in makers if isinstance(maker, Code) for x in self.returned(maker)]
        if last_name_of(callee) == "cast":
            return self.declared(arguments[0], code) if arguments else ()
        if callee.name.startswith(("builtins.", "functools.", "copy.", "dataclasses.")):
            return _values(self._of_each(arguments[:1], code))
        return [Imported(f"{callee.name}()", False)]

    def returned(self, code: Code) -> Meanings:
        def find() -> Iterable[Meaning]:
            assert isinstance(code.node, ir.Function) and code.parent
            if code.owner and last_name(code.node.returns) == "Self":
                return [Object(code.owner)]
            declared = list(self.declared(code.node.returns, code.parent))
            return declared or _values(self._of_each(code.facts.results, code))

        return self._once((code, "returns"), find) if isinstance(code.node, ir.Function) else ()

    def lineage(self, cls: Type) -> list[Type]:
        """The class and its bases in the project, nearest first."""
        if cls not in self._lineages:
            self._lineages[cls] = [cls]
            bases = [x for x in self._of_each(map(_unsubscripted, cls.node.bases), cls.parent) if isinstance(x, Type)]
            self._lineages[cls] = list(dict.fromkeys([cls, *(x for base in bases for x in self.lineage(base))]))
        return self._lineages[cls]

    def outside_name(self, node: ir.Expr | None, code: Code) -> str:
        """What a library calls the thing that is named here, perhaps under an alias. Empty if it is no library's."""
        named = node.func if isinstance(node, ir.Call) else node
        found = (x for x in self.meanings(named, code) if isinstance(x, Imported) and not x.is_ours)
        return next(map(last_name_of, found), "")

    def method(self, cls: Type, name: str) -> Code | None:
        return next((base.methods[name] for base in self.lineage(cls) if name in base.methods), None)

    def callees(self, call: ir.Call, code: Code) -> list[Code]:
        """The functions of the project that a call is declared to run."""
        found: list[Code] = []
        for meaning in self.meanings(call.func, code):
            if isinstance(meaning, Type | Object):
                cls, name = (meaning, "__init__") if isinstance(meaning, Type) else (meaning.type, "__call__")
                found += filter(None, [self.method(cls, name)])
            elif isinstance(meaning, Code):
                found.append(meaning)
        return found


def last_name_of(imported: Imported) -> str:
    return imported.name.rpartition(".")[2]


def _values(meanings: Iterable[Meaning]) -> list[Meaning]:
    return [meaning for meaning in meanings if not isinstance(meaning, Variable)]


def _unsubscripted(node: ir.Expr) -> ir.Expr:
    return node.value if isinstance(node, ir.Subscript) else node


def _owner_of(code: Code | None) -> Type | None:
    while code and code.owner is None:
        code = code.parent
    return code.owner if code else None
