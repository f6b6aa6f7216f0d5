import json

import pytest

from tests.traffic.logs import jsonl


@pytest.fixture
def replay(project, run):
    """`replay(*lines)` is the JSON report on that log; bytes are taken as the whole file."""

    def report(*lines, options=()):
        project({"log.jsonl": lines[0] if isinstance(lines[0], bytes) else jsonl(*lines)})
        result = run("replay", "log.jsonl", "--format", "json", *options)
        assert result.exit_code == 0, result.output
        return json.loads(result.stdout)

    return report
