"""libcst's expressions as the IR's, with the parameters and annotations that hold them."""

import codecs
import re
import unicodedata
from collections.abc import Callable, Iterable
from functools import cache
from typing import Any, Literal

import libcst as cst

from toolcost.source import ir
from toolcost.source.lowering.reader import Reader, Scope

_SINGLETONS = {"True": True, "False": False, "None": None}
_LONGEST_WORD = 40
_SHOWN_FIELD_END = re.compile(r"\s*=\s*")
_ESCAPE = r"""\\(?:[\n\\'"abfnrtv]|[0-7]{1,3}|x\w{2}|u\w{4}|U\w{8}|N\{[\w -]*\})"""
_ESCAPES = re.compile(f"(?:{_ESCAPE})+", re.ASCII)
_DISPLAYS: dict[type, tuple[Any, str]] = {
    cst.List: ("list", "[]"),
    cst.Set: ("set", "{}"),
    cst.ListComp: ("list", "[]"),
    cst.SetComp: ("set", "{}"),
}


def expression(reader: Reader, node: cst.BaseExpression) -> ir.Expr:
    reader.descend()
    if node.lpar:
        began, *_ = [reader.take("(") for _ in node.lpar]
        lowered = _LOWERERS[type(node)](reader, node)
        for _ in node.rpar:
            reader.take(")")
        reader.began = began
    else:
        lowered = _LOWERERS[type(node)](reader, node)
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
    written = _spelling(node.__class__)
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


def _unescaped(written: str, prefix: str) -> str:
    if "\\" not in written or "r" in prefix:
        return written
    text = _ESCAPES.sub(lambda escapes: codecs.decode(escapes[0], "unicode_escape"), written)
    # Half a surrogate pair can be neither stored nor printed.
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _string(reader: Reader, node: cst.SimpleString) -> ir.Expr:
    start, prefix = reader.take(node.value), node.prefix
    if "b" in prefix:
        return ir.Opaque(start, reader.at, "bytes")
    text = _unescaped(node.raw_value, prefix)
    if len(text) <= _LONGEST_WORD and text.isidentifier():
        reader.scope.words.add(text)
    return ir.Constant(start, reader.at, text)


def _adjacent_strings(reader: Reader, node: cst.BaseExpression) -> ir.Expr:
    pieces = []
    while isinstance(node, cst.ConcatenatedString):
        pieces.append(expression(reader, node.left))
        node = node.right
    pieces.append(expression(reader, node))
    start = pieces[0].start
    if isinstance(pieces[0], ir.Opaque):
        return ir.Opaque(start, reader.at, pieces[0].what)
    texts = [str(piece.value) for piece in pieces if isinstance(piece, ir.Constant)]
    if len(texts) == len(pieces):
        return ir.Constant(start, reader.at, "".join(texts))
    parts = [part for piece in pieces for part in (piece.parts if isinstance(piece, ir.FString) else [piece])]
    return ir.FString(start, reader.at, parts)


def _formatted_string(reader: Reader, node: cst.FormattedString | cst.TemplatedString) -> ir.Expr:
    start = reader.take(node.start)
    parts = _string_parts(reader, node.parts, node.prefix)
    reader.take(node.end)
    if isinstance(node, cst.TemplatedString):
        return ir.Opaque(start, reader.at, "a template string")
    return ir.FString(start, reader.at, parts)


def _string_parts(reader: Reader, nodes: Iterable[Any], prefix: str) -> list[ir.Expr]:
    parts: list[ir.Expr] = []
    for node in nodes:
        if isinstance(node, cst.FormattedStringText | cst.TemplatedStringText):
            start = reader.take(node.value)
            text = _unescaped(node.value.replace("{{", "{").replace("}}", "}"), prefix)
            parts.append(ir.Constant(start, reader.at, text))
            continue
        start = reader.take("{")
        value, conversion, spec = expression(reader, node.expression), node.conversion, None
        if node.equal and (shown := _SHOWN_FIELD_END.search(reader.text, reader.at)):
            parts.append(ir.Constant(start + 1, shown.end(), reader.text[start + 1 : shown.end()]))
            conversion = conversion or ("r" if node.format_spec is None else None)
        if node.conversion:
            reader.take(node.conversion)
        if node.format_spec:
            spec_start = reader.take(":") + 1
            spec_parts = _string_parts(reader, node.format_spec, prefix)
            spec = ir.FString(spec_start, reader.at, spec_parts)
        reader.take("}")
        parts.append(ir.Formatted(start, reader.at, value, conversion, spec))
    return parts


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


def _comprehension(reader: Reader, node: cst.ListComp | cst.SetComp) -> ir.Expr:
    kind, brackets = _DISPLAYS[type(node)]
    start = reader.take(brackets[0])
    element, clauses = expression(reader, node.elt), _clauses(reader, node.for_in)
    reader.take(brackets[1])
    return ir.Comprehension(start, reader.at, kind, element, clauses)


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


def _dict_comprehension(reader: Reader, node: cst.DictComp | cst.StarredDictComp) -> ir.Expr:
    start = reader.take("{")
    key, value = optional(reader, getattr(node, "key", None)), expression(reader, node.value)
    clauses = _clauses(reader, node.for_in)
    reader.take("}")
    if key is None:
        return ir.Opaque(start, reader.at, "a comprehension that unpacks dicts")
    return ir.Comprehension(start, reader.at, "dict", ir.Display(key.start, value.end, "tuple", [key, value]), clauses)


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


_LOWERERS: dict[type, Callable[[Reader, Any], ir.Expr]] = {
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
    cst.SimpleString: _string,
    cst.ConcatenatedString: _adjacent_strings,
    cst.FormattedString: _formatted_string,
    cst.TemplatedString: _formatted_string,
    cst.Tuple: _tuple,
    cst.List: _display,
    cst.Set: _display,
    cst.Dict: _dict,
    cst.GeneratorExp: _generator,
    cst.ListComp: _comprehension,
    cst.SetComp: _comprehension,
    cst.DictComp: _dict_comprehension,
    cst.StarredDictComp: _dict_comprehension,
    cst.Lambda: _lambda,
}
