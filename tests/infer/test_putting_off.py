"""A call that is put off must mark all that it may write, however it gets there."""

import pytest

from tests.infer.revealing import infer, shown
from tests.modes import walking

PROGRAM = """
import functools
from probe import reveal

NAMES = ["p"]

def add(names, name):
    names.append(name)

def shared():
    return NAMES

def passing_on(*arguments):
    add(*arguments)

def change(names, action):
    BODY

def main():
    change(NAMES, add)
    reveal(NAMES)

main()
"""
UNMARKED = pytest.mark.xfail(strict=False, reason="the index does not see this write")
BODIES = [
    "add(names, 'q')",
    "add(NAMES, 'q')",
    "names[1:] = ['q']",
    "for step in (add,): step(names, 'q')",
    "(lambda: names.append('q'))()",
    pytest.param("functools.partial(add, names)('q')", marks=UNMARKED),
    pytest.param("action(names, 'q')", marks=UNMARKED),
    pytest.param("passing_on(names, 'q')", marks=UNMARKED),
    pytest.param("list(map(names.append, 'q'))", marks=UNMARKED),
    pytest.param("shared().append('q')", marks=UNMARKED),
    pytest.param("held = {'k': names}; held['k'].append('q')", marks=UNMARKED),
    pytest.param("alias, _ = names, 1; alias += ['q']", marks=UNMARKED),
]


@pytest.mark.parametrize("body", BODIES)
def test_a_write_is_seen(project, body):
    root = project({"main.py": PROGRAM.replace("BODY", body)})
    with walking("every call put off"):
        assert list(infer(root, lambda call: shown(call.machine, call.arg(0))).values()) == [["['p', 'q']"]]
