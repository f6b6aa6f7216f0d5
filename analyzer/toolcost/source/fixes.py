"""Wraps expressions in `sorted()`, and changes no other byte of their file."""

import os
import re
import shutil
import tempfile
from collections.abc import Collection, Iterator
from pathlib import Path

import libcst as cst
from libcst.metadata import BuiltinAssignment, CodePosition, MetadataWrapper, PositionProvider, ScopeProvider

Span = tuple[int, int, int, int]  # line, column, end line and end column, from 1


class Unfixable(Exception):
    """The file must be left alone, for the reason in the message."""


def with_sorted(source: bytes, spans: Collection[Span]) -> bytes:
    try:
        wrapper = MetadataWrapper(cst.parse_module(source), unsafe_skip_copy=True)
        if _shadows_sorted(wrapper):
            raise Unfixable("it gives the name `sorted` another meaning")
        encoding = wrapper.module.encoding
        text = source.decode(encoding)
        if text.encode(encoding) != source:
            raise Unfixable(f"its bytes would not survive being rewritten as {encoding}")
        line_starts = [0, *(found.end() for found in re.finditer(r"\r\n?|\n", text))]
        insertions = [(line_starts[at.line - 1] + at.column, new) for at, new in _insertions(wrapper, spans)]
        for offset, new in sorted(insertions, reverse=True):
            after_keyword = new != ")" and text[offset - 1 : offset].isalnum()
            text = f"{text[:offset]}{' ' * after_keyword}{new}{text[offset:]}"
        cst.parse_module(text)
    except (cst.ParserSyntaxError, RecursionError) as error:
        raise Unfixable("its syntax is beyond what can be rewritten safely") from error
    return text.encode(encoding)


def _shadows_sorted(wrapper: MetadataWrapper) -> bool:
    scopes = {scope for scope in wrapper.resolve(ScopeProvider).values() if scope}
    return any(not isinstance(found, BuiltinAssignment) for scope in scopes for found in scope.assignments["sorted"])


def _insertions(wrapper: MetadataWrapper, spans: Collection[Span]) -> Iterator[tuple[CodePosition, str]]:
    positions = wrapper.resolve(PositionProvider)
    expressions = {
        (at.start.line, at.start.column + 1, at.end.line, at.end.column + 1): node
        for node, at in positions.items()
        if isinstance(node, cst.BaseExpression)
    }
    for span in set(spans):
        node = expressions.get(span)
        if node is None:
            raise Unfixable(f"line {span[0]} does not hold the expression that was checked")
        if node.lpar and not isinstance(node, cst.Tuple | cst.Yield):
            yield positions[node.lpar[0]].start, "sorted"
        else:
            yield positions[node].start, "sorted("
            yield positions[node].end, ")"


def replace_file(path: Path, content: bytes) -> None:
    """Replace a file, or a link's target, in one step, keeping its mode."""
    target = path.resolve()
    with tempfile.TemporaryDirectory(dir=target.parent, prefix=".toolcost-") as folder:
        draft = Path(folder, target.name)
        draft.write_bytes(content)
        shutil.copymode(target, draft)
        os.replace(draft, target)
