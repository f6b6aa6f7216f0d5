"""No command overwrites what it reads, leaves half a file, or keeps a credential."""

import gzip
import os
from pathlib import Path

import pytest

from tests.check.behaviour import contents
from tests.check.programs import FAULTY
from tests.check.test_fix import sample
from toolcost.providers.wire import read_request
from toolcost.source.masking import masked
from toolcost.source.writing import write_whole

COMMANDS = [("check",), ("estimate",), ("tools",), ("replay", "l.jsonl", "--source", ".")]


@pytest.mark.parametrize("command", COMMANDS, ids=lambda command: command[0])
@pytest.mark.parametrize("target", ["a.py", "p.md", "toolcost.toml", "t.json", "l.jsonl", "link.txt"])
def test_output_refuses_an_input_before_it_writes_anything(command, target, project, run):
    root = project(sample("output-overwrites-source"))
    (root / "link.txt").symlink_to("p.md")
    written = contents(root)
    for _ in ("cold cache", "warm cache"):
        result = run(*command, "--output", "text:new.txt", "--output", f"json:{target}")
        assert (result.exit_code, result.stdout) == (2, "")
        assert f"would overwrite {target}" in result.stderr
        assert contents(root) == written


LOG = b'{"model": "gpt-5.4", "input": "Hi"}\n'
KEPT = {"log.txt": LOG, "log.gz": gzip.compress(LOG), "requirements-dev.txt": b"openai\n", ".gitignore": b"x\n"}


@pytest.mark.parametrize("target", KEPT)
def test_output_refuses_a_project_file_and_a_log_of_any_name(target, project, run):
    root = project(FAULTY | KEPT)
    assert f"would overwrite {target}" in run("check", "--output", f"json:{target}").stderr
    assert (root / target).read_bytes() == KEPT[target]


@pytest.mark.parametrize("name", ["text", "json"])
def test_an_earlier_report_of_a_log_is_no_log(name, project, run):
    project({"log.txt": LOG})
    assert [run("replay", "log.txt", "--output", f"{name}:report").exit_code for _ in range(2)] == [0, 0]


@pytest.mark.parametrize(("command", "name"), [("check", "json"), ("check", "gitlab"), ("tools", "json")])
def test_an_earlier_report_is_replaced_and_keeps_its_mode_and_owner(command, name, project, run):
    report = project(FAULTY) / "report.json"
    run(command, "--output", f"{name}:report.json")
    report.chmod(0o640)
    if os.geteuid() == 0:
        os.chown(report, 1234, 1234)
    before = report.stat()
    assert run(command, "--output", f"{name}:report.json").exit_code in (0, 1)
    after = report.stat()
    assert (after.st_mode, after.st_uid, after.st_gid) == (before.st_mode, before.st_uid, before.st_gid)
    assert after.st_ino != before.st_ino


def test_a_failed_write_leaves_the_file_as_it_was(project):
    def pieces():
        yield b"half"
        raise OSError(28, "No space left on device")

    root = project({"report.txt": "whole"})
    with pytest.raises(OSError, match="left as it was"):
        write_whole(root / "report.txt", pieces())
    assert contents(root) == {Path("report.txt"): b"whole"}


@pytest.mark.parametrize("written_out", [False, True])
@pytest.mark.parametrize("command", ["check", "estimate", "tools"])
def test_a_token_reaches_neither_the_cache_nor_a_report(command, written_out, project, run):
    files = sample("token-in-cache")
    if written_out:
        files["agent.py"] = files["agent.py"].replace(b'"Bearer " + cfg["token"]', b'"Bearer EXAMPLE-TOKEN"')
    project(files)
    reports = run(command).stdout + run(command, "--format", "json").stdout
    stored = contents(os.environ["XDG_CACHE_HOME"])
    assert stored
    assert b"EXAMPLE-TOKEN" not in b"".join(stored.values()) + reports.encode()


def test_credentials_are_dropped_from_a_hosted_tool_and_not_from_a_schema():
    server = {"type": "mcp", "server_url": "https://me:SECRET@x.invalid/SECRET?k=SECRET", "authorization": "SECRET"}
    search = {"retrieval": {"externalApi": {"authConfig": {"apiKeyConfig": {"apiKeyString": "SECRET"}}}}}
    function = {"type": "function", "name": "log_in", "parameters": {"properties": {"token": {"type": "string"}}}}
    request = read_request({"input": "Hi", "tools": [server | {"headers": {"X-Key": "SECRET"}}, search, function]})
    assert "SECRET" not in repr(request)
    assert request.tools[0].extras["server_url"] == "https://x.invalid"
    assert request.tools[-1].parameters == function["parameters"]


@pytest.mark.parametrize(
    "line",
    [
        'Anthropic(api_key="SECRET").messages.create(',
        'create(extra_headers={"X-Team": "SECRET"}, model=MODEL)',
        '{"Authorization": f"Bearer SECRET"}',
        'OpenAI(base_url="https://me:SECRET@x.invalid/v1?key=SECRET")',
        'completion(vertex_credentials="SECRET", extra_query={"k": "SECRET"}, auth=("me", "SECRET"))',
        'create(extra_headers={"A": f"{team} x", "B": "Bearer " + "SECRET"}, default_headers=dict(C="SECRET"))',
        'API_KEY: str = os.getenv("KEY", "SECRET") or "SECRET"',
        'os.environ["OPENAI_API_KEY"] = "SECRET"',
        '{"type": "api_key", "key": "SECRET", "env": {"PAT": "SECRET"}}',
        'token = "SECRET' + "\\",
    ],
)
def test_a_quoted_line_hides_its_credentials_and_keeps_its_columns(line):
    assert "SECRET" not in masked(line)
    assert len(masked(line)) == len(line)


@pytest.mark.parametrize(
    "line",
    [
        'OpenAI(api_key=os.environ["KEY"]).responses.create(model="gpt-5.4", prompt_cache_key=f"{uuid4()}")',
        'create(api_key=os.getenv("KEY"), headers={"X-Team": team}, system="Be kind.")',
        'HEADER = f"Today is {today}" + str(sorted(tools, key=lambda tool: tool["name"]))',
        'text = "a" if token == "b" else "c"',
    ],
)
def test_a_quoted_line_keeps_what_is_no_credential(line):
    assert masked(line) == line


def test_a_finding_quotes_its_line_without_the_key(project, run):
    clock = FAULTY["prompts.py"].replace("datetime.now()", 'datetime.now(); api_key = "SECRET"')
    project(FAULTY | {"prompts.py": clock})
    assert 'api_key = "******"' in run("check").stdout


@pytest.mark.parametrize("command", COMMANDS, ids=lambda command: command[0])
def test_no_cache_stores_nothing(command, project, run):
    project(sample("output-overwrites-source"))
    assert run(*command, "--no-cache").exit_code in (0, 1)
    assert not contents(os.environ["XDG_CACHE_HOME"])
