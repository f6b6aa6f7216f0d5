import ast
import textwrap

import msgspec
import pytest
from hypothesis import given, settings, strategies as st

from toolcost.source import ir
from toolcost.source.limits import MAX_NESTING
from toolcost.source.lowering import lower
from toolcost.source.project import Project


def module(source):
    parsed = lower("m.py", textwrap.dedent(source).encode())
    assert parsed.module, parsed.problem
    return parsed.module


def shape(node):
    """The tree without spans or indexes."""
    if isinstance(node, list | tuple):
        return [shape(item) for item in node]
    if isinstance(node, ir.Name):
        return f"${node.id}"
    if isinstance(node, ir.Constant):
        return node.value
    if not isinstance(node, msgspec.Struct):
        return node
    fields = [x for x in node.__struct_fields__ if x not in ("start", "end", "calls", "words", "awaited")]
    return (type(node).__name__, *(shape(getattr(node, field)) for field in fields))


def value_of(source):
    return module(f"x = {source}").body[0].value


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("a + b * c - d", ("Binary", "$a", [["+", ("Binary", "$b", [["*", "$c"]])], ["-", "$d"]])),
        ("a or b and c or d", ("Boolean", "or", ["$a", ("Boolean", "and", ["$b", "$c"]), "$d"])),
        ("a not in b is not c", ("Compare", "$a", [["not in", "$b"], ["is not", "$c"]])),
        ("f(a, *b, k=1, **c)", ("Call", "$f", ["$a", ("Star", "$b")], [["k", 1], [None, "$c"]])),
        ("await (a)", "$a"),
        ("a[1:, b]", ("Subscript", "$a", ("Display", "tuple", [("Slice", 1, None, None), "$b"]))),
        ("a[*b]", ("Subscript", "$a", ("Display", "tuple", [("Star", "$b")]))),
        ("a[b,]", ("Subscript", "$a", ("Display", "tuple", ["$b"]))),
        ("{'a': None, **b}", ("DictDisplay", [["a", None], [None, "$b"]])),
        ("a if b else c", ("Conditional", "$b", "$a", "$c")),
        (
            "{k: v for k in a if b}",
            ("Comprehension", "dict", ("Display", "tuple", ["$k", "$v"]), [("Clause", "$k", "$a", ["$b"])]),
        ),
        ("(n := -1)", ("Walrus", "n", ("Unary", "-", 1))),
        ("'a' 'b' \"c\"", "abc"),
        ("'a' f'{{{b!r}\\n'", ("FString", ["a", "{", ("Formatted", "$b", "r", None), "\n"])),
        ("f'{a:>{w}}'", ("FString", [("Formatted", "$a", None, ("FString", [">", ("Formatted", "$w", None, None)]))])),
        ("f'{a = }'", ("FString", ["a = ", ("Formatted", "$a", "r", None)])),
        ("rf'\\n{a}'", ("FString", ["\\n", ("Formatted", "$a", None, None)])),
        ("f'\\N{EM DASH}'", ("FString", ["\N{EM DASH}"])),
        ("'\\ud800'", "\N{REPLACEMENT CHARACTER}"),
        ("b'a'", ("Opaque", "bytes")),
        ("9" * 5000, ("Opaque", "a number")),
        ("0x1_0", 16),
        ("t'{a}'", ("Opaque", "a template string")),
        ("\N{LATIN SMALL LIGATURE FI}le", "$file"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_expressions(source, expected):
    assert shape(value_of(source)) == expected


PIECES = ["a", "é", "😀", "#", "\n", "{", *(f"\\{rest}" for rest in ["\\", "n", "\n", "'", "x41", "101", "u20ac", "€"])]


@pytest.mark.filterwarnings("ignore:.*invalid escape sequence")
@settings(derandomize=True, max_examples=200, deadline=None, database=None)
@given(st.sampled_from(["", "r", "U"]), st.lists(st.sampled_from(PIECES), max_size=8))
def test_strings_have_the_value_that_python_gives_them(prefix, pieces):
    source = f'{prefix}"""{"".join(pieces)}"""'
    assert value_of(source).value == ast.literal_eval(source)


def test_imports():
    assert shape(module("import a.b, c as d\nfrom ..e import (f as g)\nfrom . import *").body) == [
        ("Import", "a.b", 0, None, None),
        ("Import", "c", 0, None, "d"),
        ("Import", "e", 2, "f", "g"),
        ("Import", "", 1, "*", None),
    ]


def test_a_function_has_its_signature_docstring_and_own_index():
    found = module("""
        @app.tool
        async def f(a, /, b: "list[Item]" = default(), *c, d: Optional["Item"], **e) -> Literal["x"]:
            '''Doc.'''
            yield from client.create(role="system", key=lambda: inner())
            def g(): hidden()
    """)
    function = found.body[0]
    assert shape(function.parameters) == [
        ("Parameter", "a", "positional", None, None),
        ("Parameter", "b", "positional", ("Subscript", "$list", "$Item"), ("Call", "$default", [], [])),
        ("Parameter", "c", "*", None, None),
        ("Parameter", "d", "keyword", ("Subscript", "$Optional", "$Item"), None),
        ("Parameter", "e", "**", None, None),
    ]
    assert shape(function.returns) == ("Subscript", "$Literal", "x")
    assert (function.doc, function.generator, len(function.body)) == ("Doc.", True, 2)
    assert function.calls == {"create", "inner"}
    assert function.words == {"client", "create", "role", "system", "key", "inner"}
    assert found.calls == {"tool", "default"}


def test_an_annotation_that_is_prose_stays_text():
    assert shape(module("a: 'the city to look up' = 1").body) == [("Assign", ["$a"], 1, "the city to look up")]


def test_match_is_a_chain_of_ifs():
    found = module("""
        match event:
            case "a" | None: one
            case Reply(kind="text", text=text): two
            case [first, *_, last] if last: three
            case other: four
    """)
    (first,) = found.body
    (second,) = first.otherwise
    *captures, third = second.otherwise
    assert shape(first.test) == (
        "Boolean",
        "or",
        [("Compare", "$event", [["==", "a"]]), ("Compare", "$event", [["is", None]])],
    )
    assert shape(second.test.values) == [
        ("Call", "$isinstance", ["$event", "$Reply"], []),
        ("Compare", ("Attribute", "$event", "kind"), [["==", "text"]]),
    ]
    assert shape(second.body[0]) == ("Assign", ["$text"], ("Attribute", "$event", "text"), None)
    assert [shape(capture.value) for capture in captures] == [("Subscript", "$event", 0), ("Subscript", "$event", -1)]
    assert shape(third.test.values) == [("Opaque", "a pattern"), "$last"]
    assert shape(third.otherwise) == [("Assign", ["$other"], "$event", None), ("Evaluate", "$four")]


def test_a_match_subject_is_evaluated_once():
    assign, branch = module("match f():\n case 1: a\n case 2: b").body
    assert shape(assign.value) == ("Call", "$f", [], [])
    assert branch.test.first.id == branch.otherwise[0].test.first.id == assign.targets[0].id


def test_long_chains_are_flat():
    assert len(value_of(" + ".join("a" * 1000)).rest) == 999
    assert len(value_of(" or ".join("a" * 1000)).values) == 1000
    assert value_of("(" + "'a' " * 1000 + ")").value == "a" * 1000


def test_an_elif_chain_past_the_limit_skips_the_file():
    assert module("if a: b\n" + "elif a: b\n" * (MAX_NESTING - 10)).body
    assert "nested more than" in lower("m.py", b"if a: b\n" + b"elif a: b\n" * MAX_NESTING).problem


SAVED = 'é = """a\nb"""  # toolcost: ignore[x]\nprint(é)\n'


@pytest.mark.parametrize(
    "content",
    [
        SAVED.encode("utf-8-sig"),
        SAVED.replace("\n", "\r\n").encode(),
        SAVED.replace("\n", "\r").encode(),
    ],
    ids=["byte order mark", "CRLF", "CR"],
)
def test_how_a_file_is_saved_changes_nothing(content):
    saved, clean = lower("m.py", content), lower("m.py", SAVED.encode())
    assert saved.module.body[0].value.value == "a\nb"
    assert saved.module.body == clean.module.body
    assert saved.module.place(saved.module.body[1]) == clean.module.place(clean.module.body[1])
    assert saved.ignores == clean.ignores


def test_a_declared_encoding_is_honoured():
    assert lower("m.py", "# coding: latin-1\nx = 'é'".encode("latin-1")).module.body[0].value.value == "é"


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("x = 1  # toolcost: ignore[a-b, c] it is fine", [(1, 8, ("a-b", "c"), "it is fine")]),
        ("x = 1  #TOOLCOST : Ignore [ A-B ,c, ]", [(1, 8, ("a-b", "c"), "")]),
        ("f(\n  a,  # noqa # toolcost: ignore[a]\n  b)\n\n# toolcost: ignore", [(2, 14, ("a",), ""), (5, 1, (), "")]),
        ("x = '# toolcost: ignore[a]'\ny = f'''\n# toolcost: ignore[a] {x:#x}\n'''", []),
        ("x = 1  # toolcost: ignored on purpose", []),
    ],
)
def test_ignore_comments(source, expected):
    found = lower("m.py", source.encode()).ignores
    assert [(each.place.line, each.place.column, each.rules, each.reason) for each in found] == expected


