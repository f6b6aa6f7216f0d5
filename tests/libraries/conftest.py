import textwrap

import pytest

from tests.cases.labelled import assert_as_labelled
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
    """The findings in a program, which is given in pieces, are just those of its labels."""
    return lambda *pieces: assert_as_labelled(project({"agent.py": "".join(map(textwrap.dedent, pieces))}))
