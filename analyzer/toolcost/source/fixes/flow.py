"""Where a value comes from and where it goes, through variables, imports, attributes and returns."""

import ast
import re
from collections.abc import Iterator

from toolcost.source.fixes.program import FUNCTIONS, Program, Unproved, Variable

_PLAIN_BASES = {"object", "abc.ABC"}
_BY_NAME = re.compile(r"attr|object|patch")  # getattr, setattr, attrgetter, patch.object


def bindings(program: Program, node: ast.expr) -> list[ast.AST] | None:
    """Everything that gives a value to this name or attribute, in any file. None if that cannot be listed."""
    variable = program.variable(node) if isinstance(node, ast.Name) else program.imported(node)
    if variable and not isinstance(variable.scope, ast.ClassDef):
        return _bindings_of(program, variable, set())
    if not isinstance(node, ast.Attribute) or not (cls := _class_of(program, node.value)):
        return None
    found = [mention for mention in _attributes(program, node.attr) if not _is_load(mention)]
    holders = [variable.scope for variable in _class_variables(program, node.attr)]
    is_own = any(cls in program.ancestors(binding) for binding in found)
    return found if is_own and all(_is_plain(program, holder) for holder in (cls, *holders)) else None


def sources(program: Program, node: ast.expr) -> list[ast.expr] | None:
    """The expressions whose very object a conditional, or a call of the project's own function, gives."""
    match node:
        case ast.IfExp(body=body, orelse=orelse):
            return [body, orelse]
        case ast.BoolOp(values=values):
            return values
        case ast.NamedExpr(value=value):
            return [value]
        case ast.Call(func=ast.Name() | ast.Attribute() as function):
            defined = bindings(program, function) or []
            if defined and all(map(_returns_plainly, defined)):
                returns = [found for one in defined for found in ast.walk(one) if isinstance(found, ast.Return)]
                values = [x.value for x in returns if x.value and _function_around(program, x) in defined]
                return values or None
    return None


def uses(program: Program, node: ast.expr, seen: set[ast.AST] | None = None) -> Iterator[ast.expr]:
    """Each expression at which this object is used, once assignments and returns have been followed."""
    seen = set() if seen is None else seen
    if node in seen:
        return
    seen.add(node)
    onward: list[ast.expr] | None = None
    match parent := program.parent[node]:
        case ast.Assign(targets=targets) if all(isinstance(x, ast.Name | ast.Attribute) for x in targets):
            onward = [read for target in targets for read in reads(program, target)]
        case ast.AnnAssign(target=ast.Name() | ast.Attribute() as target):
            onward = reads(program, target)
        case ast.NamedExpr(target=target):
            onward = [parent, *reads(program, target)]
        case ast.IfExp(test=test) if test is not node:
            onward = [parent]
        case ast.BoolOp():
            onward = [parent]
        case ast.Return() if _returns_plainly(function := _function_around(program, parent)):
            mentions = [(read, program.parent[read]) for read in reads(program, function)]
            onward = [call for read, call in mentions if isinstance(call, ast.Call) and call.func is read]
            onward = onward if len(onward) == len(mentions) else None
    if onward is None:
        yield node
    for following in onward or ():
        yield from uses(program, following, seen)


def reads(program: Program, target: ast.AST) -> list[ast.expr]:
    """Every expression that may read what is bound here. The target of `|=` and the like is one."""
    if isinstance(target, ast.Attribute):
        variable = program.imported(target)
        mentions = _mentions(program, variable, set()) if variable else _attributes(program, target.attr)
    elif isinstance((variable := program.variable(target)).scope, ast.ClassDef):
        mentions = _attributes(program, variable.name)
    else:
        mentions = _mentions(program, variable, set())
    return [
        mention
        for mention in mentions
        if isinstance(mention, ast.expr) and (_is_load(mention) or isinstance(program.parent[mention], ast.AugAssign))
    ]


def _bindings_of(program: Program, variable: Variable, seen: set[Variable]) -> list[ast.AST] | None:
    if variable.scope is None or variable in seen:
        return None
    found: list[ast.AST] = []
    for binding in variable.bindings:
        if origin := program.imported(binding):
            if (further := _bindings_of(program, origin, seen | {variable})) is None:
                return None
            found += further
        else:
            found.append(binding)
    if isinstance(variable.scope, ast.Module) and not all(isinstance(x, ast.alias) for x in variable.bindings):
        if program.file_of(variable.scope).has_star_import:
            return None
        outside = _mentions(program, variable, set())
        found += [x for x in outside if isinstance(x, ast.Attribute) and not _is_load(x)]
    return found