def test_a_call_knows_whether_it_is_awaited():
    body = module("async def f():\n    await g()\n    g()").body[0].body
    assert [statement.value.awaited for statement in body] == [True, False]


@pytest.mark.parametrize("op", ["+", "-", "*", "/", "//", "%", "**", "@", "<<", ">>", "&", "|", "^"])
def test_operators_are_spelled_as_written(op):
    assert value_of(f"(a # comment\n{op} b)").rest[0][0] == module(f"a {op}= b").body[0].op == op


def test_a_case_body_is_not_sought_in_an_empty_pattern():
    source = "match a:\n    case {1: []}:\n        [b]\n"
    assert module(source).body[0].body[0].start == source.index("[b]")


def test_logical_lines_start_where_pythons_do():
    source = textwrap.dedent("""
        @mark  # (
        class A:
            '''Doc.
            more'''
            async def run(self,
                b): pass
            def stop():
                with (a as b,
                ):
                    if a: b; c;
                    elif b:
                        *c, d = e,
                    else:
                        ...
        try: pass
        except A: pass
        finally:
            match a:
                case {1: []}:
                    b = \\
                        1
    """)
    found = [(source[start:].split()[0], within) for start, within in module(source).logical_lines.items()]
    assert found == [
        ("@mark", ""),
        ("class", "A"),
        ("'''Doc.", "A"),
        ("async", "A run"),
        *((word, "A stop") for word in ("def", "with", "if", "elif", "*c,", "else:", "...")),
        *((word, "") for word in ("try:", "except", "finally:", "match", "case", "b")),
    ]


@pytest.mark.parametrize("line", ["return*a, b", "await(a)or(b)", "a = b if.5 else c"])
def test_a_worker_reads_valid_code_that_libcst_would_refuse(line, tmp_path):
    (tmp_path / "m.py").write_text(f"async def f():\n    {line}\n")
    assert Project(tmp_path).module("m.py")
