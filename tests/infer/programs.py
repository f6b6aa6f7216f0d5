"""Small, well-typed programs made of the constructs that inference supports.

`flags` and `rows` stand for what only the deployment knows. They decide what is built, and so test merging, but a
value that varies is never put behind a test that no world passes: that would be a fault which cannot be observed.
"""

from hypothesis import strategies as st

PRELUDE = """\
import copy, functools, json, os, string
from dataclasses import dataclass, field
from datetime import datetime
from probe import flags, reveal, rows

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

def main():
    s, t, l, m, d, n = "s", "", ["p"], [], {"k": "v"}, 0
    alias, box = l, Box()

    def note(text):
        nonlocal t
        t += text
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
    "s": ["s", "t"],
    "l": ["list(l)", "list(m)", "[]"],
    "d": ["dict(d)"],
    "n": ["n", "0", "2"],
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
)
RESULTS = ("s", "t + s", "l", "m", "alias", "d", "box.text", "[s, t, str(n), *l, *m]")


@st.composite
def programs(draw):
    # Either values vary or tests are undecided: a set's order under a test that is never passed would not show.
    extra = draw(st.sampled_from([VARYING, UNKNOWN]))

    def expression(kind, depth):
        if depth == 0 or draw(st.booleans()):
            leaves = st.sampled_from(LEAVES[kind] + extra.get(kind, []))
            return draw(leaves | WORDS if kind == "s" else leaves)
        forms = [form for form in FORMS[kind] if extra is VARYING or "NAMES}}" not in form]
        return filled(draw(st.sampled_from(forms)), depth - 1)

    def filled(form, depth):
        class Fresh(dict):
            def __missing__(self, kind):
                return f"({expression(kind, depth)})"

        return form.format_map(Fresh())

    def block(depth, in_loop):
        return ["    " + line for _ in range(draw(st.integers(1, 4))) for line in statement(depth, in_loop)]

    def statement(depth, in_loop):
        kinds = ["simple"] * 4 + ["if", "for", "while", "try"] * bool(depth) + ["jump"] * in_loop
        match draw(st.sampled_from(kinds)):
            case "if":
                return [filled("if {b}:", 1), *block(depth - 1, in_loop), "else:", *block(depth - 1, in_loop)]
            case "for":
                walked = draw(st.sampled_from(["('a', 'b')", "rows" if extra is UNKNOWN else "NAMES", "[]"]))
                uses = draw(st.sampled_from(["m.append(item)", "t += item", "d[item] = 'v'"]))
                return [f"for item in {walked}:", f"    {uses}", *(block(0, True) if walked != "NAMES" else [])]
            case "while":
                return [f"i{depth} = 0", f"while i{depth} < 2:", f"    i{depth} += 1", *block(0, True)]
            case "try":
                return ["try:", *block(depth - 1, in_loop), "finally:", "    pass"]
            case "jump":
                return [filled("if {b}:", 1), "    " + draw(st.sampled_from(["break", "continue"]))]
        return [filled(draw(st.sampled_from(STATEMENTS)), 2)]

    body = [line for _ in range(draw(st.integers(1, 3))) for line in block(2, False)]
    return PRELUDE + "\n".join(
        [*body, f"    reveal({draw(st.sampled_from(RESULTS))})", "", "if __name__ == '__main__':", "    main()", ""]
    )
