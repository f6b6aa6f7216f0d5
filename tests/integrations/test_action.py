import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from tests.check.programs import CLOCK, FROM_FILE, LFS_RULE, POLICY, SOUND, UNORDERED_TOOLS, USAGE, service, under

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


@pytest.fixture
def clone_change(git, tmp_path, monkeypatch):
    """`clone_change(*options)` clones the last commit of the current repository's branch `change`, and enters it."""

    def clone(*options):
        git("config", "uploadpack.allowFilter", "true")
        git("config", "uploadpack.allowAnySHA1InWant", "true")
        git("clone", "--quiet", "--depth=1", "--branch=change", *options, Path.cwd().as_uri(), tmp_path / "workspace")
        monkeypatch.chdir(tmp_path / "workspace")

    return clone


@pytest.mark.parametrize("sparse", [False, True], ids=["partial", "sparse"])
def test_the_action_fetches_what_a_partial_clone_lacks(sparse, commit, git, clone_change, run, tmp_path):
    commit(service("a", USAGE) | service("b", USAGE))
    git("switch", "--quiet", "--create", "change")
    commit({"services/a/prompts.py": CLOCK, "services/b/agent.py": None, "services/b/main.py": SOUND["agent.py"]})
    clone_change("--filter=blob:none", *["--sparse"] * sparse)
    if sparse:
        git("sparse-checkout", "set", "services/a")
    git("fetch", "--quiet", "--deepen=1")
    refused = run("check", "--base", "HEAD~1")
    assert (refused.exit_code, "partial clone lacks services/" in refused.stderr) == (2, True)
    code, log, _ = run_action(tmp_path, {}, INSTALLED, base="main")
    assert code == 1
    assert "::error file=services/a/prompts.py,line=7," in log
    assert ("outside the sparse checkout" in log) == sparse


def test_the_action_fetches_the_bases_prompt_from_lfs(lfs, commit, git, clone_change, tmp_path):
    commit(FROM_FILE | LFS_RULE | {"toolcost.toml": USAGE + 'max-monthly-increase = "10%"'})
    git("switch", "--quiet", "--create", "change")
    commit({"policy.md": POLICY + "Be brief.\n"})
    clone_change()
    code, log, _ = run_action(tmp_path, {}, INSTALLED, base="main")
    assert (code, "This change adds $" in log, "could not be read" in log) == (0, True, False)


def test_the_action_fetches_a_submodules_former_commit(commit, project, git, clone_change, tmp_path, monkeypatch):
    monkeypatch.setenv("GIT_ALLOW_PROTOCOL", "file")
    library = project(under("../library", SOUND)).parent / "library"

    def commit_library():
        git("-C", library, "add", "--all")
        git("-C", library, "commit", "--quiet", "--message=Change")

    git("init", "--quiet", library)
    commit_library()
    commit({})
    git("submodule", "--quiet", "add", library.as_uri(), "our library")
    commit({})
    git("switch", "--quiet", "--create", "change")
    project({"../library/prompts.py": CLOCK})
    commit_library()
    git("submodule", "--quiet", "update", "--remote")
    commit({})
    clone_change("--recurse-submodules", "--shallow-submodules")
    code, log, _ = run_action(tmp_path, {}, INSTALLED, base="main")
    assert (code, "1 new error" in log) == (1, True)


def test_every_step_that_starts_python_can_find_its_shared_library(project, tmp_path):
    """On self-hosted runners and in containers, setup-python's builds start only with LD_LIBRARY_PATH."""
    script = '#!/bin/bash\necho "$LD_LIBRARY_PATH"\nexit 3\n'
    python = project({"x64/bin/python": script}) / "x64/bin/python"
    python.chmod(0o755)
    given = {("python", "python-path"): python}
    for outputs in (given, given | {("install", "command"): python}):
        code, log, _ = run_action(tmp_path, {"RUNNER_TEMP": tmp_path}, outputs, base="")
        assert (code, log.strip().split(":")[0]) == (3, str(python.parents[1] / "lib"))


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