def _mentions(program: Program, variable: Variable, seen: set[Variable]) -> list[ast.AST]:
    """Its reads and bindings, and for a module's variable whatever in other files is not certainly another one."""
    if variable in seen:
        return []
    seen.add(variable)
    if program.reads_names_by_text(variable):
        raise Unproved
    found: list[ast.AST] = [*variable.reads, *variable.bindings]
    if not isinstance(variable.scope, ast.Module):
        return found
    for file in program.mentioning(_word(variable.name)):
        if file.has_star_import and (unbound := file.variables.get((None, variable.name))):
            found += unbound.reads
        for node in file.nodes:
            _refuse_access_by_name(program, node, variable.name)
            if isinstance(node, ast.alias) and node.name == variable.name and _may_be(program, node, variable):
                found += _mentions(program, program.variable(node), seen)
            elif isinstance(node, ast.Attribute) and node.attr == variable.name and _may_be(program, node, variable):
                found.append(node)
    return found


def _may_be(program: Program, node: ast.alias | ast.Attribute, variable: Variable) -> bool:
    if isinstance(node, ast.Attribute) and _class_of(program, node.value):
        return False
    other = program.imported(node)
    return other is None or other is variable or any(isinstance(binding, ast.alias) for binding in other.bindings)


def _attributes(program: Program, name: str) -> list[ast.AST]:
    """Every attribute of this name, as it is not known which objects they belong to."""
    found = [x for variable in _class_variables(program, name) for x in (*variable.reads, *variable.bindings)]
    for file in program.mentioning(_word(name)):
        for node in file.nodes:
            _refuse_access_by_name(program, node, name)
            if isinstance(node, ast.Attribute) and node.attr == "__dict__":
                raise Unproved
            if isinstance(node, ast.Name) and node.id == "vars" and program.variable(node).scope is None:
                raise Unproved
            if isinstance(node, ast.Attribute) and node.attr == name:
                found.append(node)
    return found


def _class_variables(program: Program, name: str) -> list[Variable]:
    variables = (variable for file in program.mentioning(_word(name)) for variable in file.variables.values())
    return [variable for variable in variables if variable.name == name and isinstance(variable.scope, ast.ClassDef)]


def _refuse_access_by_name(program: Program, node: ast.AST, name: str) -> None:
    is_named = isinstance(node, ast.Constant) and isinstance(node.value, str) and node.value.split(".")[-1] == name
    if is_named and isinstance(call := program.parent[node], ast.Call) and _BY_NAME.search(ast.unparse(call.func)):
        raise Unproved


def _class_of(program: Program, node: ast.expr) -> ast.ClassDef | None:
    """The class that this names, or in one of whose plain methods it is the first parameter."""
    match program.variable(node).bindings if isinstance(node, ast.Name) else []:
        case [ast.ClassDef() as cls]:
            return cls
        case [ast.arg() as parameter]:
            method = program.parent[program.parent[parameter]]
            if isinstance(method, ast.FunctionDef | ast.AsyncFunctionDef):
                is_static = any(program.outside_name(mark) == "staticmethod" for mark in method.decorator_list)
                is_first = [*method.args.posonlyargs, *method.args.args][:1] == [parameter]
                if is_first and not is_static and isinstance(holder := program.parent[method], ast.ClassDef):
                    return holder
    return None


def _is_plain(program: Program, cls: ast.AST | None, depth: int = 0) -> bool:
    """Whether only the project's code touches its attributes. A dataclass or a library's base class may as well."""
    if not isinstance(cls, ast.ClassDef) or cls.decorator_list or cls.keywords or depth > 20:
        return False
    own = [base for base in cls.bases if program.outside_name(base) not in _PLAIN_BASES]
    found = [bindings(program, base) if isinstance(base, ast.Name) else None for base in own]
    return all(defined and all(_is_plain(program, one, depth + 1) for one in defined) for defined in found)


def _returns_plainly(function: ast.AST) -> bool:
    if not isinstance(function, ast.FunctionDef) or function.decorator_list or function.name.startswith("__"):
        return False
    return not any(isinstance(node, ast.Yield | ast.YieldFrom) for node in ast.walk(function))


def _function_around(program: Program, node: ast.AST) -> ast.AST:
    return next(outer for outer in program.ancestors(node) if isinstance(outer, (*FUNCTIONS, ast.Module)))


def _is_load(node: ast.AST) -> bool:
    return isinstance(getattr(node, "ctx", None), ast.Load)


def _word(name: str) -> str:
    return rf"{re.escape(name)}\b" if name.isascii() else r"[^\x00-\x7f]"  # other encodings spell it otherwise
