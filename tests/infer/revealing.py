"""Runs inference alone on a project, and writes out each value that is passed to `probe.reveal`."""

import sys

from toolcost.infer import containers, history, stdlib
from toolcost.infer.callers import route_to_anchors
from toolcost.infer.causes import own_causes
from toolcost.infer.machine import Machine
from toolcost.infer.models import ModelTable, Outside
from toolcost.infer.roots import walk_route
from toolcost.infer.values import Const, Either, Hole, Instance, Map, Seq, Text, Unknown
from toolcost.source.project import Project


def infer(root, observe, start="main.py"):
    """Calls `observe(call)` at each `reveal(...)`. `probe.ask(...)` stands for a request."""
    probe = ModelTable()
    probe("probe.reveal")(lambda call: (observe(call), Const(None))[1])
    probe("probe.ask")(lambda call: history.reply(call.machine, call.place))
    project = Project(root)
    route = route_to_anchors(project, project.module(start), lambda code: "reveal" in code.calls, lambda _: False, 4)
    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(10_000)
    try:
        machine = Machine(project, Outside(ModelTable(probe, stdlib.CALLS), stdlib.ATTRIBUTES))
        walk_route(machine, route, lambda is_last: 0)
    finally:
        sys.setrecursionlimit(limit)


def shown(machine, value):
    """`?` is unknown, `x?` optional, `x*` any number, `{}` a hole, and `<origin/pace>` a cause."""
    match value:
        case Const(constant):
            return repr(constant)
        case Unknown():
            return "?" + _tags(value.causes)
        case Text(parts):
            return "f" + repr("".join(f"{{{_tags(x.causes)}}}" if isinstance(x, Hole) else x for x in parts))
        case Either(options, causes):
            return " | ".join(shown(machine, option) for option in options) + _tags(causes)
        case Seq():
            items = (shown(machine, x.value) + ("*" if x.many else "?" * x.optional) for x in value.value.items)
            return {"list": "[%s]", "tuple": "(%s)", "set": "{%s}"}[value.kind] % ", ".join(items) + _tags(
                own_causes(value)
            )
        case Map():
            entries = containers.all_entries(value.value)
            pairs = (f"{shown(machine, x.key)}{'?' * x.optional}: {shown(machine, x.value)}" for x in entries)
            return "{" + ", ".join(pairs) + "}" + _tags(own_causes(value))
        case Instance():
            return f"{value.cls.node.name if value.cls else value.library}({shown(machine, value.fields)[1:-1]})"
    return type(value).__name__


def _tags(causes):
    return "".join(sorted({f"<{cause.origin}/{cause.varies}>" for cause in causes}))
