"""Whole programs, faulty and clean. Their labels are model-labelled.

Those of the small programs' warnings and errors were checked against what each program sends.
"""

import shutil

import pytest

from tests.cases.labelled import APPLICATIONS, PROGRAMS, assert_as_labelled
from tests.modes import MODES, walking


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("program", [*PROGRAMS, *APPLICATIONS], ids=lambda path: path.name)
def test_findings_match_the_labels(project, program, mode):
    with walking(mode):
        assert_as_labelled(shutil.copytree(program, project({}), dirs_exist_ok=True), cache=False)
