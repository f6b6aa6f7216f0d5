import json
import os
import subprocess
import sys

import pytest

from toolcost import cli
from toolcost_rules import RULES

TOOL_LIST = {"tools.json": json.dumps({"tools": [{"name": f"tool_{n}", "inputSchema": {}} for n in range(30)]})}


def test_version(run):
    assert run("--version").stdout.split() == ["toolcost", "0.1.0"]


@pytest.mark.parametrize(
    ("files", "args", "cause"),
    [
        ({}, ["check", "absent.py"], "absent.py"),
        ({}, ["check", "--format", "xml"], "xml"),
        ({}, ["check", "--fail-on", "sometimes"], "sometimes"),
        ({}, ["check", "--output", "report.json"], "FORMAT:FILE"),
        ({}, ["check", "--output", "json:a", "--output", "sarif:a"], "two formats"),
        ({}, ["check", "--output", "json:-"], "--format json"),
        *[
            (TOOL_LIST, [command, "tools.json", "--output", "json:./tools.json"], "would overwrite tools.json")
            for command in ("check", "estimate", "tools", "replay")
        ],
        ({}, ["check", "--output", "json:."], "directory"),
        ({}, ["check", "--diff", "--format", "json"], "--output json:FILE"),
        (
            {},
            ["check", "--select", "volatile-prefx"],
            "--select: no rule is named 'volatile-prefx'; did you mean 'volatile-prefix'",
        ),
        ({}, ["explain", "unorderd-tools"], "did you mean 'unordered-tools'"),
        ({}, ["audit"], "audit"),
        ({"toolcost.toml": "max-tools = "}, ["check"], "toolcost.toml"),
        ({"toolcost.toml": '[agents.a]\nignore = ["over-bugdet"]'}, ["check"], "toolcost.toml:2: ignore: no rule"),
    ],
)
def test_bad_input_gets_exit_2_and_one_line(files, args, cause, project, run):
    project(files)
    result = run(*args)
    assert (result.exit_code, result.stdout) == (2, "")
    assert cause in result.stderr
    assert len(result.stderr.splitlines()) == 1


def test_a_bug_is_not_mistaken_for_findings(project, run, monkeypatch):
    monkeypatch.setattr(cli, "SHOW_TRACEBACKS", False)
    monkeypatch.setattr("toolcost.jobs.check.run_check", lambda *args, **options: 1 / 0)
    result = run("check")
    assert result.exit_code == 2
    assert "ZeroDivisionError" in result.stderr
    assert "Traceback" not in result.stderr


def test_one_run_writes_several_formats(project, run):
    root = project(TOOL_LIST)
    result = run("check", "tools.json", "--output", "JSON:out/report.json", "--output", "text:report.txt", color=True)
    assert "\x1b[" in result.stdout
    assert (root / "report.txt").read_text() == run("check", "tools.json").stdout
    assert (root / "out/report.json").read_text() == run("check", "tools.json", "--format", "json").stdout


def test_a_closed_pipe_keeps_the_exit_code(project):
    project(TOOL_LIST)
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-m", "toolcost", "check", "tools.json", "--fail-on", "never"]
    done = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (0, b"")


def test_explain_lists_every_rule_and_shows_one(run):
    listed = run("explain").stdout
    assert all(rule.name in listed for rule in RULES)
    page = run("explain", "Unordered-Tools").stdout
    assert "Why it matters" in page
    assert "sorted(ENABLED)" in page
    (rule,) = json.loads(run("explain", "over-budget", "--format", "json").stdout)["rules"]
    assert rule["name"] == "over-budget"


@pytest.mark.parametrize("args", ["check json", "check sarif", "check gitlab", "tools json", "replay json"])
def test_json_holds_no_command_for_a_terminal_or_a_ci_log(args, project, run):
    name = "a ##[error]b \x9b31m \u202e"
    tool = {"name": name, "description": "word " * 500, "input_schema": {}}
    request = {"model": name, "tools": [tool], "messages": []}
    command, format_name = args.split()
    project({"in.json": json.dumps(request if command == "replay" else [tool])})
    output = run(command, "in.json", "--format", format_name).stdout
    assert output.isascii()
    assert "##[" not in output
    assert "31m" in json.dumps(json.loads(output))
    assert format_name != "json" or command == "check" or json.dumps(name) in json.dumps(json.loads(output))
