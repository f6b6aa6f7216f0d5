"""Small, well-typed programs made of the constructs that inference supports.

`flags` and `rows` stand for what only the deployment knows. They decide what is built, and so test merging. A program
spans files, and calls generated functions that share its objects, and so tests remembering and putting off.
"""

from hypothesis import strategies as st

HELPERS = """\
from dataclasses import dataclass, field
import state

NAMES = {"alpha", "beta", "gamma", "delta", "epsilon"}

@dataclass
class Box:
    label: str = "box"
    items: list = field(default_factory=list)

    def add(self, item):
        self.items.append(item)
        return self

    @property
    def text(self):
        return self.label + ":" + ",".join(self.items)

class Loud(Box):
    @property
    def text(self):
        return super().text.upper()

def first(items):
    for item in items:
        if item != "a":
            return item
    return "nothing"

def kind(text):
    match text:
        case "a" | "b":
            return "letter"
        case "":
            return "empty"
    return text

def wrap(text, *rest, before="<", **extra):
    return before + text + "".join(rest) + extra.get("after", ">")

def grow(target, item):
    if item == "a":
        return
    target.append(item)

def twice(items):
    for item in items:
        yield item
        yield item.upper()

def check(passes):
    if not passes:
        raise ValueError("no")

def status():
    return state.mode + "/" + "+".join(state.LOG)
"""
STATE = """\
LOG, mode, count = [], "calm", 0

def bump():
    global count
    count += 1
    return count
"""
FACADE = "from helpers import *\nfrom helpers import wrap as enclose\n"
IMPORTS = """\
import copy, functools, json, os, string
from datetime import datetime
from probe import flags, reveal, rows
import state
from state import LOG as log, bump
from helpers import NAMES, Box, Loud, check, first, status
from facade import enclose as wrap, grow, kind, twice
"""
LOCALS = """\
    t, m, n, alias = "", [], 0, l

    def note(text):
        nonlocal t
        t += text
"""
MAIN = """\
import steps
from steps import inner

def main():
    s, l, d, box = "s", ["p"], {"k": "v"}, Box()
"""

