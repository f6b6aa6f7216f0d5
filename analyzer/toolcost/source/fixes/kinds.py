"""What an expression always is, and what it always holds, whoever calls its function.

Annotations prove nothing, as Python does not enforce them.
"""

import ast
from collections.abc import Callable
from typing import Literal

from toolcost.source.fixes import flow
from toolcost.source.fixes.program import Program, Unproved

Kind = Literal["str", "path", "set", "list", "dict"]

MOST_STEPS = 20_000  # for one proof; conditionals that share variables can double the work at each level

SET_OPERATORS = (ast.BitOr, ast.BitAnd, ast.BitXor, ast.Sub)
SET_ALGEBRA = {"union", "intersection", "difference", "symmetric_difference", "copy"}
SET_TESTS = {"issubset", "issuperset", "isdisjoint"}
LISTED_AT_ONCE = {"os.listdir", "glob.glob"}
PATH_LISTINGS = {"iterdir", "glob", "rglob"}

_RESULTS: dict[str, Kind] = {
    **dict.fromkeys(("str", "repr", "os.path.basename", "os.path.join", "json.dumps"), "str"),
    **dict.fromkeys(("pathlib.Path", "pathlib.Path.cwd", "pathlib.Path.home"), "path"),
    **dict.fromkeys(("set", "frozenset"), "set"),
    **dict.fromkeys(("list", "sorted", *LISTED_AT_ONCE), "list"),
    **dict.fromkeys(("dict", "dict.fromkeys"), "dict"),
}
_TEXT_METHODS = (
    "lower upper casefold title capitalize strip lstrip rstrip replace removeprefix removesuffix format join"
)
_SPLITS = ("split", "rsplit", "splitlines")
_MEMBERS: dict[str, tuple[Kind, Kind]] = {  # the kinds of a method's receiver and of its result
    **dict.fromkeys(_TEXT_METHODS.split(), ("str", "str")),
    **dict.fromkeys(_SPLITS, ("str", "list")),
    **dict.fromkeys(("resolve", "absolute", "expanduser", "joinpath", "with_name"), ("path", "path")),
    **dict.fromkeys(("read_text", "as_posix"), ("path", "str")),
    **dict.fromkeys(SET_ALGEBRA, ("set", "set")),
}
_PATH_PARTS: dict[str, Kind] = {"name": "str", "stem": "str", "suffix": "str", "parent": "path"}
_SAME_ITEMS = {"set", "frozenset", "list", "tuple", "sorted", "reversed", "dict.fromkeys"}
_ONLY_READ = _SAME_ITEMS | {
    *("len", "bool", "any", "all", "min", "max", "isinstance", "print", "str", "repr"),
    *("enumerate", "map", "filter", "zip", "dict", "json.dumps"),
}
_ADD_NOTHING = (
    SET_ALGEBRA
    | SET_TESTS
    | {
        *("keys", "values", "items", "get", "index", "count", "sort", "reverse"),
        *("pop", "discard", "remove", "clear", "difference_update", "intersection_update"),
    }
)


