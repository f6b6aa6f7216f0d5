"""libcst's statements as the IR's."""

from collections.abc import Callable, Iterable
from typing import Any

import libcst as cst

from toolcost.source import ir
from toolcost.source.lowering.expressions import (
    after,
    annotation,
    arguments,
    expression,
    note_call,
    operator,
    optional,
    parameters,
    word,
)
from toolcost.source.lowering.patterns import all_of, pattern
from toolcost.source.lowering.reader import Reader, Scope


def block(reader: Reader, nodes: Iterable[cst.CSTNode]) -> list[ir.Stmt]:
    reader.descend()
    lowered = []
    for node in nodes:
        if not isinstance(node, cst.BaseSmallStatement):  # as in `if a: b`
            reader.begin_line()
        lowered += _LOWERERS[type(node)](reader, node)
    reader.depth -= 1
    return lowered


def documented_block(reader: Reader, nodes: Iterable[cst.CSTNode]) -> tuple[str | None, list[ir.Stmt]]:
    match body := block(reader, nodes):
        case [ir.Evaluate(value=ir.Constant(value=str(doc))), *rest]:
            return doc, rest
    return None, body


def _clause(reader: Reader, keyword: str, node: cst.Else | cst.Finally | None) -> list[ir.Stmt]:
    if node is None:
        return []
    reader.begin_line()
    reader.take(keyword)
    return block(reader, node.body.body)


def _line(reader: Reader, node: cst.SimpleStatementLine) -> list[ir.Stmt]:
    return [statement for small in node.body for statement in _LOWERERS[type(small)](reader, small)]


def _evaluate(reader: Reader, node: cst.Expr) -> list[ir.Stmt]:
    value = expression(reader, node.value)
    return [ir.Evaluate(reader.began, reader.at, value)]


def _assign(reader: Reader, node: cst.Assign) -> list[ir.Stmt]:
    first, start = expression(reader, node.targets[0].target), reader.began
    targets = [first, *(expression(reader, other.target) for other in node.targets[1:])]
    value = expression(reader, node.value)
    return [ir.Assign(start, reader.at, targets, value, None)]


def _annotated_assign(reader: Reader, node: cst.AnnAssign) -> list[ir.Stmt]:
    target, start = expression(reader, node.target), reader.began
    hint, value = annotation(reader, node.annotation), optional(reader, node.value)
    return [ir.Assign(start, reader.at, [target], value, hint)]


def _augment(reader: Reader, node: cst.AugAssign) -> list[ir.Stmt]:
    target, start = expression(reader, node.target), reader.began
    op, value = operator(reader, node.operator), expression(reader, node.value)
    return [ir.Augment(start, reader.at, target, op.removesuffix("="), value)]


def _type_alias(reader: Reader, node: cst.TypeAlias) -> list[ir.Stmt]:
    start = reader.take("type")
    target = expression(reader, node.name)
    _pass_type_parameters(reader, node.type_parameters)
    value = expression(reader, node.value)
    return [ir.Assign(start, reader.at, [target], value, None)]


def _pass_type_parameters(reader: Reader, node: cst.TypeParameters | None) -> None:
    for parameter in node.params if node else ():
        word(reader, parameter.param.name)
        optional(reader, getattr(parameter.param, "bound", None))
        optional(reader, parameter.default)


def _return(reader: Reader, node: cst.Return) -> list[ir.Stmt]:
    start = reader.take("return")
    value = optional(reader, node.value)
    return [ir.Return(start, reader.at, value)]


def _raise(reader: Reader, node: cst.Raise) -> list[ir.Stmt]:
    start = reader.take("raise")
    optional(reader, node.exc)
    if node.cause:
        after(reader, "from", node.cause.item)
    return [ir.Jump(start, reader.at, "raise")]


def _jump(reader: Reader, node: cst.Break | cst.Continue) -> list[ir.Stmt]:
    kind: Any = "break" if isinstance(node, cst.Break) else "continue"
    return [ir.Jump(reader.take(kind), reader.at, kind)]


def _pass(reader: Reader, node: cst.Pass) -> list[ir.Stmt]:
    reader.take("pass")
    return []


