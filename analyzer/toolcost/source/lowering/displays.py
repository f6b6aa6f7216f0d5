"""Tuples, lists, sets and dicts, written out or as comprehensions."""

from typing import Any

import libcst as cst

from toolcost.source import ir
from toolcost.source.lowering.expressions import after, expression, optional
from toolcost.source.lowering.reader import Lowerers, Reader

_DISPLAYS: dict[type, tuple[Any, str]] = {
    cst.List: ("list", "[]"),
    cst.Set: ("set", "{}"),
    cst.ListComp: ("list", "[]"),
    cst.SetComp: ("set", "{}"),
}


def _item(reader: Reader, node: cst.BaseElement) -> ir.Expr:
    return expression(reader, node if isinstance(node, cst.StarredElement) else node.value)


def _tuple(reader: Reader, node: cst.Tuple) -> ir.Expr:
    if not node.elements:
        return ir.Display(reader.at, reader.at, "tuple", [])
    first, start = _item(reader, node.elements[0]), reader.began
    items = [first, *(_item(reader, element) for element in node.elements[1:])]
    if isinstance(node.elements[-1].comma, cst.Comma):
        reader.take(",")
    return ir.Display(start, reader.at, "tuple", items)


def _display(reader: Reader, node: cst.List | cst.Set) -> ir.Expr:
    kind, brackets = _DISPLAYS[type(node)]
    start = reader.take(brackets[0])
    items = [_item(reader, element) for element in node.elements]
    reader.take(brackets[1])
    return ir.Display(start, reader.at, kind, items)


def _dict(reader: Reader, node: cst.Dict) -> ir.Expr:
    start = reader.take("{")
    entries = [
        (optional(reader, getattr(element, "key", None)), expression(reader, element.value))
        for element in node.elements
    ]
    reader.take("}")
    return ir.DictDisplay(start, reader.at, entries)


def _clauses(reader: Reader, node: cst.CompFor | None) -> list[ir.Clause]:
    clauses = []
    while node:
        target, iterable = after(reader, "for", node.target), after(reader, "in", node.iter)
        clauses.append(ir.Clause(target, iterable, [after(reader, "if", test.test) for test in node.ifs]))
        node = node.inner_for_in
    return clauses


def _generator(reader: Reader, node: cst.GeneratorExp) -> ir.Expr:
    element, start = expression(reader, node.elt), reader.began
    clauses = _clauses(reader, node.for_in)
    return ir.Comprehension(start, reader.at, "generator", element, clauses)


def _comprehension(reader: Reader, node: cst.ListComp | cst.SetComp) -> ir.Expr:
    kind, brackets = _DISPLAYS[type(node)]
    start = reader.take(brackets[0])
    element, clauses = expression(reader, node.elt), _clauses(reader, node.for_in)
    reader.take(brackets[1])
    return ir.Comprehension(start, reader.at, kind, element, clauses)


def _dict_comprehension(reader: Reader, node: cst.DictComp | cst.StarredDictComp) -> ir.Expr:
    start = reader.take("{")
    key, value = optional(reader, getattr(node, "key", None)), expression(reader, node.value)
    clauses = _clauses(reader, node.for_in)
    reader.take("}")
    if key is None:
        return ir.Opaque(start, reader.at, "a comprehension that unpacks dicts")
    return ir.Comprehension(start, reader.at, "dict", ir.Display(key.start, value.end, "tuple", [key, value]), clauses)


LOWERERS: Lowerers = {
    cst.Tuple: _tuple,
    cst.List: _display,
    cst.Set: _display,
    cst.Dict: _dict,
    cst.GeneratorExp: _generator,
    cst.ListComp: _comprehension,
    cst.SetComp: _comprehension,
    cst.DictComp: _dict_comprehension,
    cst.StarredDictComp: _dict_comprehension,
}
