"""A program as syntax trees whose nodes remember the line that they first stood on."""

import ast
import shutil
import textwrap
from itertools import count
from pathlib import PurePosixPath

FUNCTIONS = ast.FunctionDef, ast.AsyncFunctionDef
# By the end of the call: the import, and the plain and the asynchronous client.
SDKS = {
    ".messages.create": ("import anthropic", "anthropic.Anthropic()", "anthropic.AsyncAnthropic()"),
    ".chat.completions.create": ("import openai", "openai.OpenAI()", "openai.AsyncOpenAI()"),
    ".responses.create": ("import openai", "openai.OpenAI()", "openai.AsyncOpenAI()"),
    ".converse": ("import boto3", "boto3.client('bedrock-runtime')", None),
    ".models.generate_content": ("from google import genai", "genai.Client()", "genai.Client().aio"),
}
FRAMEWORKS = {"Agent", "create_agent"}


class Program:
    def __init__(self, folder):
        self.folder, self.trees, self._numbers = folder, {}, count(1)
        for path in sorted(folder.rglob("*.py")):
            name = path.relative_to(folder).as_posix()
            self.trees[name] = ast.parse(path.read_text(encoding="utf-8"))
            for node in ast.walk(self.trees[name]):
                if hasattr(node, "lineno"):
                    node.origin = name, node.lineno

    def fresh(self, stem):
        return f"{stem}_{next(self._numbers)}"

    def add(self, stem, source):
        """Adds a module, and returns its name and tree."""
        name = self.fresh(stem)
        self.trees[f"{name}.py"] = tree = ast.parse(textwrap.dedent(source))
        return name, tree

    def nodes(self, *kinds):
        return [node for tree in self.trees.values() for node in ast.walk(tree) if isinstance(node, kinds)]

    def above(self, node):
        """What holds the node, from its parent out to its module."""
        parents = {child: x for x in self.nodes(ast.AST) for child in ast.iter_child_nodes(x)}
        found = []
        while node := parents.get(node):
            found.append(node)
        return found

    def function_of(self, node):
        return next((x for x in self.above(node) if isinstance(x, FUNCTIONS)), None)

    def is_own(self, module):
        return any(PurePosixPath(path).parts[0].removesuffix(".py") == module.split(".")[0] for path in self.trees)

    def imports(self):
        """Each import, with one of the names that it binds."""
        return [(node, alias) for node in self.nodes(ast.Import, ast.ImportFrom) for alias in node.names]

    def library_names(self):
        return {bound(x) for node, x in self.imports() if not self.is_own(getattr(node, "module", x.name))}

    def sends(self):
        """The calls to an SDK, and those that make a framework's agent."""
        made = FRAMEWORKS & self.library_names()
        return [x for x in self.nodes(ast.Call) if sdk_of(x) or getattr(x.func, "id", None) in made]

    def import_at(self, node, source):
        """Adds an import to the module that holds the node."""
        [node, *self.above(node)][-1].body[:0] = ast.parse(source).body

    def insert_before(self, node, statements):
        chain = [node, *self.above(node)]
        at = next(number for number, x in enumerate(chain) if isinstance(x, ast.stmt))
        block = next(x for _, x in ast.iter_fields(chain[at + 1]) if isinstance(x, list) and chain[at] in x)
        block[block.index(chain[at]) : block.index(chain[at])] = statements

    def write(self, root):
        shutil.copytree(self.folder, root, ignore=shutil.ignore_patterns("*.py", "__pycache__"), dirs_exist_ok=True)
        for name, tree in self.trees.items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_text(text_of(tree), encoding="utf-8")

    def origin_of(self, location):
        """The file and line where the code at this place of the written program first stood."""
        tree, start = self.trees[location.path], (location.line, location.column - 1)
        node, written, origin = tree, ast.parse(text_of(tree)), (location.path, 0)
        while not isinstance(node, ast.JoinedStr):  # Python 3.11 misplaces what is inside one
            inside = ((x, y) for x, y in zip(_parts(node), _parts(written), strict=True) if _holds(y, start))
            if not (found := next(inside, None)):
                break
            node, written = found
            origin = getattr(node, "origin", origin)
        return origin


def _parts(node):
    """The children that have a place."""
    for child in ast.iter_child_nodes(node):
        yield from [child] if "lineno" in child._attributes else _parts(child)


def _holds(node, start):
    first = min((x.lineno, x.col_offset) for x in (node, *getattr(node, "decorator_list", ())))
    return first <= start < (node.end_lineno, node.end_col_offset)


def text_of(tree):
    return ast.unparse(ast.fix_missing_locations(tree)) + "\n"


def expression(source):
    return ast.parse(source, mode="eval").body


def bound(alias):
    return alias.asname or alias.name.split(".")[0]


def sdk_of(call):
    return next((end for end in SDKS if ast.unparse(call.func).endswith(end)), None)


def replace_nodes(tree, replacement):
    """Puts `replacement(node)` in each node's place, where that is not None."""

    class Replacer(ast.NodeTransformer):
        def visit(self, node):
            return replacement(node) or self.generic_visit(node)

    Replacer().visit(tree)