def _assert(reader: Reader, node: cst.Assert) -> list[ir.Stmt]:
    start = reader.take("assert")
    test = expression(reader, node.test)
    optional(reader, node.msg)
    return [ir.Evaluate(start, reader.at, test)]


def _delete(reader: Reader, node: cst.Del) -> list[ir.Stmt]:
    start = reader.take("del")
    target = expression(reader, node.target)
    targets = target.items if isinstance(target, ir.Display) else [target]
    return [ir.Delete(start, reader.at, each) for each in targets]


def _declare(reader: Reader, node: cst.Global | cst.Nonlocal) -> list[ir.Stmt]:
    scope: Any = "global" if isinstance(node, cst.Global) else "nonlocal"
    start = reader.take(scope)
    names = [word(reader, item.name) for item in node.names]
    return [ir.Declare(start, reader.at, scope, names)]


def _dotted(reader: Reader, node: Any) -> str:
    names = []
    while isinstance(node, cst.Attribute):
        names.append(node.attr)
        node = node.value
    return ".".join(word(reader, name) for name in reversed([*names, node]))


def _as_name(reader: Reader, node: cst.AsName | None) -> str | None:
    if node is None:
        return None
    reader.take("as")
    return _dotted(reader, node.name)


def _import(reader: Reader, node: cst.Import | cst.LazyImport) -> list[ir.Stmt]:
    start = reader.take("import")
    names = [(_dotted(reader, item.name), _as_name(reader, item.asname)) for item in node.names]
    return [ir.Import(start, reader.at, module, 0, None, alias) for module, alias in names]


def _import_from(reader: Reader, node: cst.ImportFrom | cst.LazyImportFrom) -> list[ir.Stmt]:
    start = reader.take("from")
    module = _dotted(reader, node.module) if node.module else ""
    reader.take("import")
    names: list[tuple[str, str | None]] = [("*", None)]
    if isinstance(node.names, cst.ImportStar):
        reader.take("*")
    else:
        names = [(_dotted(reader, item.name), _as_name(reader, item.asname)) for item in node.names]
    if node.rpar:
        reader.take(")")
    return [ir.Import(start, reader.at, module, len(node.relative), name, alias) for name, alias in names]


def _if(reader: Reader, node: Any) -> list[ir.Stmt]:
    depth = reader.depth
    chain: list[ir.Stmt] = []
    tail = chain
    while isinstance(node, cst.If):
        reader.begin_line()
        test = after(reader, "if", node.test)  # also the end of "elif"
        branch = ir.If(test.start, test.end, test, block(reader, node.body.body), [])
        tail.append(branch)
        tail, node = branch.otherwise, node.orelse
        reader.descend()
    tail += _clause(reader, "else", node)
    reader.depth = depth
    return chain


def _match(reader: Reader, node: cst.Match) -> list[ir.Stmt]:
    depth = reader.depth
    chain: list[ir.Stmt] = []
    subject = after(reader, "match", node.subject)
    if not isinstance(subject, ir.Name):  # evaluate it once
        value, subject = subject, ir.Name(subject.start, subject.end, f"<match {subject.start}>")
        chain.append(ir.Assign(value.start, value.end, [subject], value, None))
    tail = chain
    for case in node.cases:
        reader.begin_line()
        start = reader.take("case")
        captures: list[ir.Stmt] = []
        test = pattern(reader, case.pattern, subject, captures)
        if case.guard:  # it may read what the pattern captured
            test = all_of([test, after(reader, "if", case.guard)])
            tail += captures
            captures = []
        end = reader.at
        reader.take(":")  # a pattern's brackets were not taken
        body = captures + block(reader, case.body.body)
        if test is None:
            tail += body
            tail = []
        else:
            branch = ir.If(start, end, test, body, [])
            tail.append(branch)
            tail = branch.otherwise
        reader.descend()
    reader.depth = depth
    return chain


def _for(reader: Reader, node: cst.For) -> list[ir.Stmt]:
    target, iterable = after(reader, "for", node.target), after(reader, "in", node.iter)
    body = block(reader, node.body.body)
    return [ir.For(iterable.start, iterable.end, target, iterable, body, _clause(reader, "else", node.orelse))]


