import re
import textwrap

import pytest

import toolcost
from toolcost.analysis import analyse
from toolcost.config import load_settings


@pytest.fixture
def requests_in(project):
    """`requests_in({path: content})` gives the requests that a project sends."""

    def find(files):
        root = project(files)
        return list(analyse([root], root, load_settings(root), use_cache=False).requests)

    return find


@pytest.fixture
def assert_findings(project):
    """The warnings and errors in a program are just those of its `# expect: RULE` comments, and lead to those lines."""

    def compare(*pieces):
        text = "".join(map(textwrap.dedent, pieces)).lstrip("\n")
        marks = (re.search(r"# expect: (\S+)", line) for line in text.splitlines())
        expected = {(mark[1], number) for number, mark in enumerate(marks, 1) if mark}
        project({"agent.py": re.sub(r"# expect: .*", "", text)})
        report = toolcost.check().model_dump(mode="json")
        found = [finding for finding in report["findings"] if finding["severity"] != "note"]
        assert report["agents"]
        assert {finding["rule"] for finding in found} == {rule for rule, _ in expected}
        assert expected <= {(x["rule"], hop["line"]) for x in found for hop in (x["location"], *x["trace"])}

    return compare
