"""Runs inference alone on a project, and writes out each value that is passed to `probe.reveal`."""

from toolcost.analysis.tuning import tuned
from toolcost.index import Index
from toolcost.infer import stdlib
from toolcost.infer.conversation import history
from toolcost.infer.domain.causes import all_causes, own_causes, real
from toolcost.infer.domain.values import Const, Either, Hole, Instance, Map, Seq, Text, Unknown
from toolcost.infer.evaluate import containers
from toolcost.infer.state.machine import ModelTable, Outside
from toolcost.model.request import InCode, Request
from toolcost.reach.ascent import walk_job
from toolcost.reach.plan import Job, own_links
from toolcost.source.project import Project


class _Revealed:
    """What the walks reveal. A line's values are those of the last walk that reaches it, which starts furthest out."""

    def __init__(self):
        self.settled, self.current = {}, []

    def start(self, machine):
        self.current = []

    def describe(self, machine, *, modules_too):
        pass

    def requests(self, machine):
        lines = {place for place, _ in self.current}
        self.settled |= {line: [seen for place, seen in self.current if place == line] for line in lines}
        return [Request(code=InCode(catalogue_only=True))] if self.current else []


def infer(root, observe, start="main.py"):
    """What `observe(call)` gives at each `reveal(...)`, by its place. `probe.ask(...)` stands for a request."""
    probe, revealed = ModelTable(), _Revealed()

    @probe("probe.reveal")
    def reveal(call):
        call.machine.notes_taken += 1
        call.machine.demand.require(all_causes(*call.values))
        revealed.current.append((call.place, observe(call)))
        return Const(None)

    probe("probe.ask")(lambda call: history.reply(call.machine, call.place))
    index = Index(Project(root), {})
    anchors = {x: [] for x in index.names.outline(start).code.values() if {"reveal", "ask"} & x.node.calls}
    job = Job(tuple(sorted(code.key for code in anchors)), tuple(own_links(anchors)))
    outside = Outside(ModelTable(probe, stdlib.CALLS), stdlib.ATTRIBUTES)
    tuned(lambda: walk_job(index, outside, revealed, job))
    return revealed.settled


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
    return "".join(sorted({f"<{cause.origin}/{cause.varies}>" for cause in real(causes)}))