def _while(reader: Reader, node: cst.While) -> list[ir.Stmt]:
    test, body = after(reader, "while", node.test), block(reader, node.body.body)
    return [ir.While(test.start, test.end, test, body, _clause(reader, "else", node.orelse))]


def _try(reader: Reader, node: cst.Try | cst.TryStar) -> list[ir.Stmt]:
    start, end = reader.take("try"), reader.at
    body, handlers = block(reader, node.body.body), []
    for handler in node.handlers:
        reader.begin_line()
        reader.take("except")
        optional(reader, handler.type)
        handlers.append(ir.Handler(_as_name(reader, handler.name), block(reader, handler.body.body)))
    otherwise, final = _clause(reader, "else", node.orelse), _clause(reader, "finally", node.finalbody)
    return [ir.Try(start, end, body, handlers, otherwise, final)]


def _with(reader: Reader, node: cst.With) -> list[ir.Stmt]:
    start, end = reader.take("with"), reader.at
    if isinstance(node.lpar, cst.LeftParen):
        reader.take("(")
    items = [
        (expression(reader, item.item), after(reader, "as", item.asname.name) if item.asname else None)
        for item in node.items
    ]
    return [ir.With(start, end, items, block(reader, node.body.body))]


def _heading(reader: Reader, keyword: str, node: cst.FunctionDef | cst.ClassDef) -> tuple[list[ir.Expr], int, int, str]:
    decorators = []
    for decorator in node.decorators:
        reader.begin_line()
        decorators.append(expression(reader, decorator.decorator))
        note_call(reader, decorators[-1])
    reader.definitions.append(node.name.value)
    reader.begin_line()
    reader.take(keyword)
    name, end = word(reader, node.name), reader.at
    _pass_type_parameters(reader, node.type_parameters)
    return decorators, end - len(node.name.value), end, name


def _function(reader: Reader, node: cst.FunctionDef) -> list[ir.Stmt]:
    decorators, start, end, name = _heading(reader, "def", node)
    reader.take("(")
    signature = parameters(reader, node.params)
    reader.take(")")
    if node.returns:
        reader.take("->")
    returns = annotation(reader, node.returns)
    reader.take(":")
    outer, own = reader.scope, Scope()
    reader.scope = own
    doc, body = documented_block(reader, node.body.body)
    reader.scope = outer
    reader.definitions.pop()
    calls, words = frozenset(own.calls), frozenset(own.words)
    return [ir.Function(start, end, name, signature, body, decorators, returns, doc, own.yields, calls, words)]


def _class(reader: Reader, node: cst.ClassDef) -> list[ir.Stmt]:
    decorators, start, end, name = _heading(reader, "class", node)
    has_arguments = isinstance(node.lpar, cst.LeftParen)
    bases, keywords = arguments(reader, (*node.bases, *node.keywords)) if has_arguments else ([], [])
    reader.take(":")
    doc, body = documented_block(reader, node.body.body)
    reader.definitions.pop()
    return [ir.Class(start, end, name, bases, keywords, body, decorators, doc)]


_LOWERERS: dict[type, Callable[[Reader, Any], list[ir.Stmt]]] = {
    cst.SimpleStatementLine: _line,
    cst.Expr: _evaluate,
    cst.Assign: _assign,
    cst.AnnAssign: _annotated_assign,
    cst.AugAssign: _augment,
    cst.TypeAlias: _type_alias,
    cst.Return: _return,
    cst.Raise: _raise,
    cst.Break: _jump,
    cst.Continue: _jump,
    cst.Pass: _pass,
    cst.Assert: _assert,
    cst.Del: _delete,
    cst.Global: _declare,
    cst.Nonlocal: _declare,
    cst.Import: _import,
    cst.LazyImport: _import,
    cst.ImportFrom: _import_from,
    cst.LazyImportFrom: _import_from,
    cst.If: _if,
    cst.Match: _match,
    cst.For: _for,
    cst.While: _while,
    cst.Try: _try,
    cst.TryStar: _try,
    cst.With: _with,
    cst.FunctionDef: _function,
    cst.ClassDef: _class,
}