WORDS = st.sampled_from(["'a'", "'b'", "'Be brief. '", "''", "' x '"])
TEXTS = (
    *("{s} + {s}", "wrap({s})", "wrap({s}, {s}, after={s})", "wrap(**{{'text': {s}, 'before': {s}}})"),
    *(
        "'%s-%d' % ({s}, {n})",
        "'{{}}/{{x}}'.format({s}, x={s})",
        "f'{{s}}|{{n}}|{{t}}'",
        "({s}).strip()",
        "({s}).upper()",
    ),
    *("({s}).replace('Be', 'Stay')", "', '.join({l})", "json.dumps({l})", "json.dumps({d})", "str({l})", "str({n})"),
    *("json.dumps({d}, sort_keys=True)", "Box({s}).add({s}).text", "Box(items={l}).text", "d.get('k', 'none')"),
    *(
        "({s} if {b} else {s})",
        "({s} or {s})",
        "({s} and {s})",
        "first({l})",
        "Loud({s}).text",
        "({l} + ['z'])[-1]",
        "next(iter({l}), 'none')",
    ),
    *(
        "max({l} + ['a'])",
        "(lambda x, y={s}: x + y)({s})",
        "string.Template('$a!').substitute(a={s})",
        "{d}.get({s}, 'no')",
        "repr({d})",
    ),
    *("' '.join(({s}).split())", "functools.partial(wrap, before={s})({s})", "kind({s})", "str({b})", "({s}) * 2"),
)
LISTS = (
    *("[{s}, {s}]", "{l} + {l}", "[*{l}, {s}]", "sorted({l})", "list(reversed({l}))", "[x + '!' for x in {l}]"),
    *("[x for x in {l} if x != 'a']", "list({d})", "list({d}.values())", "list(twice({l}))", "({l})[:]"),
    *(
        "[f'{{i}}{{x}}' for i, x in enumerate({l})]",
        "list(map(str.upper, {l}))",
        "[a + b for a, b in zip({l}, {l})]",
        "list(filter(None, {l}))",
        "sorted(set({l}))",
        "list(dict.fromkeys({l}))",
        "({s}).split(' ')",
        "({l})[::-1]",
        "({l})[1:]",
        "({l})[:-1]",
        "[y for x in {l} for y in (x, 'y')]",
        "sorted({l}, key=len)",
        "sorted({l}, reverse=True)",
        "copy.deepcopy({l})",
        "[k + v for k, v in {d}.items()]",
        "({l} if {b} else {l})",
    ),
)
DICTS = ("{{'a': {s}, 'b': {s}}}", "{{**{d}, 'c': {s}}}", "dict({d}, e={s})", "{{x: 'v' for x in NAMES}}", "{d} | {d}")
NUMBERS = (
    "{n} + 1",
    "{n} * 2",
    "len(l)",
    "len(d)",
    "len(NAMES)",
    "len({s})",
    "len(set({l}))",
    "sum(len(x) for x in {l})",
    "{l}.count('a')",
    "max({n}, 1)",
)
TESTS = (
    "not {b}",
    "n > 1",
    "s == 's'",
    "'a' in l",
    "'alpha' in NAMES",
    "'a' in d",
    "bool(m)",
    "any(x == 'a' for x in {l})",
    "{s} == {s}",
    "{l} == {l}",
    "{s} in {l}",
    "({s}).startswith('a')",
    "d.get('a') is None",
    "t",
    "({b} and {b})",
    "({b} or {b})",
)
VARYING = {
    "s": ["datetime.now().isoformat()", "f'{datetime.now():%H:%M}'", "','.join(NAMES)", "str(datetime.now().date())"],
    "l": [
        "list(NAMES)",
        "os.listdir('files')",
        "list(NAMES - {'beta'})",
        "sorted(NAMES)",
        "sorted(os.listdir('files'))",
    ],
}
LEAVES = {
    "s": ["s", "t", "status()"],
    "l": ["list(l)", "list(m)", "[]", "list(log)"],
    "d": ["dict(d)"],
    "n": ["n", "0", "2", "state.count"],
    "b": ["True", "False"],
}
UNKNOWN = {"b": ["flags[0]", "flags[1]", "flags[2]"], "l": ["list(rows)"]}
FORMS = {"s": TEXTS, "l": LISTS, "d": DICTS, "n": NUMBERS, "b": TESTS}
STATEMENTS = (
    *("s = {s}", "s += {s}", "t, s = s, t", "t += {s}", "n += 1", "n = {n}", "l.append({s})", "alias.append({s})"),
    *(
        "m.extend({l})",
        "l += {l}",
        "m = {l}",
        "l.insert(0, {s})",
        "l.sort()",
        "m.reverse()",
        "grow(l, {s})",
        "l.clear()",
    ),
    *(
        "d['a'] = {s}",
        "d.update({d})",
        "d.setdefault('b', {s})",
        "d.pop('a', None)",
        "l = [{s}]",
        "box.add({s})",
        "box.label = {s}",
        "t = box.text",
        "m = box.items",
        "d[{s}] = {s}",
        "s = l.pop() if l else s",
        "t, *m = [{s}, *{l}]",
        "note({s})",
        "del l[:1]",
        "l[:] = {l}",
        "alias = l if {b} else m",
        "alias += [{s}]",
        "m = m[:1]",
        "m = m[-2:]",
        "t = (l + ['z'])[0]",
        "m = m[1:]",
    ),
    *("log.append({s})", "state.mode = {s}", "n = bump()", "box = Loud() if {b} else box"),
)
# CALLEE is one of the generated functions. The same arguments come again and again, with or without a change between.
CALLS = (
    *("CALLEE(s, l, d, box)", "s = CALLEE(s, l, d, box)", "t += CALLEE('a', l, d, box)"),
    *("m.append(CALLEE('a', [], {{}}, Box()))", "t = CALLEE({s}, m, {d}, box)"),
    "t += functools.partial(CALLEE, 'b', log)(d, box)",
)
RESULTS = ("s", "t + s", "l", "m", "alias", "d", "box.text", "status()", "[s, t, str(n), *l, *m]")
BOTH = {"s": VARYING["s"], "l": VARYING["l"] + UNKNOWN["l"], "b": UNKNOWN["b"]}