class Kinds:
    def __init__(self, program: Program) -> None:
        self._program = program
        self._assumed: set[tuple[object, ...]] = set()
        self._steps = 0

    def is_a(self, node: ast.expr, kind: Kind) -> bool:
        return self._proves(self._is_a, node, kind)

    def holds(self, node: ast.expr, kind: Kind) -> bool:
        """Whether iterating it gives only items of this kind."""
        return self._proves(self._holds, node, kind)

    def _proves(self, claim: Callable[[ast.expr, Kind], bool], node: ast.expr, kind: Kind) -> bool:
        """A claim that is met again within its own proof, as in `names = names | more`, holds by induction."""
        self._steps += 1
        if self._steps > MOST_STEPS:
            raise Unproved
        if (key := (claim, node, kind)) in self._assumed:
            return True
        self._assumed.add(key)
        try:
            return claim(node, kind)
        finally:
            self._assumed.remove(key)

    def _is_a(self, node: ast.expr, kind: Kind) -> bool:
        name = self._program.callee_name(node)
        match node:
            case ast.Constant(value=str()) | ast.JoinedStr():
                return kind == "str"
            case ast.Set() | ast.SetComp():
                return kind == "set"
            case ast.List() | ast.ListComp():
                return kind == "list"
            case ast.Dict() | ast.DictComp():
                return kind == "dict"
            case ast.BinOp(left=left, op=operator, right=right):
                return self._gives(left, operator, right, kind)
            case ast.Call(args=[_, default]) if name in ("os.getenv", "os.environ.get"):
                return kind == "str" and self.is_a(default, kind)
            case ast.Subscript(value=owner) if self._program.outside_name(owner) == "os.environ":
                return kind == "str"
            case ast.Subscript(value=ast.Attribute(value=owner, attr="parents"), slice=ast.Constant()):
                return kind == "path" and self.is_a(owner, kind)
            case ast.Call() if name:
                return _RESULTS.get(name) == kind
            case ast.Call(func=ast.Attribute(value=owner, attr=method)) if method in _MEMBERS:
                return _MEMBERS[method][1] == kind and self.is_a(owner, _MEMBERS[method][0])
            case ast.Attribute(value=owner, attr=part) if part in _PATH_PARTS and self.is_a(owner, "path"):
                return _PATH_PARTS[part] == kind
            case ast.Name() | ast.Attribute():
                found = flow.bindings(self._program, node)
                return bool(found) and all(self._binds(binding, node, kind) for binding in found or ())
        sources = flow.sources(self._program, node)
        return sources is not None and all(self.is_a(source, kind) for source in sources)

    def _gives(self, left: ast.expr, operator: ast.operator, right: ast.expr, kind: Kind) -> bool:
        match kind, operator:
            case "set", ast.Sub() | ast.BitAnd():
                return self._is_set_like(left)
            case "set", ast.BitOr() | ast.BitXor():
                return self._is_set_like(left) and self._is_set_like(right)
            case "str" | "list", ast.Add():
                return self.is_a(left, kind) and self.is_a(right, kind)
            case ("str", ast.Mod()) | ("path", ast.Div()):
                return self.is_a(left, kind)
        return False

    def _is_set_like(self, node: ast.expr) -> bool:
        match node:
            case ast.Call(func=ast.Attribute(value=owner, attr="keys")):
                return self.is_a(owner, "dict")
        return self.is_a(node, "set")

    def _binds(self, binding: ast.AST, read: ast.expr, kind: Kind) -> bool:
        match statement := self._program.parent[binding]:
            case ast.Assign(value=value) | ast.AnnAssign(value=ast.expr() as value) | ast.NamedExpr(value=value):
                return self.is_a(value, kind)
            case ast.AugAssign(op=operator, value=value):
                return kind in ("set", "list", "dict") or self._gives(read, operator, value, kind)
            case ast.For(iter=items) | ast.comprehension(iter=items) if statement.target is binding:
                return self.holds(items, kind)
            case ast.Tuple(elts=[first, _]) if first is binding:
                match self._program.parent[statement]:
                    case ast.For(iter=items) | ast.comprehension(iter=items):
                        return self._holds_keys(items, "items", kind)
        return False

    def _holds_keys(self, node: ast.expr, view: str, kind: Kind) -> bool:
        match node:
            case ast.Call(func=ast.Attribute(value=owner, attr=method)) if method == view:
                return self.is_a(owner, "dict") and self.holds(owner, kind)
        return False

    def _holds(self, node: ast.expr, kind: Kind) -> bool:
        name = self._program.callee_name(node)
        match node:
            case ast.Set(elts=items) | ast.List(elts=items) | ast.Tuple(elts=items):
                return all(
                    self.holds(x.value, kind) if isinstance(x, ast.Starred) else self.is_a(x, kind) for x in items
                )
            case ast.Dict(keys=keys, values=values):
                pairs = zip(keys, values, strict=True)
                return all(self.is_a(key, kind) if key else self.holds(value, kind) for key, value in pairs)
            case ast.SetComp(elt=item) | ast.ListComp(elt=item) | ast.GeneratorExp(elt=item) | ast.DictComp(key=item):
                return self.is_a(item, kind)
            case ast.BinOp(left=left, op=ast.Sub() | ast.BitAnd()):
                return self._is_set_like(left) and self.holds(left, kind)
            case ast.BinOp(left=left, op=ast.BitOr() | ast.BitXor() | ast.Add(), right=right):
                return self.holds(left, kind) and self.holds(right, kind)
            case ast.Call(args=args) if name in _SAME_ITEMS:
                return all(self.holds(items, kind) for items in args[:1])
            case ast.Call(args=[function, _]) if name == "map":
                text_functions = ("str", *(f"str.{method}" for method in _TEXT_METHODS.split()))
                return kind == "str" and self._program.outside_name(function) in text_functions
            case ast.Call(args=[_, items]) if name == "filter":
                return self.holds(items, kind)
            case ast.Call() if name:  # a listing is all bytes if its folder is, and sorts just as well
                return kind == "str" and name in (*LISTED_AT_ONCE, "glob.iglob")
            case ast.Call(func=ast.Attribute(value=owner, attr=method), args=args) if method in SET_ALGEBRA:
                added = args if method in ("union", "symmetric_difference") else []
                return self.is_a(owner, "set") and all(self.holds(items, kind) for items in (owner, *added))
            case ast.Call(func=ast.Attribute(attr="keys")):
                return self._holds_keys(node, "keys", kind)
            case ast.Call(func=ast.Attribute(value=owner, attr=method)) if method in _SPLITS:
                return kind == "str" and self.is_a(owner, "str")
            case ast.Call(func=ast.Attribute(value=owner, attr=method)) if method in PATH_LISTINGS:
                return kind == "path" and self.is_a(owner, "path")
            case ast.Name() | ast.Attribute():
                found = flow.bindings(self._program, node)
                return bool(found) and all(self._binds_items(binding, kind) for binding in found or ())
        sources = flow.sources(self._program, node)
        return sources is not None and all(self._keeps_holding(source, kind) for source in sources)

    def _binds_items(self, binding: ast.AST, kind: Kind) -> bool:
        match self._program.parent[binding]:
            case ast.Assign(value=value) | ast.AnnAssign(value=ast.expr() as value) | ast.NamedExpr(value=value):
                return self._keeps_holding(value, kind)
            case ast.AugAssign(op=operator, value=value):
                return isinstance(operator, ast.Sub | ast.BitAnd) or self.holds(value, kind)
        return False

    def _keeps_holding(self, node: ast.expr, kind: Kind) -> bool:
        """It holds only this kind, and nothing that it reaches can add another."""
        name = self._program.callee_name(node)
        is_frozen = isinstance(node, ast.Tuple) or name in ("tuple", "frozenset")
        uses = () if is_frozen else flow.uses(self._program, node)
        return self.holds(node, kind) and all(self._adds_only(use, kind) for use in uses)

    def _adds_only(self, use: ast.expr, kind: Kind) -> bool:
        program = self._program
        match parent := program.parent[use]:
            case ast.Attribute(attr=method) if isinstance(call := program.parent[parent], ast.Call):
                if call.func is not parent or method in _ADD_NOTHING:
                    return call.func is parent
                if method in ("add", "append"):
                    return all(self.is_a(item, kind) for item in call.args)
                return method in ("update", "extend") and all(self.holds(items, kind) for items in call.args)
            case ast.Call(func=ast.Attribute(value=owner, attr=method)) if not program.outside_name(parent.func):
                takes: Kind = "str" if method == "join" else "list" if method == "extend" else "set"
                return method in ("join", "extend", "update", *SET_ALGEBRA, *SET_TESTS) and self.is_a(owner, takes)
            case ast.Call(func=function):
                return program.outside_name(function) in _ONLY_READ
            case ast.Subscript(ctx=ast.Store(), slice=key):
                return self.is_a(use, "dict") and self.is_a(key, kind)
            case ast.AugAssign(target=target, op=operator, value=value) if target is use:
                return isinstance(operator, ast.Sub | ast.BitAnd) or self.holds(value, kind)
        return isinstance(
            parent,
            (
                *(ast.For, ast.comprehension, ast.Starred, ast.Subscript, ast.FormattedValue, ast.AugAssign, ast.Expr),
                *(ast.BinOp, ast.UnaryOp, ast.Compare, ast.If, ast.IfExp, ast.While, ast.Assert),
            ),
        )
