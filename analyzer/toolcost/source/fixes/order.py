"""Finds the one expression through which a set's or a listing's order shows, and proves that it can be sorted."""

import ast
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field

from toolcost.model.cause import Place
from toolcost.source.fixes import flow
from toolcost.source.fixes.edits import span_of, with_sorted
from toolcost.source.fixes.kinds import LISTED_AT_ONCE, PATH_LISTINGS, SET_ALGEBRA, SET_OPERATORS, SET_TESTS, Kinds
from toolcost.source.fixes.program import COMPREHENSIONS, FUNCTIONS, Program, Unproved

_LISTINGS = {*LISTED_AT_ONCE, "glob.iglob", "os.scandir", "os.walk"}
_LISTING_WORDS = r"listdir|scandir|iterdir|glob|walk"
_IGNORE_ORDER = {"len", "sorted", "min", "max", "any", "all", "bool", "isinstance"}
_CHANGE_MEMBERS = {"add", "discard", "remove", "clear", "update", "difference_update", "intersection_update"}
_CHANGE_FOLDERS = {"rmtree", "rmdir", "unlink", "rename", "move", "mkdir", "makedirs", "copytree", "extractall"}


@dataclass
class _Ingredients:
    """What a set or a listing is made from. Two that are made from the same have the same order."""

    bindings: set[ast.AST] = field(default_factory=set)
    texts: set[str] = field(default_factory=set)
    unknown: bool = False  # some of it is, such as a parameter
    written_out: bool = True  # it holds no call or comprehension, so its members exist nowhere else


def safe_to_sort(
    program: Program, origins: Iterable[Place], is_editable: Callable[[str], bool]
) -> dict[Place, ast.expr]:
    """For each place that makes an unordered value, the expression to wrap in `sorted()`, if one is proved safe."""
    edits: dict[Place, tuple[ast.expr, set[ast.expr]]] = {}
    for origin in origins:
        with suppress(Unproved, RecursionError):
            proof = _Proof(program)
            maker = proof.maker_at(origin)
            edited = proof.only_iteration(maker)
            if is_editable(path := program.file_of(edited).path):
                with_sorted(program, path, [edited])
                edits[origin] = edited, proof.same_order(maker, edited)
    # Code that shows the same order elsewhere stays in step only if it is sorted too.
    while unpaired := [at for at, (_, alike) in edits.items() if not alike <= {edit for edit, _ in edits.values()}]:
        for origin in unpaired:
            del edits[origin]
    return {origin: edited for origin, (edited, _) in edits.items()}


