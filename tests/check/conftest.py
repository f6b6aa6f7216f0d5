import json
import shutil
from pathlib import Path

import pytest


@pytest.fixture
def check(run):
    """`check(*args)` gives the JSON report, with the exit code under "exit"."""

    def report(*args):
        result = run("check", "--format", "json", *args)
        assert result.exit_code in (0, 1), result.output
        return json.loads(result.stdout) | {"exit": result.exit_code}

    return report


@pytest.fixture
def found(check):
    """`found(*args)` gives each finding as (rule, path, line)."""
    return lambda *args: [(f["rule"], f["location"]["path"], f["location"]["line"]) for f in check(*args)["findings"]]


@pytest.fixture
def sample(project, commit):
    """`sample(name)` makes a repository of a folder in faults/gates, without the files that are then named."""

    def copy(name, *without):
        source = Path(__file__).parents[1] / "faults/gates" / name
        shutil.copytree(source, project({}), dirs_exist_ok=True, ignore=shutil.ignore_patterns(*without))
        return commit({})

    return copy


@pytest.fixture
def said(run):
    """`said(*args)` gives the report on one line."""
    return lambda *args: " ".join(run("check", *args).stdout.split())
