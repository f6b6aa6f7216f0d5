import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.check.behaviour import behaviour, contents
from tests.check.programs import CLOCK, FAULTY, PROMPTS, SOUND, UNORDERED_TOOLS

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
        {"tools.py": UNORDERED_TOOLS, "patches.py": "import builtins\nbuiltins.sorted = print\n"},
        {
            "tools.py": UNORDERED_TOOLS.replace("NAMES]", "NAMES]  # toolcost: ignore[unordered-tools]"),
            "prompts.py": CLOCK,
        },
    ],
    ids=["needs judgment", "sorted is shadowed", "sorted is replaced", "silenced"],
)
def test_what_is_not_certainly_safe_or_wanted_is_left_alone(files, commit, git, run):
    commit(SOUND | files)
    assert run("check", "--fix").exit_code == 1
    assert git("status", "--short") == ""


def test_a_fix_reports_what_remains(project, found):
    project(FAULTY | {"tools.py": UNORDERED_TOOLS})
    assert [rule for rule, _, _ in found("--fix")] == ["volatile-prefix"]


def sample(name):
    folder = Path(__file__).parents[1] / "faults" / "edits" / name
    return {str(path): content for path, content in contents(folder).items()}


@pytest.mark.parametrize(
    "name",
    [
        *("format-garbles-prompt", "jinja-garbles-prompt", "set-pop", "iterator"),
        *("shared-helper", "star-shadow", "paired-order", "fstring-refused"),
    ],
)
def test_what_cannot_be_proved_safe_is_advice_and_no_promise(name, project, run, tmp_path):
    root = project(sample(name))
    before, written = behaviour(root, tmp_path / "log"), contents(root)
    assert before[0]
    report = run("check", "--fix").stdout
    assert "[unordered-content]" in report
    assert "--fix" not in report
    assert (behaviour(root, tmp_path / "log"), contents(root)) == (before, written)


def test_an_excluded_file_is_never_edited(project, run):
    root = project(sample("excluded-file"))
    written = contents(root)
    assert "--fix" not in run("check", "--fix").stdout
    assert contents(root) == written
    project({"toolcost.toml": ""})
    assert "Sorted 1 expression in lib.py" in run("check", "--fix").stderr


def test_a_read_only_file_is_neither_promised_nor_edited(project, run):
    file = project(SOUND | {"tools.py": UNORDERED_TOOLS}) / "tools.py"
    file.chmod(0o444)
    assert "--fix" not in run("check", "--fix").stdout
    assert file.read_text() == UNORDERED_TOOLS


@pytest.mark.parametrize(
    ("written", "fixed"),
    [
        ("' '.join(x for x in{'a', 'b'})", "' '.join(x for x in sorted({'a', 'b'}))"),
        ("' '.join(x for x in ({'a'} | {'b'}))", "' '.join(x for x in sorted({'a'} | {'b'}))"),
        ("'😀' + ' '.join(list({'a', 'b'}))", "'😀' + ' '.join(sorted({'a', 'b'}))"),
        ("' '.join(set(x for x in 'a b'.split()))", "' '.join(sorted(set(x for x in 'a b'.split())))"),
    ],
)
def test_wrapping(written, fixed, project, run):
    file = project(SOUND | {"prompts.py": PROMPTS.replace('"a working day"', written)}) / "prompts.py"
    run("check", "--fix")
    assert file.read_text() == PROMPTS.replace('"a working day"', fixed)


def with_text(code):
    return SOUND | GUIDES | {"prompts.py": code + PROMPTS.replace('"a working day"', "TEXT")}


@pytest.mark.parametrize(
    ("code", "change"),
    [
        (f"S = {NAMES}\nlines = (x for x in S)\nCHANGE\nTEXT = ' '.join(lines)\n", "S.remove('stock'); S.add('staff')"),
        (f"S = {NAMES}\nlines = map(str.title, S)\nCHANGE\nTEXT = ' '.join(lines)\n", "S ^= {'stock', 'staff'}"),
        (
            "import pathlib, shutil\nTEXT = ''\nfor p in pathlib.Path('guides').rglob('*'):\n"
            "    TEXT += p.name\n    CHANGE\n",
            "shutil.rmtree(p, ignore_errors=True)",
        ),
    ],
)
def test_what_changes_while_it_is_read_lazily_is_not_sorted(code, change, project, run):
    project(with_text(code.replace("CHANGE", change)))
    result = run("check", "--diff")
    assert (result.exit_code, result.stdout) == (1, "")
    project(with_text(code.replace("CHANGE", "pass")))
    assert "sorted(" in run("check", "--diff").stdout


def test_a_set_of_anything_is_sorted_where_its_list_is_joined(project, run):
    project(with_text("def line(words):\n    return ' '.join(list(set(words)))\nTEXT = line(['a', 'b'])\n"))
    assert "+    return ' '.join(sorted(set(words)))" in run("check", "--diff").stdout
