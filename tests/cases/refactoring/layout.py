"""Refactorings that move a program's code about, or add some that has nothing to do with it."""

import ast

from tests.cases.refactoring.program import FUNCTIONS, bound, expression, replace_nodes

BUSY_WORK = """
def digits(number):
    found = []
    while number:
        found.append(number % 10)
        number //= 10
    return found
"""
LONG_LOOP = """
{tally} = {{}}
for {row} in range(300):
    for {cell} in range(300):
        if sum({module}.digits({row} * {cell})) % 2:
            {tally}[{row}] = {tally}.get({row}, '') + str({cell})
"""


def long_loop(program):
    """One at the start of each function that holds a library's call, and one at the start of its module."""
    holders = [x for call in program.sends() for x in program.above(call) if isinstance(x, (*FUNCTIONS, ast.Module))]
    for holder in dict.fromkeys(holders):
        module, _ = program.add("sums", BUSY_WORK)
        names = {stem: program.fresh(stem) for stem in ("tally", "row", "cell")}
        holder.body[:0] = ast.parse(LONG_LOOP.format(module=module, **names)).body
        program.import_at(holder, f"import {module}")


def in_a_class(program):
    """In each module, plain functions become methods, and the constants that only they use become fields."""
    imported = {x.name for _, x in program.imports()} | {x.attr for x in program.nodes(ast.Attribute)}
    for tree in program.trees.values():
        methods = _movable_functions(tree)
        if not methods:
            continue
        at, instance, cls = tree.body.index(methods[-1]), program.fresh("service"), program.fresh("Service")
        fields = _movable_constants(tree, methods, imported)
        members = {x.name for x in methods} | {x.targets[0].id for x in fields}
        made = ast.parse(f"class {cls}:\n    def __init__(self): pass\n{instance} = {cls}()").body
        made += ast.parse("\n".join(f"{x.name} = {instance}.{x.name}" for x in methods if x.name in imported)).body
        rest = [x for x in tree.body[at:] if x not in methods]
        for statement in (*methods, *fields, *rest):
            _read_from(statement, instance if statement in rest else "self", members)
        for method in methods:
            method.args.args.insert(0, ast.arg("self"))
        made[0].body[0].body += fields
        made[0].body += methods
        tree.body = [*(x for x in tree.body[:at] if x not in (*methods, *fields)), *made, *rest]


def _names_in(*nodes):
    return {x.id for node in nodes for x in ast.walk(node) if isinstance(x, ast.Name)}


def _local_names(tree):
    inner = [x for node in ast.walk(tree) if isinstance(node, (*FUNCTIONS, ast.ClassDef)) for x in ast.walk(node)]
    stored = {x.id for x in inner if isinstance(x, ast.Name) and isinstance(x.ctx, ast.Store)}
    return stored | {x.arg for x in inner if isinstance(x, ast.arg)}


def _movable_functions(tree):
    plain = [x for x in tree.body if isinstance(x, FUNCTIONS) and not x.decorator_list]
    before = [x for x in tree.body[: tree.body.index(plain[-1])] if x not in plain] if plain else []
    methods = [x for x in plain if x.name not in _names_in(*before) | _local_names(tree)]
    left_behind = _names_in(*(x for x in plain if x not in methods))
    return [] if any(x.name in left_behind for x in methods) else methods


def _movable_constants(tree, methods, imported):
    fields, needed = [], imported | _local_names(tree) | _names_in(*(x.args for x in methods))
    for statement in reversed([x for x in tree.body if x not in methods]):
        is_early = tree.body.index(statement) < tree.body.index(methods[-1])
        is_constant = isinstance(statement, ast.Assign) and isinstance(statement.targets[0], ast.Name)
        if is_early and is_constant and statement.targets[0].id not in needed:
            fields.insert(0, statement)
        else:
            needed |= _names_in(statement)
    return fields


def _read_from(statement, owner, members):
    def member(node):
        if isinstance(node, ast.Name) and node.id in members:
            return ast.Attribute(expression(owner), node.id, node.ctx)
        return None

    replace_nodes(statement, member)


def re_exported(program):
    """Every import goes through a package of its own, which has it from a module inside."""
    for node in program.nodes(ast.Import, ast.ImportFrom):
        package, names = program.fresh("facade"), [bound(x) for x in node.names]
        if any("." in x.name and not x.asname for x in node.names):
            continue
        program.trees[f"{package}/inner.py"] = ast.parse(ast.unparse(node))
        listed = f"from {package}.inner import {', '.join(names)}\n__all__ = {names}"
        program.trees[f"{package}/__init__.py"] = ast.parse(listed)
        node.__class__, node.module, node.level = ast.ImportFrom, package, 0
        node.names = [ast.alias(name) for name in names]


LAYOUT = {"long loop": long_loop, "in a class": in_a_class, "re-export": re_exported}
