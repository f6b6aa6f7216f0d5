"""String literals and f-strings."""

import codecs
import re
from collections.abc import Iterable
from typing import Any

import libcst as cst

from toolcost.source import ir
from toolcost.source.lowering.expressions import expression
from toolcost.source.lowering.reader import Lowerers, Reader

_LONGEST_WORD = 40
_SHOWN_FIELD_END = re.compile(r"\s*=\s*")
_ESCAPE = r"""\\(?:[\n\\'"abfnrtv]|[0-7]{1,3}|x\w{2}|u\w{4}|U\w{8}|N\{[\w -]*\})"""
_ESCAPES = re.compile(f"(?:{_ESCAPE})+", re.ASCII)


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


LOWERERS: Lowerers = {
    cst.SimpleString: _string,
    cst.ConcatenatedString: _adjacent_strings,
    cst.FormattedString: _formatted_string,
    cst.TemplatedString: _formatted_string,
}
