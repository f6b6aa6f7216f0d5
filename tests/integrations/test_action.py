import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from tests.check.programs import CLOCK, SOUND, UNORDERED_TOOLS

CHECKOUT = Path(__file__).parents[2]
ACTION = yaml.safe_load((CHECKOUT / "action.yml").read_bytes())
FOLDER = "services/help desk"


def run_action(tmp_path, runner, outputs, **given):
    """Run the action's shell steps as a runner does, apart from those whose outputs are given."""
    values = {f"inputs.{name}": given.get(name, spec["default"]) for name, spec in ACTION["inputs"].items()}
    values |= {f"steps.{step}.outputs.{name}": value for (step, name), value in outputs.items()}
    files = {name: tmp_path / name for name in ("GITHUB_OUTPUT", "GITHUB_STEP_SUMMARY")}
    github = {"GITHUB_ACTIONS": "true", "GITHUB_WORKSPACE": Path.cwd(), **files, **runner}

    def evaluated(text):
        return re.sub(r"\$\{\{ (.+?) \}\}", lambda found: str(values.get(found[1], "")), text)

    for step in ACTION["runs"]["steps"]:
        if step.get("id") in {step for step, _ in outputs}:
            continue
        for file in files.values():
            file.write_text("")
        done = subprocess.run(
            ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", step["run"]],
            cwd=evaluated(step.get("working-directory", ".")),
            env=os.environ | github | {name: evaluated(value) for name, value in step["env"].items()},
            stdout=subprocess.PIPE,
            text=True,
        )
        if done.returncode:
            break
        for name, _, value in (line.partition("=") for line in files["GITHUB_OUTPUT"].read_text().splitlines()):
            values[f"steps.{step['id']}.outputs.{name}"] = value
    return done.returncode, done.stdout, files["GITHUB_STEP_SUMMARY"].read_text()


@pytest.fixture
def pull_request(commit, git, tmp_path, monkeypatch):
    """`pull_request(ref)` checks out one commit of a pull request that adds a clock, beside an old finding."""
    files = SOUND | {"tools.py": UNORDERED_TOOLS, "toolcost.toml": "runs-per-day = 10_000"}
    origin = commit({f"{FOLDER}/{name}": text for name, text in files.items()})
    git("switch", "--quiet", "--create", "change")
    commit({f"{FOLDER}/prompts.py": CLOCK})
    git("update-ref", "refs/pull/1/head", "HEAD")
    git("switch", "--quiet", "main")
    for _ in range(55):
        git("commit", "--quiet", "--allow-empty", "--message=Later")
    git("switch", "--quiet", "--detach")
    git("merge", "--quiet", "--no-edit", "change")
    git("update-ref", "refs/pull/1/merge", "HEAD")

    def check_out(ref):
        git("init", "--quiet", tmp_path / "workspace")
        monkeypatch.chdir(tmp_path / "workspace")
        git("remote", "add", "origin", origin.as_uri())
        git("fetch", "--quiet", "--depth=1", "origin", ref)
        git("switch", "--quiet", "--detach", "FETCH_HEAD")

    return check_out


INSTALLED = {
    ("python", "python-path"): sys.executable,
    ("install", "command"): Path(sys.executable).with_name("toolcost"),
}


@pytest.mark.slow
def test_the_action_from_install_to_summary(release, environment, pull_request, tmp_path):
    pull_request("refs/pull/1/merge")
    runner = {"GITHUB_ACTION_PATH": release, "RUNNER_TEMP": environment.parent}
    inputs = {"base": "main", "working-directory": FOLDER}
    code, log, summary = run_action(tmp_path, runner, {("python", "python-path"): sys.executable}, **inputs)
    assert code == 1
    assert f"::error file={FOLDER}/prompts.py,line=7," in log
    assert "unordered-tools" not in log
    assert "**This change adds \\$" in summary


def test_the_action_fetches_a_distant_base(pull_request, tmp_path):
    pull_request("refs/pull/1/head")
    inputs = {"base": "main", "paths": f"{FOLDER}\n\n", "fail-on": "never", "sarif-file": "out/toolcost.sarif"}
    code, log, _ = run_action(tmp_path, {}, INSTALLED, **inputs)
    assert code == 0
    assert "1 new error" in log
    assert len(json.loads(Path("out/toolcost.sarif").read_bytes())["runs"][0]["results"]) == 1


def test_with_no_base_the_action_reports_everything(pull_request, tmp_path):
    pull_request("refs/pull/1/merge")
    code, log, _ = run_action(tmp_path, {}, INSTALLED, base="", paths=FOLDER)
    assert code == 1
    assert "1 error, 1 warning" in log


@pytest.mark.parametrize("name", ["base", "paths", "fail-on"])
def test_an_input_is_never_script_text(name, pull_request, tmp_path):
    pull_request("refs/pull/1/merge")
    assert not any("${{" in step.get("run", "") for step in ACTION["runs"]["steps"])
    assert run_action(tmp_path, {}, INSTALLED, **{"base": "", name: '"; $(touch ran)'})[0] == 2
    assert not Path("ran").exists()


@pytest.mark.skipif(not shutil.which("actionlint"), reason="actionlint is not on PATH")
def test_the_action_and_the_documented_workflows_pass_actionlint(project, git):
    blocks = re.findall(r"```yaml\n(.*?)```", (CHECKOUT / "docs/ci.md").read_text(encoding="utf-8"), re.DOTALL)
    documented = [block for block in blocks if "runs-on:" in block]
    assert documented
    # actionlint reads an action's inputs only where a workflow uses it locally, and its steps only in a workflow.
    local = [re.sub(r"uses: \S+/toolcost@\S+", "uses: ./", block) for block in documented]
    inputs = {name: {"type": "string"} for name in ACTION["inputs"]}
    job = {"runs-on": "ubuntu-latest", "steps": ACTION["runs"]["steps"]}
    steps = yaml.safe_dump({"on": {"workflow_call": {"inputs": inputs}}, "jobs": {"steps": job}})
    workflows = {f".github/workflows/{n}.yml": text for n, text in enumerate([*documented, *local, steps])}
    project(workflows | {"action.yml": (CHECKOUT / "action.yml").read_bytes()})
    git("init", "--quiet")
    done = subprocess.run(["actionlint"], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, "")
