"""What one function binds, uses, calls and changes, in no particular order."""

from collections import defaultdict
from typing import Any, NamedTuple

from msgspec import Struct
from msgspec.structs import astuple

from toolcost.source import ir

ADDS = frozenset({"append", "appendleft", "extend", "insert", "add", "update", "setdefault"})

# An Assign stands for anything that gives a name a value: also a `for`, a `with` and a comprehension.
Binding = ir.Assign | ir.Import | ir.Function | ir.Class | ir.Parameter


class Around(NamedTuple):
    """Where an expression stands."""

    repeats: bool = False  # in a loop
    given_to: tuple[ir.Call, ir.Expr] | None = None  # the nearest call, and its argument that holds the expression
    stored_in: tuple[ir.Expr, ...] = ()


class Use(NamedTuple):
    node: ir.Name | ir.Attribute
    call: ir.Call | None  # if it is what is called
    around: Around


class Facts:
    def __init__(self, node: ir.Function | ir.Module) -> None:
        self.bindings: dict[str, list[Binding]] = defaultdict(list)
        self.uses: dict[str, list[Use]] = defaultdict(list)  # by name or attribute
        self.calls: list[ir.Call] = []
        self.stores: list[tuple[ir.Expr, ir.Assign]] = []  # into an attribute or an item; `x.append(y)` is `x[] = y`
        self.results: list[ir.Expr] = []
        self.declared: set[str] = set()  # global or nonlocal
        for parameter in node.parameters if isinstance(node, ir.Function) else ():
            self.bindings[parameter.name].append(parameter)
            self._visit(parameter.default, Around(stored_in=(ir.Name(0, 0, parameter.name),)))
        self._visit(node.body, Around())

    def _bind(self, target: ir.Expr, value: ir.Expr | None, annotation: ir.Expr | None = None) -> None:
        assignment = ir.Assign(target.start, target.end, [target], value, annotation)
        match target:
            case ir.Name():
                self.bindings[target.id].append(assignment)
            case ir.Star():
                self._bind(target.value, value)
            case ir.Display():
                for item in target.items:
                    self._bind(item, value)
            case ir.Attribute() | ir.Subscript():
                self.stores.append((target, assignment))
                self._visit(target.value, Around())

    def _bind_item(self, target: ir.Expr, iterable: ir.Expr) -> None:
        self._bind(target, item_of(iterable))

    def _visit(self, node: Any, around: Around, call: ir.Call | None = None) -> None:
        kind = type(node)
        if kind is ir.Name:
            self.uses[node.id].append(Use(node, call, around))
        elif kind is ir.Attribute:
            self.uses[node.attr].append(Use(node, call, around))
            self._visit(node.value, Around(around.repeats))
        elif kind is ir.Call:
            self._call(node, around)
        elif kind is list or kind is tuple:
            for child in node:
                self._visit(child, around)
        elif kind is not ir.Constant and isinstance(node, Struct):
            self._other(node, around)

    def _call(self, node: ir.Call, around: Around) -> None:
        self.calls.append(node)
        self._visit(node.func, around, node)
        for argument in (*node.args, *(value for _, value in node.keywords)):
            self._visit(argument, Around(around.repeats, (node, argument), around.stored_in))
        if isinstance(node.func, ir.Attribute) and node.func.attr in ADDS and node.args:
            item = item_of(node.func.value)
            self.stores.append((item, ir.Assign(node.start, node.end, [item], node.args[-1], None)))

    def _other(self, node: Struct, around: Around) -> None:
        match node:
            case ir.Assign():
                for target in node.targets:
                    self._bind(target, node.value, node.annotation)
                self._visit(node.value, Around(around.repeats, None, tuple(node.targets)))
                return
            case ir.Function(name="<lambda>"):
                self._visit([x.value for x in node.body if isinstance(x, ir.Return)], around)
                return
            case ir.Function():
                self.bindings[node.name].append(node)
                self._visit(node.decorators, around)
                return
            case ir.Class():
                self.bindings[node.name].append(node)
                values = [x.value for x in node.body if isinstance(x, ir.Assign | ir.Evaluate)]
                self._visit([node.decorators, values], around)
                return
            case ir.Import():
                self.bindings[node.alias or node.name or node.module.partition(".")[0]].append(node)
            case ir.Declare():
                self.declared.update(node.names)
            case ir.Augment():
                self._bind(node.target, node.value)
                self._bind(item_of(node.target), node.value)
            case ir.Delete():
                self._bind(node.target, None)
            case ir.Walrus():
                self._bind(ir.Name(node.start, node.end, node.name), node.value)
            case ir.With():
                for manager, name in node.items:
                    self._bind(name or ir.Dots(0, 0), manager)
            case ir.Return(value=value) | ir.Yield(value=value) if value:
                self.results.append(value)
            case ir.For():
                self._bind_item(node.target, node.iterable)
                self._visit([node.iterable, node.otherwise], around)
                self._visit(node.body, around._replace(repeats=True))
                return
            case ir.Clause():
                self._bind_item(node.target, node.iterable)
            case ir.While() | ir.Comprehension():
                around = around._replace(repeats=True)
        self._visit(astuple(node), around)


def item_of(container: ir.Expr) -> ir.Subscript:
    """An expression for any item of the container."""
    return ir.Subscript(container.start, container.end, container, ir.Dots(0, 0))
