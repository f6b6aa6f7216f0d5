"""A `case` pattern as a test on its subject, and the assignments that it makes."""

from typing import Any

import libcst as cst

from toolcost.source import ir
from toolcost.source.lowering.expressions import expression, word
from toolcost.source.lowering.reader import Reader

_MATCH_THEMSELVES = {"bool", "bytes", "dict", "float", "frozenset", "int", "list", "set", "str", "tuple"}


def all_of(tests: list[ir.Expr | None]) -> ir.Expr | None:
    real = [test for test in tests if test is not None]
    return ir.Boolean(real[0].start, real[-1].end, "and", real) if len(real) > 1 else next(iter(real), None)


def pattern(reader: Reader, node: Any, subject: ir.Expr, captures: list[ir.Stmt]) -> ir.Expr | None:
    """The test, or None if the pattern always matches. What it binds is added to `captures`."""
    reader.descend()
    test = _test(reader, node, subject, captures)
    reader.depth -= 1
    return test


def _test(reader: Reader, node: Any, subject: ir.Expr, captures: list[ir.Stmt]) -> ir.Expr | None:
    start = reader.at
    unknown = ir.Opaque(start, start, "a part of a pattern")
    match node:
        case cst.MatchValue() | cst.MatchSingleton():
            value = expression(reader, node.value)
            op = "==" if isinstance(node, cst.MatchValue) else "is"
            return ir.Compare(value.start, value.end, subject, [(op, value)])
        case cst.MatchAs() | cst.MatchStar():
            inner = getattr(node, "pattern", None)
            test = None if inner is None else pattern(reader, inner, subject, captures)
            if inner is not None:
                reader.take("as")
            _capture(reader, node.name, subject, captures)
            return test
        case cst.MatchOr():
            options = [pattern(reader, option.pattern, subject, captures) for option in node.patterns]
            tests = [option for option in options if option is not None]
            return ir.Boolean(tests[0].start, reader.at, "or", tests) if len(tests) == len(options) else None
        case cst.MatchClass():
            return _instance(reader, node, subject, captures)
        case cst.MatchMapping():
            for element in node.elements:
                key, after_key = expression(reader, element.key), reader.at
                pattern(reader, element.pattern, ir.Subscript(key.start, key.end, subject, key), captures)
                if reader.at == after_key:  # as in `{1: []}`, whose colon would pass for that of the case
                    reader.take(":")
            if node.rest:
                _capture(reader, node.rest, unknown, captures)
        case _:
            counted_from = 0
            for index, item in enumerate(node.patterns):
                if isinstance(item, cst.MatchStar):
                    pattern(reader, item, unknown, captures)
                    counted_from = len(node.patterns)
                else:
                    at = ir.Constant(reader.at, reader.at, index - counted_from)
                    pattern(reader, item.value, ir.Subscript(reader.at, reader.at, subject, at), captures)
    return ir.Opaque(start, reader.at, "a pattern")


def _capture(reader: Reader, name: cst.Name | None, value: ir.Expr, captures: list[ir.Stmt]) -> None:
    if name is None:
        reader.take("_")
    else:
        target = expression(reader, name)
        captures.append(ir.Assign(target.start, target.end, [target], value, None))


def _instance(reader: Reader, node: cst.MatchClass, subject: ir.Expr, captures: list[ir.Stmt]) -> ir.Expr | None:
    cls = expression(reader, node.cls)
    span = cls.start, cls.end
    tests: list[ir.Expr | None] = [ir.Call(*span, ir.Name(*span, "isinstance"), [subject, cls], [])]
    whole = isinstance(cls, ir.Name) and cls.id in _MATCH_THEMSELVES
    for item in node.patterns:
        part = subject if whole else ir.Opaque(*span, "a part of a pattern")
        tests.append(pattern(reader, item.value, part, captures))
    for keyword in node.kwds:
        tests.append(
            pattern(reader, keyword.pattern, ir.Attribute(*span, subject, word(reader, keyword.key)), captures)
        )
    return all_of(tests)
