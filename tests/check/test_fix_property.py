"""Generated programs do the same before and after `--fix`, order aside. It uses only the command line."""

from random import Random

import pytest

from tests.check.behaviour import behaviour, contents

PROGRAMS = 150
HEAD = """\
import glob, os
from pathlib import Path
import openai
from helpers import unique, grow, described, SHARED
POLICY = " Check the order first." * 300
def ask(text):
    messages = [{"role": "system", "content": text + POLICY}, {"role": "user", "content": "hi"}]
    openai.OpenAI().chat.completions.create(model="gpt-5.4", messages=messages)
"""
HELPERS = """\
SHARED = {"north", "south", "east", "west", "up", "down"}
def unique(items):
    return list(set(items))
def grow(items):
    items.add(None)
def described(items):
    return " ".join(f"{item}" for item in items)
"""
WORDS = '"read", "write", "admin", "audit", "list", "grant"'
STRINGS = [
    f"{{{WORDS}}}",
    f"set([{WORDS}])",
    f"frozenset(({WORDS}))",
    f"{{word.upper() for word in [{WORDS}]}}",
    f'{{{WORDS}}} - {{"list"}}',
    f'{{{WORDS}}}.union(["own"])',
    f"{{{WORDS}}} | SHARED",
    "SHARED",
    'os.listdir("g")',
    'glob.glob("g/*.md")',
]
OTHERS = [
    f"{{{WORDS}, None}}",
    f"{{{WORDS}, 7}}",
    f'{{{WORDS}, os.environ.get("NO_SUCH_VARIABLE")}}',
    f'{{{WORDS}}} | {{("a", 1)}}',
    f'{{{WORDS}}} if os.environ.get("NO_SUCH_VARIABLE") else {{"a", "b", None}}',
    f"unique([{WORDS}])",
    'Path("g").glob("*.md")',
    'Path("g").iterdir()',
    'glob.iglob("g/*")',
    f"iter({{{WORDS}}})",
]
BEFORE = ["items.add(None)", "items |= {3}", "grow(items)", "same = items; same.add(1.5)", 'items.add("more")']
PLAIN_USES = [
    'text = " ".join(items)',
    'text = " ".join(f"{item}" for item in items)',
    'text = " ".join(map(str, items))',
    'text = " ".join([str(item) for item in list(items)])',
    'text = " ".join(str(item) for item in tuple(items))',
    'text = " ".join(str(item) for item in [*items])',
    'text = "".join(f"{number} {item} " for number, item in enumerate(items))',
    'text = ""\nfor item in items:\n    text += f"{item} "',
    'parts = []\nparts.extend(items)\ntext = " ".join(map(str, parts))',
]
OTHER_USES = [
    'text = "Roles: {}".format(items) if isinstance(items, set) else ""',
    'text = f"Roles: {set(items)}"',
    'text = "Roles: %s" % set(items)',
    'from jinja2 import Template\ntext = Template("{% for x in xs %}{{ x }} {% endfor %}").render(xs=items)',
    'items = set(items)\nparts = []\nwhile items:\n    parts.append(str(items.pop()))\ntext = " ".join(parts)',
    'rest = iter(items)\ntext = f"{next(rest)} " + " ".join(map(str, rest))',
    "text = described(items)",
    'text = " ".join(f"{a} {b}" for a in items for b in {"x", "y", "z"})',
]
AFTER = [
    "print(len(unique([3, None, 3])))",
    "print(len(described({1, None})))",
    "print(type(items).__name__)",
    "print(next(items, None))",
    'print("read" in items, len(items))',
    'print(text.find(f"{list(items)[0]} ") < text.find(f"{list(items)[1]} "))',
    'print(text.find(f"{next(iter(items))} ") < 8)',
    'print(len(items & {"read"}))',
]


def program(seed):
    pick = Random(seed)
    lines = [f"items = {pick.choice(STRINGS if pick.random() < 0.6 else OTHERS)}"]
    if pick.random() < 0.25 and lines[0].startswith(("items = {", "items = set", "items = SHARED")):
        lines.append(pick.choice(BEFORE))
    lines += [pick.choice(PLAIN_USES if pick.random() < 0.65 else OTHER_USES), 'ask(f"{text}")']
    lines += pick.sample(AFTER, pick.choice([0, 0, 1, 2]))
    body = "\n".join(lines)
    if pick.random() < 0.7:
        body = "def main():\n    " + body.replace("\n", "\n    ") + "\nmain()"
    guides = {f"g/{name}.md": name for name in "dbeac"}
    return {"toolcost.toml": "", "main.py": f"{HEAD}{body}\n", "helpers.py": HELPERS} | guides


@pytest.fixture(scope="module", autouse=True)
def jinja_stays_imported():
    import jinja2  # noqa: F401


@pytest.mark.parametrize("seed", range(PROGRAMS))
def test_a_fix_keeps_the_behaviour_is_as_promised_and_is_the_last(seed, project, run, tmp_path):
    root = project(program(seed))
    before, written = behaviour(root, tmp_path / "log"), contents(root)
    promised = "`--fix` does this" in " ".join(run("check").stdout.split())
    run("check", "--fix")
    fixed = contents(root)
    assert behaviour(root, tmp_path / "log") == before
    assert (fixed != written) == promised
    if promised:
        run("check", "--fix")
        assert contents(root) == fixed


@pytest.mark.parametrize(("source", "use"), list(zip(STRINGS, [*PLAIN_USES, PLAIN_USES[0]], strict=True)))
def test_the_plain_cases_are_fixed(source, use, project, run):
    body = f"items = {source}\n{use}\nask(text)\n"
    root = project(program(0) | {"main.py": HEAD + body})
    assert run("check").exit_code == 1
    assert run("check", "--fix").exit_code == 0
    assert (root / "main.py").read_text().count("sorted(") == 1
