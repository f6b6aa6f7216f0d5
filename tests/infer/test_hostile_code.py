"""Code that would take for ever or fill the memory if it were run. Each goes into a prompt, beside a real fault."""

import pytest

import toolcost

AGENT = """
import openai
from datetime import datetime
import hostile

def faulty():
    openai.responses.create(model="gpt-5.4", instructions=f"{datetime.now()} " + "Be brief. " * 900, input="Hi")

def other():
    openai.responses.create(model="gpt-5.4", instructions=f"{hostile.X}", tools=hostile.X, input="Hi")
"""
BOMB = "a: &a [x, x, x, x, x, x, x, x, x]\n" + "".join(
    f"{name}: &{name} [{', '.join([f'*{last}'] * 9)}]\n"
    for last, name in zip("abcdefghijk", "bcdefghijkl", strict=True)
)
JINJA = "from jinja2 import *\nX = Environment(loader=FileSystemLoader('.')).get_template('t0').render()"
HOSTILE = {
    "repetition": {"hostile.py": "X = 'ab' * 10**12 + str([0] * 10**12)"},
    "powers": {"hostile.py": "X = 9**9**9 + (1 << 10**12) + pow(9, 10**12) + round(1, -10**12)"},
    "widths": {"hostile.py": "X = f'{1:{10**12}}' + '%999999999999d' % 1 + 'a'.ljust(10**12) + '{:>999999999999}'.format(1)"},
    "doubled text": {"hostile.py": "X = 'ab'\n" + "X = X + X\n" * 60},
    "doubled partial text": {"hostile.py": "import os\nX = f'a{os.sep}'\nfor _ in range(60):\n    X = X.replace('a', X) + X"},
    "doubled list": {"hostile.py": "X = [1]\n" + "X = [X, X]\n" * 60},
    "doubled dict as json": {"hostile.py": "import json\nX = {}\n" + "X = {'a': X, 'b': X}\n" * 60 + "X = json.dumps(X)"},
    "a list that holds itself": {"hostile.py": "X = []\nX.append(X)\nX.append({'a': X})"},
    "branches": {"hostile.py": "import os\nX = ''\n" + "".join(f"if os.getenv('F{n}'):\n    X += 'part {n} '\n" for n in range(60))},
    "recursion": {"hostile.py": "def f(n):\n    return f(n + 1) + f(n + 2)\nX = f(0)"},
    "endless loops": {"hostile.py": "X = []\nwhile True:\n    for i in range(10**18):\n        for j in range(500):\n            for k in range(500):\n                X.append(k)"},
    "import cycles": {"hostile.py": "from b import *\nfrom b import Y as X", "b.py": "from hostile import *\nfrom hostile import X as Y"},
    "a class that inherits from itself": {"hostile.py": "class A(B): pass\nclass B(A):\n    def __str__(self): return str(self)\nX = B()"},
    "objects that set one another up": {
        "hostile.py": "class Node:\n    def link(self, other: 'Node'):\n        self.next = other.next\n"
        "    def walk(self, other: 'Node'):\n        return other.next\nX = Node().walk(elsewhere)"
    },
    "spaces and special tokens": {"hostile.py": "X = ' ' * 1_000_000 + '<|endoftext|>'"},
    "a backtracking pattern": {"hostile.py": "import re\nX = re.sub('(a+)+b', '', 'a' * 100)"},
    "yaml aliases": {"hostile.py": "import yaml\nX = yaml.safe_load(open('bomb.yaml'))", "bomb.yaml": BOMB},
    "jinja includes": {"hostile.py": JINJA} | {f"t{n}": f"x {{% include 't{(n + 1) % 30}' %}}" * 10 for n in range(30)},
}  # fmt: skip


@pytest.mark.parametrize("files", HOSTILE.values(), ids=HOSTILE)
def test_the_fault_beside_it_is_still_reported(project, files):
    project({"agent.py": AGENT, **files})
    report = toolcost.check()
    assert ("volatile-prefix", 6) in [(finding.rule, finding.location.line) for finding in report.findings]
    assert not report.skipped


def test_a_loop_that_is_too_long_is_lost_alone_and_reported_where_a_request_needs_it(project):
    loops = "for i in range(500):\n        for j in range(500):\n            n += 1"
    project(
        {
            "agent.py": f"import openai\ndef main(n=0):\n    {loops}\n    openai.responses.create(model='gpt-5.4', instructions=f'Be brief. {{n}}')"
        }
    )
    report = toolcost.check()
    assert (len(report.agents), report.skipped) == (1, ())
    assert [(x.rule, x.severity, x.location.line) for x in report.findings] == [("incomplete-analysis", "note", 3)]
