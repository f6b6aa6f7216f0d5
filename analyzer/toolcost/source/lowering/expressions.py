"""libcst's expressions as the IR's: the way in for all of them, and names, calls and operators."""

import unicodedata
from collections.abc import Callable, Iterable
from functools import cache
from typing import Any

import libcst as cst

from toolcost.source import ir
from toolcost.source.lowering.reader import Lowerers, Reader

_SINGLETONS = {"True": True, "False": False, "None": None}


def expression(reader: Reader, node: cst.BaseExpression) -> ir.Expr:
    reader.descend()
    if node.lpar:
        began, *_ = [reader.take("(") for _ in node.lpar]
        lowered = reader.lowerers[type(node)](reader, node)
        for _ in node.rpar:
            reader.take(")")
        reader.began = began
    else:
        lowered = reader.lowerers[type(node)](reader, node)
        reader.began = lowered.start
    reader.depth -= 1
    return lowered


def optional(reader: Reader, node: cst.BaseExpression | None) -> ir.Expr | None:
    return None if node is None else expression(reader, node)


def after(reader: Reader, keyword: str, node: cst.BaseExpression) -> ir.Expr:
    reader.take(keyword)
    return expression(reader, node)


def word(reader: Reader, node: cst.Name) -> str:
    reader.take(node.value)
    return _identifier(node.value)


def _identifier(written: str) -> str:
    return written if written.isascii() else unicodedata.normalize("NFKC", written)


@cache
def _spelling(kind: type[cst.CSTNode]) -> str:
    return cst.Module([]).code_for_node(kind()).strip()


def operator(reader: Reader, node: Any) -> str:
    written: str = node.value if type(node) is cst.NotEqual else _spelling(node.__class__)  # it may be `<>`
    for token in written.split():
        reader.take(token)
    return written


def note_call(reader: Reader, callee: ir.Expr) -> None:
    while isinstance(callee, ir.Subscript):  # Agent[Deps](...)
        callee = callee.value
    if isinstance(callee, ir.Name):
        reader.scope.calls.add(callee.id)
    elif isinstance(callee, ir.Attribute):
        reader.scope.calls.add(callee.attr)


def arguments(reader: Reader, nodes: Iterable[cst.Arg]) -> tuple[list[ir.Expr], list[tuple[str | None, ir.Expr]]]:
    reader.take("(")
    positional: list[ir.Expr] = []
    keywords: list[tuple[str | None, ir.Expr]] = []
    for node in nodes:
        if node.keyword:
            name = word(reader, node.keyword)
            reader.scope.words.add(name)
            keywords.append((name, expression(reader, node.value)))
        elif node.star == "**":
            keywords.append((None, expression(reader, node.value)))
        else:
            positional.append(_star(reader, node) if node.star else expression(reader, node.value))
    reader.take(")")
    return positional, keywords


def _name(reader: Reader, node: cst.Name) -> ir.Expr:
    start = reader.take(node.value)
    if node.value in _SINGLETONS:
        return ir.Constant(start, reader.at, _SINGLETONS[node.value])
    name = _identifier(node.value)
    reader.scope.words.add(name)
    return ir.Name(start, reader.at, name)


def _number(reader: Reader, node: cst.Integer | cst.Float | cst.Imaginary) -> ir.Expr:
    start = reader.take(node.value)
    if type(node) is cst.Float:
        return ir.Constant(start, reader.at, float(node.value))
    if type(node) is cst.Integer and len(node.value) < 100 and (value := int(node.value, 0)) < 2**63:
        return ir.Constant(start, reader.at, value)
    return ir.Opaque(start, reader.at, "a number")  # imaginary, or beyond 64 bits


def _dots(reader: Reader, node: cst.Ellipsis) -> ir.Expr:
    return ir.Dots(reader.take("..."), reader.at)


def _attribute(reader: Reader, node: cst.Attribute) -> ir.Expr:
    value = expression(reader, node.value)
    name = word(reader, node.attr)
    reader.scope.words.add(name)
    return ir.Attribute(reader.began, reader.at, value, name)


def _subscript(reader: Reader, node: cst.Subscript) -> ir.Expr:
    value, start = expression(reader, node.value), reader.began
    inside = reader.take("[") + 1
    items = [_index(reader, element.slice) for element in node.slice]
    single = len(items) == 1 and not isinstance(node.slice[0].comma, cst.Comma) and not isinstance(items[0], ir.Star)
    index = items[0] if single else ir.Display(inside, reader.at, "tuple", items)
    reader.take("]")
    return ir.Subscript(start, reader.at, value, index)