class _Proof:
    def __init__(self, program: Program) -> None:
        self._program, self._kinds = program, Kinds(program)
        self._callee = program.callee_name

    def maker_at(self, origin: Place) -> ast.expr:
        file = self._program.file(origin.path)
        start, end = (origin.line, origin.column), (origin.end_line, origin.end_column)
        for node in file.nodes:  # outermost first
            if isinstance(node, ast.expr) and origin.line <= node.lineno <= origin.end_line:
                first, last = span_of(file, node)
                if start <= first and last <= end and (self._is_listing(node) or self._makes_set(node)):
                    return node
        raise Unproved

    def only_iteration(self, maker: ast.expr) -> ast.expr:
        shown = self._order_shown_at(maker, reached := set[ast.AST]())
        if len(shown) != 1:
            raise Unproved
        [edited] = shown
        if self._callee(maker) in LISTED_AT_ONCE:  # a list stays a list
            is_safe = True
        elif self._is_listing(maker):
            is_safe = self._is_walked_once(maker, edited) and self._is_iterated(edited, at_once=True)
            is_safe = is_safe and self._is_sortable(edited) and not self._changes_folders_meanwhile(edited)
        else:
            may_change = any(map(self._changes_members, reached))
            is_safe = self._is_iterated(edited, at_once=may_change) and self._kinds.is_a(edited, "set")
            # `join` refuses anything but text, with the TypeError that `sorted` might raise first.
            is_safe = is_safe and (self._is_joined(edited) or self._is_sortable(edited))
        if not (is_safe and self._program.means_builtin("sorted", edited)):
            raise Unproved
        return edited

    def same_order(self, maker: ast.expr, edited: ast.expr) -> set[ast.expr]:
        """Where the order shows of each set or listing that is made from the same things."""
        program, is_listing = self._program, self._is_listing(maker)
        ours = self._ingredients(edited, is_listing)
        near = {program.file_of(node) for node in (maker, edited, *ours.bindings)}
        files = near | {program.file_of(read) for binding in ours.bindings for read in flow.reads(program, binding)}
        words = sorted(re.escape(text) for text in ours.texts if text.isascii() and text.isprintable())
        if words:
            files.update(program.mentioning(*([_LISTING_WORDS, "|".join(words)] if is_listing else words)))
        shown: set[ast.expr] = set()
        for file in files:
            for node in (node for node in file.nodes if isinstance(node, ast.expr)):
                if not (self._is_listing(node) if is_listing else self._makes_set(node, by_algebra=False)):
                    continue
                theirs = self._ingredients(node, is_listing)
                if _are_alike(ours, theirs, is_listing) or (file in near and _may_be_alike(ours, theirs)):
                    shown |= self._order_shown_at(node, set())
        return shown

    def _is_listing(self, node: ast.expr) -> bool:
        return self._callee(node) in _LISTINGS or _method(node) in PATH_LISTINGS

    def _makes_set(self, node: ast.expr, *, by_algebra: bool = True) -> bool:
        if isinstance(node, ast.Set | ast.SetComp) or self._callee(node) in ("set", "frozenset"):
            return True
        if isinstance(node, ast.BinOp) and isinstance(node.op, SET_OPERATORS):
            return by_algebra or "keys" in (_method(node.left), _method(node.right))
        return by_algebra and _method(node) in SET_ALGEBRA

    def _order_shown_at(self, maker: ast.expr, reached: set[ast.AST]) -> set[ast.expr]:
        """The expressions at which its order could make a difference. All that it flows to are added to `reached`."""
        is_set = not self._is_listing(maker)
        shown, pending = set(), [maker]
        while pending:
            for use in flow.uses(self._program, pending.pop(), reached):
                if (derived := self._sets_made_from(use)) is not None:
                    pending += derived if is_set else []
                elif not self._ignores_order(use, is_set):
                    shown.add(use)
        return {maker} if shown and self._callee(maker) in LISTED_AT_ONCE else shown

    def _sets_made_from(self, use: ast.expr) -> list[ast.expr] | None:
        """None if this use does more than to put the items into a set."""
        program = self._program
        match parent := program.parent[use]:
            case ast.BinOp(op=ast.Sub(), right=right) | ast.AugAssign(op=ast.Sub(), value=right) if right is use:
                return []
            case ast.BinOp(op=operator) if isinstance(operator, SET_OPERATORS):
                return [parent]
            case ast.AugAssign(op=operator, target=target) if isinstance(operator, SET_OPERATORS):
                return flow.reads(program, target) if isinstance(target, ast.Name | ast.Attribute) else None
            case ast.Attribute() if _method(call := program.parent[parent]) in SET_ALGEBRA:
                return [call] if isinstance(call, ast.Call) and call.func is parent and self._is_set(use) else None
            case ast.Call() if self._callee(parent) in ("set", "frozenset"):
                return [parent]
            case ast.Call(func=ast.Attribute(value=owner, attr=method)) if self._is_set(owner):
                if method in ("difference", "difference_update", *SET_TESTS):
                    return []
                return [parent] if method in SET_ALGEBRA else flow.reads(program, owner) if _is_stored(owner) else None
            case ast.Starred() | ast.comprehension() if isinstance(
                made := program.parent[parent], ast.Set | ast.SetComp
            ):
                return [made]
        return self._sets_made_from(passed) if (passed := self._passed_on(use)) else None

    def _is_set(self, node: ast.expr) -> bool:
        return self._kinds.is_a(node, "set")

    def _passed_on(self, use: ast.expr) -> ast.expr | None:
        """The list or iterator that gives the same items, or one for each, in the same order."""
        match parent := self._program.parent[use]:
            case ast.Call(args=[_]) if self._callee(parent) in ("list", "tuple"):
                return parent
            case ast.Call(args=[_, items]) if items is use and self._callee(parent) in ("map", "filter"):
                return parent
            case ast.comprehension(iter=items) if items is use:
                made = self._program.parent[parent]
                return made if isinstance(made, ast.ListComp | ast.GeneratorExp) else None
        return None

    def _ignores_order(self, use: ast.expr, is_set: bool) -> bool:
        match parent := self._program.parent[use]:
            case ast.Call(keywords=[]) if self._callee(parent) in _IGNORE_ORDER:  # with a key, ties keep their order
                return True
            case ast.Compare(ops=[ast.In() | ast.NotIn()], comparators=[container]) if container is use:
                return True
            case ast.Compare():
                return is_set
            case ast.Attribute(attr=method):
                return is_set and method in _CHANGE_MEMBERS | SET_TESTS
            case ast.If() | ast.While() | ast.IfExp() | ast.UnaryOp() | ast.Expr():
                return True
            case ast.Assert(test=test):
                return test is use
            case ast.comprehension(ifs=tests) if use in tests:
                return True
        return (passed := self._passed_on(use)) is not None and self._ignores_order(passed, is_set=False)

    def _is_joined(self, node: ast.expr) -> bool:
        match self._program.parent[node]:
            case ast.Call(func=ast.Attribute(value=separator, attr="join"), args=[_]):
                return self._kinds.is_a(separator, "str")
            case ast.Call(args=[_]) as copy if self._callee(copy) in ("list", "tuple"):
                return self._is_joined(copy)
        return False

    def _changes_members(self, use: ast.AST) -> bool:
        match self._program.parent[use]:
            case ast.Attribute(attr=method):
                return method in _CHANGE_MEMBERS
            case ast.AugAssign(target=target):
                return target is use
        return False

    def _changes_folders_meanwhile(self, listing: ast.expr) -> bool:
        """A lazy listing sees what its own loop removes and adds, and a sorted one does not."""
        statement = next(outer for outer in self._program.ancestors(listing) if isinstance(outer, ast.stmt))
        called = (_method(node) or self._callee(node).rpartition(".")[2] for node in ast.walk(statement))
        return not _CHANGE_FOLDERS.isdisjoint(called)

    def _is_iterated(self, node: ast.expr, *, at_once: bool = False) -> bool:
        """`at_once` rules out a lazy wrapper that is kept for later, when the set or folder may hold other items."""
        lazy = None
        match parent := self._program.parent[node]:
            case ast.For() | ast.Starred():
                return True
            case ast.comprehension(iter=items, is_async=0) if items is node:
                if not isinstance(lazy := self._program.parent[parent], ast.GeneratorExp):
                    return True
            case ast.Call(args=[_]) if self._callee(parent) in ("list", "tuple"):
                return True
            case ast.Call(args=[items, *_]) if items is node and self._callee(parent) == "enumerate":
                lazy = parent
            case ast.Call(args=[_, items]) if items is node and self._callee(parent) in ("map", "filter"):
                lazy = parent
            case ast.Call(func=ast.Attribute(value=owner, attr="extend"), args=[_]):
                return self._kinds.is_a(owner, "list")
            case ast.AugAssign(target=ast.Name() | ast.Attribute() as target, op=ast.Add()) if target is not node:
                return self._kinds.is_a(target, "list")
        if isinstance(lazy, ast.expr):
            return not at_once or self._is_iterated(lazy, at_once=True)
        return self._is_joined(node)

    def _is_walked_once(self, maker: ast.expr, edited: ast.expr) -> bool:
        """An iterator must have no other use, and no loop may come back to it for the rest."""

        def repeated_by(node: ast.AST) -> Iterator[ast.AST]:
            way = {node, *self._program.ancestors(node)}
            for outer in way - {node}:
                first = outer.generators[0] if isinstance(outer, COMPREHENSIONS) else outer
                loops = isinstance(first, ast.For | ast.AsyncFor | ast.comprehension) and first.iter not in way
                if loops or isinstance(outer, (*FUNCTIONS, ast.While, ast.Module)):
                    yield outer

        return list(flow.uses(self._program, maker)) == [edited] and set(repeated_by(edited)) == set(repeated_by(maker))

    def _is_sortable(self, node: ast.expr) -> bool:
        return self._kinds.holds(node, "str") or self._kinds.holds(node, "path")

    def _ingredients(self, made: ast.expr, is_listing: bool) -> _Ingredients:
        program, found = self._program, _Ingredients()
        pending: list[ast.AST] = [made]
        seen: set[ast.AST] = set()
        while pending:
            if (node := pending.pop()) in seen:
                continue
            seen.add(node)
            match node:
                case ast.Constant(value=str(text)):
                    parts = re.findall(r"(?<![^/])[^/*?]*\w[^/*?]*(?![^/])", text) if is_listing else [text]
                    found.texts.update(parts)
                case ast.BinOp(left=left, op=ast.Sub()):
                    pending.append(left)
                case ast.Name() | ast.Attribute() if program.outside_name(node):
                    pass
                case ast.Name() | ast.Attribute() if bindings := flow.bindings(program, node):
                    for binding in bindings:
                        statement = program.parent[binding]
                        if value := getattr(statement, "value", None) or getattr(statement, "iter", None):
                            found.bindings.add(binding)
                            pending.append(value)
                        else:
                            found.unknown = True
                case ast.Name():
                    found.unknown = True
                case ast.Call() if returned := flow.sources(program, node):
                    pending += returned
                case _:
                    found.written_out &= not isinstance(node, (ast.Call, ast.Starred, *COMPREHENSIONS))
                    pending += ast.iter_child_nodes(node)
        return found


def _are_alike(ours: _Ingredients, theirs: _Ingredients, is_listing: bool) -> bool:
    if ours.texts and theirs.texts:
        nested = ours.texts <= theirs.texts or theirs.texts <= ours.texts
        return nested or (not is_listing and bool(ours.bindings & theirs.bindings))
    return bool(ours.bindings & theirs.bindings) or (is_listing and ours.texts == theirs.texts)


def _may_be_alike(ours: _Ingredients, theirs: _Ingredients) -> bool:
    return (ours.unknown and not theirs.written_out) or (theirs.unknown and not ours.written_out)


def _method(node: ast.AST) -> str:
    return node.func.attr if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute) else ""


def _is_stored(node: ast.expr) -> bool:
    return isinstance(node, ast.Name | ast.Attribute)
