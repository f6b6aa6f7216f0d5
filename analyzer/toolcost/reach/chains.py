"""The chain of calls from one start down to its requests, which grows as its callers are looked up."""

from collections.abc import Iterator
from os.path import commonprefix

from toolcost.index import Index
from toolcost.index.outline import TOP_LEVEL, Code, Type
from toolcost.index.syntax import statements_in
from toolcost.index.users import Edge
from toolcost.infer.state.demand import Callee, Chain
from toolcost.model.cause import Place
from toolcost.reach.plan import Job, links_below
from toolcost.source import ir


def _imported_by(index: Index, path: str) -> set[str]:
    top = index.names.code((path, TOP_LEVEL))
    imports = [x for x in statements_in(top.node.body) if isinstance(x, ir.Import)] if top else []
    names = ((name, x.level) for x in imports for name in (x.module, f"{x.module}.{x.name}".lstrip(".")))
    return {found for name, level in names if (found := index.names.module_path(name, path, level))}


def _only_launches(edge: Edge) -> bool:
    """Whether the user is a script that does nothing but call a plain function, with no arguments."""
    call, top = edge.call, edge.user
    if top.parent or call is None or call.args or call.keywords or edge.repeats or not isinstance(call.func, ir.Name):
        return False
    blocks = (x.body for x in top.node.body if isinstance(x, ir.If) and len(x.body) == 1)
    is_own = all(isinstance(x, ir.Function) for x in top.facts.bindings[call.func.id])
    return is_own and any(isinstance(only, ir.Evaluate) and only.value is call for (only,) in blocks)


class Chains:
    def __init__(self, index: Index, job: Job, start: Code) -> None:
        self.chain = Chain()
        self._index = index
        self._climbs = not index.names.is_library_copy(start.source.path)
        self.chain.add(start)
        called: set[int] = set()
        for link in links_below([start.key], job.links):
            if (user := index.names.code(link.user)) and (callee := index.names.code(link.callee)):
                call = next((x for x in user.facts.calls if (x.start, x.end) == link.span), None)
                self._link(Edge(user, call, guessed=link.guessed), None if callee is user else callee)
                if callee is not start:
                    self.chain.carriers[id(callee.node)] = link.carriers
                called |= set() if callee is user else {id(callee.node)}
        self.chain.relays = called - {id(code.node) for code in self.with_definers((start,))}
        users = {link.user[0] for link in job.links if link.user != link.callee and link.callee[1] == TOP_LEVEL}
        # Those that import the others go first, so that the others are loaded in the program's own order.
        self.chain.modules = sorted(users, key=lambda path: (-len(_imported_by(index, path) & users), path))

    def _link(self, edge: Edge, callee: Code | None) -> None:
        self.chain.add(edge.user)
        self.chain.add(callee)
        if edge.call:
            is_plain = callee and callee.parent and callee.name != "__init__"
            self.chain.link(edge.call, Callee(callee, edge.guessed) if callee and is_plain else None)

    def edges(self, target: Code | Type) -> list[Edge]:
        if not self._climbs or (isinstance(target, Code) and target.parent is None):
            return []
        edges = [
            x for x in self._index.users.of(target) if x.user is not target and (x.call or isinstance(target, Code))
        ]
        return [edge for edge in edges if not edge.guessed] or edges

    def climb(self, target: Code | Type) -> list[Code]:
        """Put its users on the chain, and give those that a walk can start from."""
        edges = self.edges(target)
        for edge in edges:
            self._link(edge, target if isinstance(target, Code) else None)
        # The nearest first: a package's own callers matter more than its scripts and examples.
        home = target.key[0].split("/")
        users = dict.fromkeys(x.user for x in edges if not x.is_handed and not _only_launches(x))
        return sorted(users, key=lambda user: -len(commonprefix([home[:-1], user.key[0].split("/")[:-1]])))  # noqa: RUF071

    def with_definers(self, steps: tuple[Code, ...]) -> tuple[Code, ...]:
        """A nested function exists only once the function around it has run."""
        while steps[0].is_nested and (outer := steps[0].parent):
            for use in outer.facts.uses.get(steps[0].name, ()):
                self._link(Edge(outer, use.call), steps[0])
            steps = (outer, *steps)
        return tuple(dict.fromkeys(steps))

    def from_further_out(self, steps: tuple[Code, ...]) -> tuple[Code, ...]:
        """A function's only caller, if it is in the same file, is walked with it, which spares a walk."""
        while True:
            steps = self.with_definers(steps)
            edges = self.edges(first := steps[0])
            is_plain = all(x.call and not x.guessed and x.user.source is first.source for x in edges)
            if not is_plain or len(users := {edge.user for edge in edges}) != 1 or not users.isdisjoint(steps):
                return steps
            if not (callers := self.climb(first)):
                return steps
            steps = (*callers, *steps)

    def to_nearest_loops(self, code: Code) -> Iterator[tuple[tuple[Code, ...], Place]]:
        """The shortest ways up to a call that is made in a loop, each outermost first and with that call's place."""
        level: dict[Code, list[tuple[Edge, Code]]] = {code: []}
        seen = {code}
        while level:
            ways = [[(x, last), *way] for last, way in level.items() for x in self.edges(last) if not x.guessed]
            if looping := [way for way in ways if way[0][0].repeats and way[0][0].call]:
                for way in looping:
                    for edge, callee in way:
                        self._link(edge, callee)
                    outermost = way[0][0]
                    assert outermost.call
                    yield tuple(edge.user for edge, _ in way), outermost.user.source.place(outermost.call)
                return
            level = {way[0][0].user: way for way in ways if way[0][0].user not in seen}
            seen.update(level)
