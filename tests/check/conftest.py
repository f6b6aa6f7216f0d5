import json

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