@st.composite
def programs(draw):
    """The files of a program."""
    extra = draw(st.sampled_from([VARYING, UNKNOWN, BOTH]))
    walked = ["('a', 'b')", "[]", *["rows"] * (extra is not VARYING), *["NAMES"] * (extra is not UNKNOWN)]

    def expression(kind, depth):
        if depth == 0 or draw(st.booleans()):
            leaves = st.sampled_from(LEAVES[kind] + extra.get(kind, []))
            return draw(leaves | WORDS if kind == "s" else leaves)
        forms = [form for form in FORMS[kind] if extra is not UNKNOWN or "NAMES}}" not in form]
        return filled(draw(st.sampled_from(forms)), depth - 1)

    def filled(form, depth):
        class Fresh(dict):
            def __missing__(self, kind):
                return f"({expression(kind, depth)})"

        return form.format_map(Fresh())

    def block(depth, callees, jumps):
        return ["    " + line for _ in range(draw(st.integers(1, 3))) for line in statement(depth, callees, jumps)]

    def statement(depth, callees, jumps):
        kinds = ["simple"] * 4 + ["call"] * 3 * bool(callees) + ["jump"] * bool(jumps)
        inner, in_loop = (depth - 1, callees, jumps), (0, callees, [*jumps, "break", "continue"])
        match draw(st.sampled_from(kinds + ["if", "for", "while", "finally", "except"] * bool(depth))):
            case "if":
                return [filled("if {b}:", 1), *block(*inner), "else:", *block(*inner)]
            case "for":
                items = draw(st.sampled_from(walked))
                uses = draw(st.sampled_from(["m.append(item)", "t += item", "d[item] = 'v'"]))
                return [f"for item in {items}:", f"    {uses}", *(block(*in_loop) if items != "NAMES" else [])]
            case "while":
                return [f"i{depth} = 0", f"while i{depth} < 2:", f"    i{depth} += 1", *block(*in_loop)]
            case "finally":
                return ["try:", *block(*inner), "finally:", "    pass"]
            case "except":
                return ["try:", filled("    check({b})", 1), *block(*inner), "except ValueError:", *block(*inner)]
            case "jump":
                return [filled("if {b}:", 1), "    " + draw(st.sampled_from(jumps))]
            case "call":
                return [filled(draw(st.sampled_from(CALLS)), 1).replace("CALLEE", draw(st.sampled_from(callees)))]
        return [filled(draw(st.sampled_from(STATEMENTS)), 2)]

    def function(name, callees):
        body = block(1, callees, ["return t"])
        return [f"def {name}(s, l, d, box):", LOCALS, *body, filled("    return {s}", 1), ""]

    steps = [*function("inner", []), *function("outer", ["inner"])]
    body = [line for _ in range(draw(st.integers(1, 3))) for line in block(2, ["inner", "steps.outer"], [])]
    ending = [f"    reveal({draw(st.sampled_from(RESULTS))})", "", "if __name__ == '__main__':", "    main()", ""]
    return {
        "main.py": IMPORTS + MAIN + "\n".join([LOCALS, *body, *ending]),
        "steps.py": IMPORTS + "\n".join(steps),
        "helpers.py": HELPERS,
        "state.py": STATE,
        "facade.py": FACADE,
    }
