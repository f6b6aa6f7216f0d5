"""Small questions about the IR that need no other file."""

from collections.abc import Iterator

from msgspec import Struct
from msgspec.structs import astuple

from toolcost.source import ir


def statements_in(body: list[ir.Stmt]) -> Iterator[ir.Stmt]:
    """Every statement of one scope, however deep in its blocks."""
    pending = body[::-1]
    while pending:
        yield (statement := pending.pop())
        match statement:
            case ir.If() | ir.For() | ir.While():
                pending += (statement.body + statement.otherwise)[::-1]
            case ir.With():
                pending += statement.body[::-1]
            case ir.Try():
                handled = [inner for handler in statement.handlers for inner in handler.body]
                pending += (statement.body + handled + statement.otherwise + statement.final)[::-1]


def nodes_in(body: list[ir.Stmt]) -> Iterator[ir.Node]:
    """Every node of one scope, as its `words` count them: without the bodies of the functions that it defines."""
    pending: list[object] = [body]
    while pending:
        node = pending.pop()
        if isinstance(node, ir.Node):
            yield node
        if isinstance(node, ir.Function) and node.name != "<lambda>":
            pending.append(node.decorators)
        elif isinstance(node, Struct):
            pending += astuple(node)
        elif isinstance(node, list | tuple):
            pending += node


def is_stub(node: ir.Function) -> bool:
    """Whether it leaves its work to a subclass."""
    return all(
        isinstance(statement, ir.Jump) or (isinstance(statement, ir.Evaluate) and isinstance(statement.value, ir.Dots))
        for statement in node.body
    )


def last_name(node: ir.Expr | None) -> str:
    """`Request` for `fastapi.Request`, `Request[T]` or `Request(...)`."""
    match node:
        case ir.Name(id=name) | ir.Attribute(attr=name):
            return name
        case ir.Subscript(value=inner) | ir.Call(func=inner) | ir.Binary(first=inner):
            return last_name(inner)
    return ""
