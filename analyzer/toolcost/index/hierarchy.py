"""Which classes may stand in for another: its subclasses, and the classes that fit a Protocol."""

from toolcost.index.names import Names
from toolcost.index.outline import Code, Outline, Type
from toolcost.index.syntax import is_stub
from toolcost.source import ir

BUILT_IN_METHODS = frozenset(dir(str) + dir(list) + dir(dict) + dir(set))


def outlines_matching(names: Names, word: str, pattern: str) -> list[Outline]:
    paths = names.project.files_matching(word, pattern)
    names.project.prefetch(paths)
    return [outline for path in paths if (outline := names.outline(path))]


def subclasses(names: Names, cls: Type) -> list[Type]:
    found = [cls]
    for base in found:
        word = base.node.name
        for outline in outlines_matching(names, word, rf"class \w+(?:\[.*\])?\([^)]*\b{word}\b|{word} as "):
            found += (x for x in outline.types.values() if x.node.bases and x not in found and base in names.lineage(x))
    return found[1:]


def may_be(names: Names, declared: Type, actual: Type) -> bool:
    """Whether an object of the one declared type may be of the other class."""
    if declared in names.lineage(actual):
        return True
    is_protocol = any(names.outside_name(base, declared.parent) == "Protocol" for base in declared.node.bases)
    wanted = [name for name, method in declared.methods.items() if not method.decorators]
    return is_protocol and all(names.method(actual, name) for name in wanted)


def methods_named(names: Names, name: str) -> list[Code]:
    """Every method of this name that has a body."""
    classes = (cls for outline in outlines_matching(names, name, rf"def {name}\(") for cls in outline.types.values())
    methods = (cls.methods[name] for cls in classes if name in cls.methods)
    return [method for method in methods if isinstance(method.node, ir.Function) and not is_stub(method.node)]


def overrides(names: Names, cls: Type, name: str) -> list[Code]:
    return [x for x in methods_named(names, name) if x.owner and x.owner is not cls and may_be(names, cls, x.owner)]