def _index(reader: Reader, node: Any) -> ir.Expr:
    if isinstance(node, cst.Index):
        return _star(reader, node) if node.star else expression(reader, node.value)
    lower = optional(reader, node.lower)
    colon = reader.take(":")
    start = colon if lower is None else reader.began
    upper, step = optional(reader, node.upper), optional(reader, node.step)
    return ir.Slice(start, reader.at, lower, upper, step)


def _star(reader: Reader, node: cst.StarredElement | cst.Arg | cst.Index) -> ir.Expr:
    start = reader.take("*")
    value = expression(reader, node.value)
    return ir.Star(start, reader.at, value)


def _call(reader: Reader, node: cst.Call) -> ir.Expr:
    callee, start = expression(reader, node.func), reader.began
    note_call(reader, callee)
    positional, keywords = arguments(reader, node.args)
    return ir.Call(start, reader.at, callee, positional, keywords)


def _await(reader: Reader, node: cst.Await) -> ir.Expr:
    """The span takes in the keyword, so that a fix which wraps it wraps the result."""
    start = reader.take("await")
    value = expression(reader, node.expression)
    value.start, value.end = start, reader.at
    if isinstance(value, ir.Call):
        value.awaited = True
    return value


def _chain(
    reader: Reader, node: Any, continues: Callable[[Any], bool]
) -> tuple[int, ir.Expr, list[tuple[str, ir.Expr]]]:
    links = [node]
    while type(left := links[-1].left) is type(node) and not left.lpar and continues(left):
        links.append(left)
    first, start = expression(reader, left), reader.began
    return start, first, [(operator(reader, link.operator), expression(reader, link.right)) for link in reversed(links)]


def _binary(reader: Reader, node: cst.BinaryOperation) -> ir.Expr:
    start, first, rest = _chain(reader, node, lambda left: True)
    return ir.Binary(start, reader.at, first, rest)


def _boolean(reader: Reader, node: cst.BooleanOperation) -> ir.Expr:
    start, first, rest = _chain(reader, node, lambda left: type(left.operator) is type(node.operator))
    values = [first, *(value for _, value in rest)]
    return ir.Boolean(start, reader.at, "or" if isinstance(node.operator, cst.Or) else "and", values)


def _unary(reader: Reader, node: cst.UnaryOperation) -> ir.Expr:
    op: Any = operator(reader, node.operator)
    start = reader.at - len(op)
    value = expression(reader, node.expression)
    return ir.Unary(start, reader.at, op, value)


def _comparison(reader: Reader, node: cst.Comparison) -> ir.Expr:
    first, start = expression(reader, node.left), reader.began
    rest = [(operator(reader, link.operator), expression(reader, link.comparator)) for link in node.comparisons]
    return ir.Compare(start, reader.at, first, rest)


def _conditional(reader: Reader, node: cst.IfExp) -> ir.Expr:
    then, start = expression(reader, node.body), reader.began
    test, otherwise = after(reader, "if", node.test), after(reader, "else", node.orelse)
    return ir.Conditional(start, reader.at, test, then, otherwise)


def _walrus(reader: Reader, node: cst.NamedExpr) -> ir.Expr:
    target, value = expression(reader, node.target), expression(reader, node.value)
    return ir.Walrus(target.start, reader.at, target.id, value) if isinstance(target, ir.Name) else value


def _yield(reader: Reader, node: cst.Yield) -> ir.Expr:
    start = reader.take("yield")
    reader.scope.yields = True
    if isinstance(node.value, cst.From):
        source = after(reader, "from", node.value.item)
        return ir.Yield(start, reader.at, ir.Star(source.start, source.end, source))
    value = optional(reader, node.value)
    return ir.Yield(start, reader.at, value)


LOWERERS: Lowerers = {
    cst.Name: _name,
    cst.Integer: _number,
    cst.Float: _number,
    cst.Imaginary: _number,
    cst.Ellipsis: _dots,
    cst.Attribute: _attribute,
    cst.Subscript: _subscript,
    cst.StarredElement: _star,
    cst.Call: _call,
    cst.Await: _await,
    cst.BinaryOperation: _binary,
    cst.BooleanOperation: _boolean,
    cst.UnaryOperation: _unary,
    cst.Comparison: _comparison,
    cst.IfExp: _conditional,
    cst.NamedExpr: _walrus,
    cst.Yield: _yield,
}
