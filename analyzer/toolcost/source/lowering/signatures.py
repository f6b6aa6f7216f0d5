"""Parameters, annotations and lambdas."""

from collections.abc import Iterable
from typing import Literal

import libcst as cst

from toolcost.source import ir
from toolcost.source.lowering.expressions import expression, optional, word
from toolcost.source.lowering.reader import Lowerers, Reader, Scope


def parameters(reader: Reader, node: cst.Parameters) -> list[ir.Parameter]:
    groups: list[tuple[Literal["positional", "keyword", "*", "**"], Iterable[object]]] = [
        ("positional", (*node.posonly_params, *node.params)),
        ("*", [node.star_arg]),
        ("keyword", node.kwonly_params),
        ("**", [node.star_kwarg]),
    ]
    lowered = []
    for kind, group in groups:
        for parameter in group:
            if isinstance(parameter, cst.Param):
                name = word(reader, parameter.name)
                start, end = reader.at - len(parameter.name.value), reader.at
                hint = annotation(reader, parameter.annotation)
                lowered.append(ir.Parameter(start, end, name, kind, hint, optional(reader, parameter.default)))
    return lowered


def annotation(reader: Reader, node: cst.Annotation | None) -> ir.Expr | None:
    return None if node is None else _unquoted(reader, expression(reader, node.annotation))


def _unquoted(reader: Reader, hint: ir.Expr) -> ir.Expr:
    match hint:
        case ir.Constant(value=str(text)):
            return _parse_quoted(reader, hint, text.strip())
        case ir.Subscript(value=ir.Name(id="Literal") | ir.Attribute(attr="Literal")):
            pass
        case ir.Subscript(
            value=ir.Name(id="Annotated") | ir.Attribute(attr="Annotated"), index=ir.Display(items=[first, *_] as items)
        ):
            items[0] = _unquoted(reader, first)
        case ir.Subscript():
            hint.index = _unquoted(reader, hint.index)
        case ir.Display():
            hint.items = [_unquoted(reader, item) for item in hint.items]
        case ir.Binary():
            hint.first = _unquoted(reader, hint.first)
            hint.rest = [(op, _unquoted(reader, operand)) for op, operand in hint.rest]
    return hint


def _parse_quoted(reader: Reader, quoted: ir.Constant, text: str) -> ir.Expr:
    start = reader.text.find(text, quoted.start, quoted.end)
    if start < 0 or "#" in text:
        return quoted
    try:
        node = cst.parse_expression(text)
    except (cst.ParserSyntaxError, cst.CSTValidationError):  # prose, not a type
        return quoted
    resume, reader.at = reader.at, start
    lowered = expression(reader, node)
    reader.at = resume
    return lowered


def _lambda(reader: Reader, node: cst.Lambda) -> ir.Expr:
    start = reader.take("lambda")
    signature = parameters(reader, node.params)
    outer, own = reader.scope, Scope()
    reader.scope = own
    value = expression(reader, node.body)
    reader.scope = outer
    outer.calls |= own.calls
    outer.words |= own.words
    body: list[ir.Stmt] = [ir.Return(value.start, value.end, value)]
    calls, words = frozenset(own.calls), frozenset(own.words)
    return ir.Function(start, reader.at, "<lambda>", signature, body, [], None, None, own.yields, calls, words)


LOWERERS: Lowerers = {cst.Lambda: _lambda}
