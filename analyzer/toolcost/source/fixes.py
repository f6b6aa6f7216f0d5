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
        if _shadows(wrapper, "sorted"):
            raise Unfixable("it gives the name `sorted` another meaning")
        encoding = wrapper.module.encoding
        text = source.decode(encoding)
        if text.encode(encoding) != source:
            raise Unfixable(f"its bytes would not survive being rewritten as {encoding}")
        line_starts = [0, *(found.end() for found in re.finditer(r"\r\n?|\n", text))]
        edits = [(line_starts[at.line - 1] + at.column, old, new) for at, old, new in _edits(wrapper, spans)]
        for offset, old, new in sorted(edits, reverse=True):
            after_keyword = new != ")" and text[offset - 1 : offset].isalnum()
            text = f"{text[:offset]}{' ' * after_keyword}{new}{text[offset + len(old) :]}"
        cst.parse_module(text)
    except (cst.ParserSyntaxError, RecursionError) as error:
        raise Unfixable("its syntax is beyond what can be rewritten safely") from error
    return text.encode(encoding)


def _shadows(wrapper: MetadataWrapper, name: str) -> bool:
    scopes = {scope for scope in wrapper.resolve(ScopeProvider).values() if scope}
    return any(not isinstance(found, BuiltinAssignment) for scope in scopes for found in scope.assignments[name])


def _edits(wrapper: MetadataWrapper, spans: Collection[Span]) -> Iterator[tuple[CodePosition, str, str]]:
    """Where to edit, the text to take out there, and the text to put in."""
    positions = wrapper.resolve(PositionProvider)
    list_around: dict[cst.CSTNode, cst.Name] = {}
    for call in () if _shadows(wrapper, "list") else positions:
        match call:
            case cst.Call(func=cst.Name(value="list") as name, args=[cst.Arg(star="", value=argument)]):
                list_around[argument] = name
    expressions = {
        (at.start.line, at.start.column + 1, at.end.line, at.end.column + 1): node
        for node, at in positions.items()
        if isinstance(node, cst.BaseExpression)
    }
    for span in set(spans):
        node = expressions.get(span)
        if node is None:
            raise Unfixable(f"line {span[0]} does not hold the expression that was checked")
        if node in list_around:
            yield positions[list_around[node]].start, "list", "sorted"
        elif node.lpar and not isinstance(node, cst.Tuple | cst.Yield):
            yield positions[node.lpar[0]].start, "", "sorted"
        else:
            yield positions[node].start, "", "sorted("
            yield positions[node].end, "", ")"


def replace_file(path: Path, content: bytes) -> None:
    """Replace a file, or a link's target, in one step, keeping its mode."""
    target = path.resolve()
    with tempfile.TemporaryDirectory(dir=target.parent, prefix=".toolcost-") as folder:
        draft = Path(folder, target.name)
        draft.write_bytes(content)
        shutil.copymode(target, draft)
        os.replace(draft, target)
