"""Whole programs, faulty and clean. Their labels are model-labelled, and checked against what each program sends."""

import shutil
from pathlib import Path

import pytest

from tests.cases.labelled import assert_as_labelled

PROGRAMS = sorted(path for path in Path(__file__).with_name("programs").iterdir() if path.is_dir())


@pytest.mark.parametrize("program", PROGRAMS, ids=lambda path: path.name)
def test_findings_match_the_labels(project, program):
    assert_as_labelled(shutil.copytree(program, project({}), dirs_exist_ok=True))
