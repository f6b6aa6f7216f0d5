"""The functions and classes of one file."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property

from toolcost.index.facts import Facts
from toolcost.index.syntax import last_name, statements_in
from toolcost.model.cause import Place
from toolcost.source import ir

Key = tuple[str, int]  # a path, and where a definition starts in that file
TOP_LEVEL = -1
CONSTRUCTORS = ("__init__", "__post_init__", "model_post_init")


@dataclass(eq=False)
class Code:
    """A function, or the top level of a file."""

    source: ir.Module
    node: ir.Function | ir.Module
    parent: Code | None = None  # whose names it can see
    owner: Type | None = None

    @cached_property
    def facts(self) -> Facts:
        return Facts(self.node)

    @property
    def key(self) -> Key:
        return self.source.path, self.node.start if isinstance(self.node, ir.Function) else TOP_LEVEL

    @property
    def name(self) -> str:
        return self.node.name if isinstance(self.node, ir.Function) else ""

    @property
    def place(self) -> Place:
        return self.source.place(self.node) if isinstance(self.node, ir.Function) else Place(self.source.path)

    @property
    def parameters(self) -> list[ir.Parameter]:
        return self.node.parameters if isinstance(self.node, ir.Function) else []

    @property
    def is_nested(self) -> bool:
        return self.parent is not None and self.parent.parent is not None

    @cached_property
    def decorators(self) -> frozenset[str]:
        return frozenset(map(last_name, self.node.decorators if isinstance(self.node, ir.Function) else ()))

    @cached_property
    def receiver(self) -> str | None:
        """The name of its `self` or `cls`."""
        takes_one = self.owner and self.parameters and "staticmethod" not in self.decorators
        return self.parameters[0].name if takes_one and self.parameters[0].kind == "positional" else None

    def bound(self, call: ir.Call) -> list[tuple[ir.Parameter, ir.Expr]]:
        """Which argument may reach which parameter. One that is unpacked may reach any."""
        own = self.parameters[bool(self.receiver) :]
        by_position = [x for x in own if x.kind in ("positional", "*")]
        pairs = []
        for index, argument in enumerate(call.args):
            if isinstance(argument, ir.Star):
                pairs += [(parameter, argument.value) for parameter in by_position[index:]]
            elif by_position and (index < len(by_position) or by_position[-1].kind == "*"):
                pairs.append((by_position[min(index, len(by_position) - 1)], argument))
        for keyword, argument in call.keywords:
            named = [x for x in own if keyword in (None, x.name)] or [x for x in own if x.kind == "**"]
            pairs += [(parameter, argument) for parameter in named]
        return pairs

    def accepts(self, call: ir.Call) -> bool:
        """Whether Python would take these arguments."""
        pairs = self.bound(call)
        arguments = [*(x for x in call.args if not isinstance(x, ir.Star)), *(x for key, x in call.keywords if key)]
        own = self.parameters[bool(self.receiver) :]
        needed = {x.name for x in own if x.default is None and x.kind in ("positional", "keyword")}
        placed = {id(argument) for _, argument in pairs}
        return all(id(x) in placed for x in arguments) and needed <= {parameter.name for parameter, _ in pairs}


@dataclass(eq=False)
class Type:
    """A class of the project."""

    node: ir.Class
    parent: Code
    methods: dict[str, Code] = field(default_factory=dict)

    @property
    def key(self) -> Key:
        return self.parent.source.path, self.node.start

    @property
    def place(self) -> Place:
        return self.parent.source.place(self.node)

    @cached_property
    def attributes(self) -> dict[str, list[tuple[ir.Assign, Code]]]:
        """What its body and its methods assign to each attribute, or put into it."""
        found: dict[str, list[tuple[ir.Assign, Code]]] = {}
        for statement in statements_in(self.node.body):
            if isinstance(statement, ir.Assign) and isinstance(target := statement.targets[0], ir.Name):
                found.setdefault(target.id, []).append((statement, self.parent))
        for method in self.methods.values():
            for changed, assignment in method.facts.stores:
                while isinstance(changed, ir.Subscript):
                    changed = changed.value
                match changed:
                    case ir.Attribute(value=ir.Name(id=name)) if name == method.receiver:
                        found.setdefault(changed.attr, []).append((assignment, method))
        return found


class Outline:
    def __init__(self, source: ir.Module) -> None:
        self.top = Code(source, source)
        self.code: dict[int, Code] = {TOP_LEVEL: self.top}
        self.types: dict[int, Type] = {}
        self.imports: list[ir.Import] = []  # of every scope
        self._add(source.body, self.top, None)

    def _add(self, body: list[ir.Stmt], parent: Code, owner: Type | None) -> None:
        for statement in statements_in(body):
            if isinstance(statement, ir.Import):
                self.imports.append(statement)
            elif isinstance(statement, ir.Class):
                self.types[statement.start] = Type(statement, parent)
                self._add(statement.body, parent, self.types[statement.start])
            elif isinstance(statement, ir.Function):
                code = self.code[statement.start] = Code(parent.source, statement, parent, owner)
                if owner and code.decorators.isdisjoint(("setter", "deleter", "overload")):
                    owner.methods[statement.name] = code
                self._add(statement.body, code, None)
