"""Each file lies beside a real fault, which `check` must still report."""

import json
import os

import pytest

FAULTY = """
    import time, anthropic

    def support(messages):
        text = f"It is {time.time()}. " + "Answer with care. " * 900
        system = [{"type": "text", "text": text, "cache_control": {"type": "ephemeral"}}]
        return anthropic.Anthropic().messages.create(model="claude-sonnet-4-6", system=system, messages=messages)
"""
UNREADABLE = {
    "brackets": lambda: b"[" * 100_000 + b"]" * 100_000,
    "dicts": lambda: b"{1: " * 5000 + b"1" + b"}" * 5000,
    "plus chain": lambda: b"a + " * 100_000 + b"a",
    "or chain": lambda: b"a or " * 100_000 + b"a",
    "method chain": lambda: b"a" + b".b()" * 10_000,
    "elif chain": lambda: b"if a: b\n" + b"elif a: b\n" * 20_000,
    "40 MB": lambda: b"x = 1234\n" * 4_500_000,
    "NUL": lambda: b"x = 1\0",
    "Python 2": lambda: b"print 'a'",
}


@pytest.fixture
def check(run):
    def report():
        found = json.loads(run("check", "--format", "json").stdout)
        assert ("volatile-prefix", "agent.py") in [
            (each["rule"], each["location"]["path"]) for each in found["findings"]
        ]
        return found

    return report


@pytest.mark.parametrize("case", UNREADABLE)
def test_an_unreadable_file_is_reported(project, check, case):
    project({"agent.py": FAULTY, "bad.py": b"client.messages.create()\n" + UNREADABLE[case]()})
    assert [skip["path"] for skip in check()["skipped"]] == ["bad.py"]


def test_newer_syntax_is_checked(project, check):
    project({"agent.py": FAULTY + "\n    type Pair[T] = tuple[T, T]\n    x = t'{y}'"})
    assert check()["skipped"] == []


def test_loops_pipes_and_links_among_the_files(project, check, tmp_path):
    root = project({"agent.py": FAULTY, "../outside.py": FAULTY})
    (root / "again").symlink_to(root)
    (root / "loop.py").symlink_to("loop.py")
    (root / "out.py").symlink_to(tmp_path / "outside.py")
    os.mkfifo(root / "pipe.py")
    assert check()["skipped"] == [{"path": "out.py", "reason": "leads outside the project"}]


READER = """
    import anthropic
    anthropic.Anthropic().messages.create(model="claude-sonnet-4-6", system=open({path!r}).read(), messages=[])
"""


@pytest.mark.parametrize("path", ["inside.md", "pipe.md", "loop.md", "link.md", "../outside.md", "{above}/outside.md"])
def test_a_prompt_is_read_only_from_a_regular_file_in_the_project(project, analysed, tmp_path, path):
    root = project({"inside.md": "Text.", "../outside.md": "Text."})
    os.mkfifo(root / "pipe.md")
    (root / "loop.md").symlink_to("loop.md")
    (root / "link.md").symlink_to("../outside.md")
    (request,) = analysed({"reader.py": READER.format(path=path.format(above=tmp_path))}).requests
    text = "".join(block.text for block in request.system)
    assert (text, bool(request.unresolved)) == (("Text.", False) if path == "inside.md" else ("", True))


def test_a_byte_order_mark_and_crlf_change_nothing(project, check):
    file = project({"agent.py": FAULTY}) / "agent.py"
    clean = check()
    file.write_bytes(file.read_text().replace("\n", "\r\n").encode("utf-8-sig"))
    assert check() == clean
