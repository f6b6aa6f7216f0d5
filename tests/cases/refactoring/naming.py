"""Refactorings that change only what things are called."""

import ast
import builtins
import re
from collections import defaultdict
from pathlib import Path

from tests.cases.refactoring.program import FUNCTIONS, bound, sdk_of

# The programs read these from libraries' objects, and nothing short of types tells those reads from others.
LIBRARY_MEMBERS = {
    *(name for kind in (str, list, dict, set, Path) for name in dir(kind)),
    *("messages", "chat", "responses", "models", "create", "converse", "content", "text", "type", "id", "input"),
    *("output", "message", "tools", "tool_calls", "function", "arguments", "run", "invoke", "execute", "render"),
}


def import_aliases(program):
    for path, tree in program.trees.items():
        module = path.removesuffix(".py").removesuffix("/__init__").replace("/", ".")
        exported = {x.name for node, x in program.imports() if getattr(node, "module", None) == module}
        kept, aliases = exported | _bound_in(tree), defaultdict(lambda: program.fresh("alias"))
        for alias in (x for x in ast.walk(tree) if isinstance(x, ast.alias)):
            if bound(alias) not in kept and (alias.asname or "." not in alias.name):
                alias.asname = aliases[bound(alias)]
        for node in ast.walk(tree):
            if isinstance(node, ast.Name):
                node.id = aliases.get(node.id, node.id)


def _bound_in(*trees):
    nodes = [x for tree in trees for x in ast.walk(tree)]
    return (
        {x.id for x in nodes if isinstance(x, ast.Name) and isinstance(x.ctx, ast.Store)}
        | {x.arg for x in nodes if isinstance(x, ast.arg)}
        | {x.name for x in nodes if isinstance(x, (*FUNCTIONS, ast.ClassDef))}
    )


def meaningless_names(program):
    """Variables, parameters, functions, classes, members and files. What a model or a library reads by name stays."""
    new = defaultdict(lambda: program.fresh("x"))
    modules = {part for path in program.trees for part in path.removesuffix(".py").split("/")} - {"__init__"}
    own_imports = [(node, x) for node, x in program.imports() if program.is_own(getattr(node, "module", x.name))]
    kept = _read_by_name(program) | program.library_names() | set(dir(builtins))
    classes = program.nodes(ast.ClassDef)
    declared = {x: _declared_name(x) for cls in classes for x in cls.body if _declared_name(x)}
    stored = {x.attr for x in program.nodes(ast.Attribute) if isinstance(x.ctx, ast.Store)}
    members = {x for x in {*declared.values(), *stored} - kept - LIBRARY_MEMBERS if not x.startswith("__")}
    variables = (_bound_in(*program.trees.values()) | modules | {bound(x) for _, x in own_imports}) - kept
    imported_modules = {bound(x) for _, x in own_imports if x.name.split(".")[-1] in modules}

    def renamed(name, among=variables):
        return ".".join(new[part] if part in among else part for part in name.split("."))

    _rename_keywords(program, renamed, lambda name: renamed(name, members))
    for node in program.nodes(ast.Attribute):
        node.attr = renamed(node.attr, variables if ast.unparse(node.value) in imported_modules else members)
    fields = {x for statement in declared for x in getattr(statement, "targets", [getattr(statement, "target", None)])}
    for node in program.nodes(ast.Name):
        node.id = renamed(node.id, members if node in fields else variables)
    for node in program.nodes(*FUNCTIONS, ast.ClassDef):
        node.name = renamed(node.name, members if node in declared else variables)
    for node in program.nodes(ast.arg):
        node.arg = renamed(node.arg)
    for node in program.nodes(ast.Global, ast.Nonlocal):
        node.names = list(map(renamed, node.names))
    for node in {node for node, _ in own_imports if isinstance(node, ast.ImportFrom)}:
        node.module = renamed(node.module)
    for _, alias in own_imports:
        alias.name, alias.asname = renamed(alias.name), alias.asname and renamed(alias.asname)
    paths = {path: renamed(path.removesuffix(".py").replace("/", "."), variables & modules) for path in program.trees}
    program.trees = {f"{paths[path].replace('.', '/')}.py": tree for path, tree in program.trees.items()}


def _declared_name(statement):
    match statement:
        case ast.FunctionDef(name) | ast.AsyncFunctionDef(name) | ast.AnnAssign(ast.Name(name)):
            return name
        case ast.Assign([ast.Name(name)]):
            return name
    return None


def _read_by_name(program):
    """Tools' names and parameters, libraries' models' fields, data files' folders and keys, and what `**` names."""
    libraries, kept = program.library_names(), set()
    listed = {x.id for node in program.nodes(ast.List) for x in node.elts if isinstance(x, ast.Name)}
    spread = {_callee(x) for x in program.nodes(ast.Call) if any(keyword.arg is None for keyword in x.keywords)}
    keys = {x.value for node in program.nodes(ast.Dict) for x in node.keys if isinstance(x, ast.Constant)}
    keys |= {x.slice.value for x in program.nodes(ast.Subscript) if isinstance(x.slice, ast.Constant)}
    for function in program.nodes(*FUNCTIONS):
        parameters = {x.arg for x in ast.walk(function.args) if isinstance(x, ast.arg)}
        if function.name in listed or any("tool" in ast.unparse(x) for x in function.decorator_list):
            kept |= {function.name, *parameters}
        elif function.name in spread:
            kept |= parameters & keys
    for cls in program.nodes(ast.ClassDef):
        if {ast.unparse(x) for x in cls.bases} & libraries - {"ABC", "Protocol"}:
            kept |= {_declared_name(x) for x in cls.body}
    for path in program.folder.rglob("*.*"):
        if path.suffix not in (".py", ".pyc"):
            text = path.read_text(encoding="utf-8")
            kept |= {*re.findall(r"{[{%][^}]*\.(\w+)", text), *re.findall(r"^(\w+) =", text, re.MULTILINE)}
            kept |= set(path.relative_to(program.folder).parent.parts)
    return kept


def _callee(call):
    return getattr(call.func, "id", None) or getattr(call.func, "attr", None)


def _rename_keywords(program, parameter, field):
    takers = defaultdict(dict)  # by the callee's name: the new name for each keyword
    for function in program.nodes(*FUNCTIONS):
        takers[function.name] |= {x.arg: parameter(x.arg) for x in (*function.args.args, *function.args.kwonlyargs)}
    for cls in program.nodes(ast.ClassDef):
        for statement in cls.body:
            if isinstance(statement, ast.AnnAssign):
                for callee in (cls.name, "replace"):
                    takers[callee][statement.target.id] = field(statement.target.id)
            elif _declared_name(statement) == "__init__":
                takers[cls.name] |= takers["__init__"]
        for base in cls.bases:
            takers[cls.name] = takers[ast.unparse(base)] | takers[cls.name]
    for call in program.nodes(ast.Call):
        if not sdk_of(call):
            for keyword in call.keywords:
                keyword.arg = takers[_callee(call)].get(keyword.arg, keyword.arg)


NAMING = {"meaningless names": meaningless_names, "import aliases": import_aliases}
