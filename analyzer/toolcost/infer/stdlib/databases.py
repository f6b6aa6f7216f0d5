"""Queries. Their rows are unknown, and without an ORDER BY so is their order."""

import re

from toolcost.infer.domain.causes import only, own_causes, union
from toolcost.infer.domain.text import is_text, parts_of, sample_of
from toolcost.infer.domain.values import Causes, Cell, Instance, Text, Unknown, Value
from toolcost.infer.state.machine import Call, ModelTable
from toolcost.model.cause import Origin, Place, Varies

calls = ModelTable()

_SELECT = re.compile(r"\s*select\b", re.IGNORECASE)
_ORDERED_OR_SINGLE = re.compile(r"\border\s+by\b|\blimit\s+1\b", re.IGNORECASE)
_ORM_QUERY = re.compile(r"^(?:sqlalchemy|sqlmodel)\b.*\b(?:select|query)\(\)|\.objects\.(?:all|filter)\(\)")


def _unordered(call: Call, place: Place) -> Causes:
    return (
        call.machine.cause(Origin.ORDER, "the order of a query with no ORDER BY", place, "queried here", Varies.HOST),
    )


def _rows(call: Call, causes: Causes) -> Unknown:
    return call.unknown("it comes from a database", union(causes, only(call.causes, Origin.USER)))


@calls("sqlalchemy.**.text")
def _sql(call: Call) -> Value:
    return call.arg(0)


@calls("*.{execute,exec,fetch,fetch_all,execute_fetchall,scalars}")
def _execute(call: Call) -> Value | None:
    query = call.get("query", 0)
    if isinstance(query, Unknown) and _ORM_QUERY.search(query.name):
        return _rows(call, () if "order_by" in query.name else _unordered(call, call.place))
    if query is None or not is_text(query) or not _SELECT.match(sql := sample_of(parts_of(query, call.place))):
        return None
    may_be_ordered = _ORDERED_OR_SINGLE.search(sql) or (
        isinstance(query, Text) and not isinstance(query.parts[-1], str)
    )
    causes = () if may_be_ordered else _unordered(call, call.place)
    rows = _rows(call, causes)
    call.machine.heap.write(_last_query(call), rows, call.place)
    return rows


def _last_query(call: Call) -> Cell[Value | None]:
    """A cursor is told from another by the line that made it."""
    cursor = call.receiver if isinstance(call.receiver, Unknown | Instance) else None
    return call.machine.state((_last_query, cursor and cursor.place))


@calls("*.{fetchall,fetchmany}")
def _fetch_all(call: Call) -> Value:
    """A cursor holds the rows of the query that was last executed."""
    return _rows(call, only(own_causes(_last_query(call).value or call.this), Origin.ORDER))


@calls("*.{fetchone,first,one,one_or_none,scalar,scalar_one,scalar_one_or_none}")
def _fetch_one(call: Call) -> Value | None:
    return _rows(call, ()) if only(call.causes, Origin.ORDER) else None


@calls("*.query()*.all")
def _all(call: Call) -> Value:
    return _rows(call, () if "order_by" in call.name else _unordered(call, call.place))
