"""Each limit on the size of a value: within it the value is known, and beyond it the text around it still is."""

import pytest

from tests.metered import seen
from toolcost.infer.domain import limits

AGENT = """
import os, time, openai
{helpers}
def ask(question):
    return openai.responses.create(model="gpt-5.4", instructions=f"Rules: {{{value}}}", input=question)
"""
CHAIN = "".join(f"def f{n}():\n    return f{n + 1}()\n" for n in range(12)) + "def f12():\n    return 'end'"
# For each limit: a value that it is under as shipped, and a smaller limit that the value is over.
KNOWN_WITHIN = {
    "CALL_DEPTH": (CHAIN, "f0()", 8),
    "NESTING": ("", "[[[[[['end']]]]]]", 4),
    "ITEMS": ("", "[*'abcdefgh', *'abcdefgh', 'end'][16]", 12),
    "TEXT": ("", "'word ' * 100 + 'end'", 300),
    "TEXT_PIECES": ("", "''.join([*'abcdefghijklmnopqrstuvwxyz', 'end'])", 20),
    "NUMBER": ("", "'end' if 1000 * 1000 == 1_000_000 else os.sep.real", 10_000),
}


@pytest.mark.parametrize("limit", KNOWN_WITHIN)
def test_a_value_over_a_limit_becomes_a_gap(project, monkeypatch, limit):
    helpers, value, smaller = KNOWN_WITHIN[limit]
    code = AGENT.format(helpers=helpers, value=value)
    within = seen(project, code)
    monkeypatch.setattr(limits, limit, smaller)
    beyond = seen(project, code)
    assert ("end" in within.system, within.request.unresolved) == (True, ())
    assert beyond.system.startswith("Rules: ")
    assert beyond.request.unresolved


@pytest.mark.parametrize(("depth", "is_read"), [(10, True), (3, False)])
def test_imports_are_followed_to_a_depth(project, monkeypatch, depth, is_read):
    monkeypatch.setattr(limits, "IMPORT_DEPTH", depth)
    files = {f"m{n}.py": f"from m{n + 1} import TEXT as INNER\nTEXT = INNER + '.'" for n in range(5)}
    files |= {"m5.py": "TEXT = 'end'", "agent.py": AGENT.format(helpers="from m0 import TEXT", value="TEXT")}
    found = seen(project, files)
    assert ("end" in found.system, bool(found.request.unresolved)) == (is_read, not is_read)


@pytest.mark.parametrize(("parts", "is_kept"), [(100, True), (10, False)])
def test_a_text_of_too_many_parts_becomes_a_gap(project, monkeypatch, parts, is_kept):
    monkeypatch.setattr(limits, "TEXT_PARTS", parts)
    text = "".join(f"part {{os.x{n}}} " for n in range(10))
    assert ("part" in seen(project, AGENT.format(helpers=f"TEXT = f'{text}'", value="TEXT")).system) is is_kept


@pytest.mark.parametrize(("pieces", "holes"), [(100, 10), (8, 1)])
def test_a_long_text_keeps_one_of_the_holes_that_are_alike(project, monkeypatch, pieces, holes):
    monkeypatch.setattr(limits, "REPEATED_HOLES", pieces)
    found = seen(project, AGENT.format(helpers="", value="' and '.join([f'{input()}'] * 10)"))
    assert (found.system.count("and"), len(found.request.system[0].variations)) == (9, holes)


@pytest.mark.parametrize(("repeats", "is_whole"), [(1_000, True), (3, False)])
def test_a_request_may_hold_one_container_only_so_often(project, monkeypatch, repeats, is_whole):
    monkeypatch.setattr(limits, "REPEATS", repeats)
    code = """
        import openai
        TEXT = {"type": "string"}
        SCHEMA = {"type": "object", "properties": {name: TEXT for name in "abcdefgh"}}
        TOOLS = [{"type": "function", "name": "find", "description": "Find an order.", "parameters": SCHEMA}]
        openai.responses.create(model="gpt-5.4", tools=TOOLS, input="Hi")
    """
    (tool,) = seen(project, code).request.tools
    assert (tool.name, not tool.unresolved) == ("find", is_whole)


@pytest.mark.parametrize(("most", "named"), [(12, 4), (2, 2)])
def test_a_value_keeps_its_first_few_causes(project, monkeypatch, most, named):
    monkeypatch.setattr(limits, "CAUSES", most)
    found = seen(
        project,
        AGENT.format(helpers="import random", value="max(time.time(), time.time(), random.random(), random.random())"),
    )
    assert len(found.request.system[0].variations) == named


def test_a_long_trace_keeps_its_start_and_its_end(project):
    helpers = CHAIN.replace("'end'", "f'{time.time()} ' + 'Be brief. ' * 900")
    (finding,) = seen(project, AGENT.format(helpers=helpers, value="f0()")).findings("volatile-prefix")
    assert (finding.trace[0].line, finding.trace[-1].line) == (27, 29)
    assert len(finding.trace) <= 10


def picking(returned):
    branches = "".join(f"    if os.getenv('F{n}'):\n        return {returned.format(n=n)}\n" for n in range(9))
    return f"""import os, time, openai
POLICY = "Be brief. " * 900
def pick():
{branches}    raise ValueError
def ask(question):
    first, second = pick()
    return openai.responses.create(model="gpt-5.4", instructions=f"{{first}} {{POLICY}}", input=question)
"""


def test_among_many_tuples_a_clock_does_not_spread_to_the_item_beside_it(project):
    assert seen(project, picking("'Mode {n}.', time.time()")).loud == []


def test_among_many_tuples_a_clock_stays_in_its_own_item(project):
    code = picking("'Mode {n}.', {n}").replace("'Mode 8.'", "time.time()")
    assert seen(project, code).loud == [("volatile-prefix", "agent.py", 21)]


@pytest.mark.parametrize(("most", "tools"), [(12, 9), (4, 3)])
def test_a_value_keeps_its_first_few_alternatives(project, monkeypatch, most, tools):
    monkeypatch.setattr(limits, "OPTIONS", most)
    tool = "[{{'type': 'function', 'name': 'tool_{n}', 'description': 'Does {n}.'}}]"
    code = (
        picking(tool).replace("first, second =", "first =").replace('instructions=f"{first} {POLICY}"', "tools=first")
    )
    found = seen(project, code).request
    assert (len(found.tools), found.complete) == (tools, tools == 9)
