import os
import subprocess
import sys

import pytest

from tests.check.programs import CLOCK, FAULTY, PROMPTS, SOUND, UNORDERED_TOOLS
from toolcost.source.fixes import Unfixable, with_sorted

NAMES = '{"orders", "parcels", "invoices", "refunds", "stock", "prices"}'
TOOL = '{"name": name, "description": name, "input_schema": {"type": "object"}}'
GUIDES = {f"guides/{name}.md": name for name in ("returns", "delivery", "warranty", "billing")}
FIXABLE = {
    "set": {"tools.py": UNORDERED_TOOLS},
    "set algebra": {"tools.py": f'TOOLS = [{TOOL} for name in ({NAMES} | {{"staff"}}) - {{"stock"}}]\n'},
    "loop": {"tools.py": f"TOOLS = []\nfor name in set(list({NAMES})):\n    TOOLS.append({TOOL})\n"},
    "enum": {
        "tools.py": f'KINDS = {NAMES}\nTOOLS = [{{"name": "find", "description": "Find.", "input_schema": '
        '{"type": "object", "properties": {"kind": {"type": "string", "enum": list(KINDS)}}}}]\n'
    },
    "joined": {"prompts.py": PROMPTS.replace('"a working day"', f'", ".join({NAMES})')},
    "listdir": GUIDES
    | {"prompts.py": "import os\n" + PROMPTS.replace('"a working day"', '" ".join(os.listdir("guides"))')},
    "glob": GUIDES
    | {
        "prompts.py": "from pathlib import Path\n"
        + PROMPTS.replace('"a working day"', '" ".join(p.read_text() for p in Path("guides").glob("*.md"))')
    },
}

# Stands in for the SDK, and for a file system that lists a folder in an order of its own.
SEND_ONCE = """
import json, os, pathlib, sys, types

class Anthropic:
    messages = property(lambda self: self)
    def create(self, **request):
        print(json.dumps(request))
        sys.exit()

sys.modules["anthropic"] = types.SimpleNamespace(Anthropic=Anthropic)
listdir, glob = os.listdir, pathlib.Path.glob
os.listdir = lambda *args: sorted(listdir(*args), key=hash)
pathlib.Path.glob = lambda *args: iter(sorted(glob(*args), key=hash))

import agent
agent.support("Where is my parcel?")
"""


def requests_sent():
    return {
        subprocess.check_output([sys.executable, "-B", "-c", SEND_ONCE], env=os.environ | {"PYTHONHASHSEED": seed})
        for seed in "1234"
    }


@pytest.mark.parametrize("files", FIXABLE.values(), ids=FIXABLE)
def test_a_fixed_program_always_sends_one_request_and_needs_no_second_fix(files, project, run):
    root = project(SOUND | files)
    assert len(requests_sent()) > 1
    assert run("check").exit_code == 1
    assert run("check", "--fix").exit_code == 0
    assert len(requests_sent()) == 1
    fixed = {path: path.read_bytes() for path in root.rglob("*.py")}
    assert run("check", "--fix").stderr == ""
    assert {path: path.read_bytes() for path in root.rglob("*.py")} == fixed


@pytest.mark.parametrize(
    ("start", "newline", "encoding"),
    [("", "\r\n", "utf-8-sig"), ("# coding: latin-1\n", "\n", "latin-1"), ("", "\r", "utf-8")],
)
def test_a_fix_changes_no_other_byte_and_keeps_the_mode(start, newline, encoding, project, run):
    text = start + UNORDERED_TOOLS.replace('"description": name', '"description": "é" + name').rstrip() + "  # café"
    file = project(SOUND | {"tools.py": text.replace("\n", newline).encode(encoding)}) / "tools.py"
    file.chmod(0o750)
    mode, old = file.stat().st_mode, file.read_bytes()
    assert "Sorted 1 expression in tools.py" in run("check", "--fix").stderr
    assert file.read_bytes() == old.replace(b"in NAMES", b"in sorted(NAMES)")
    assert file.stat().st_mode == mode
    assert sorted(os.listdir()) == sorted(SOUND)


def test_diff_prints_a_patch_of_the_fix_and_writes_nothing(commit, git, run):
    file = commit(SOUND | {"tools.py": UNORDERED_TOOLS.rstrip()}) / "tools.py"
    result = run("check", "--diff")
    assert (result.exit_code, git("status", "--short")) == (1, "")
    subprocess.run(["git", "apply"], input=result.stdout_bytes, check=True)
    assert file.read_text() == UNORDERED_TOOLS.rstrip().replace("in NAMES", "in sorted(NAMES)")


@pytest.mark.parametrize(
    "files",
    [
        {"prompts.py": CLOCK},
        {"tools.py": UNORDERED_TOOLS + "from ranking import by_rank as sorted\n"},
        {
            "tools.py": UNORDERED_TOOLS.replace("NAMES]", "NAMES]  # toolcost: ignore[unordered-tools]"),
            "prompts.py": CLOCK,
        },
    ],
    ids=["needs judgment", "sorted is shadowed", "silenced"],
)
def test_what_is_not_certainly_safe_or_wanted_is_left_alone(files, commit, git, run):
    commit(SOUND | files)
    assert run("check", "--fix").exit_code == 1
    assert git("status", "--short") == ""


def test_a_fix_reports_what_remains(project, found):
    project(FAULTY | {"tools.py": UNORDERED_TOOLS})
    assert [rule for rule, _, _ in found("--fix")] == ["volatile-prefix"]


@pytest.mark.parametrize(
    ("source", "spans", "fixed"),
    [
        ("for x in{'a'}: pass", [(1, 9, 1, 14)], "for x in sorted({'a'}): pass"),
        ("for x in (  # why\n    a | b\n): pass", [(2, 5, 2, 10)], "for x in sorted(  # why\n    a | b\n): pass"),
        ("''.join(x for x in a)", [(1, 9, 1, 21)], "''.join(sorted(x for x in a))"),
        ("f(set(x for x in a))", [(1, 3, 1, 20), (1, 18, 1, 19)], "f(sorted(set(x for x in sorted(a))))"),
        ("f'😀 {g(a)}'", [(1, 8, 1, 9)], "f'😀 {g(sorted(a))}'"),
        ("f(list(a))", [(1, 8, 1, 9)], "f(sorted(a))"),
        ("f(list(a)); list = g", [(1, 8, 1, 9)], "f(list(sorted(a))); list = g"),
        ("x = y.sorted(a, sorted=1)", [(1, 14, 1, 15)], "x = y.sorted(sorted(a), sorted=1)"),
    ],
)
def test_wrapping(source, spans, fixed):
    assert with_sorted(source.encode(), spans).decode() == fixed


@pytest.mark.parametrize("source", ["f(a)\ndef g(sorted): pass", "f(a)\nsorted = True", "f(abc)"])
def test_a_shadowed_name_or_a_moved_expression_is_refused(source):
    with pytest.raises(Unfixable):
        with_sorted(source.encode(), [(1, 3, 1, 4)])
