"""What docs/ci.md tells a team to do."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import yaml

from tests.check.programs import CLOCK, SOUND, UNORDERED_TOOLS

CHECKOUT = Path(__file__).parents[2]


def blocks(language):
    return re.findall(rf"```{language}\n(.*?)```", (CHECKOUT / "docs/ci.md").read_text(encoding="utf-8"), re.DOTALL)


def test_the_walk_through_the_workspace(project, commit, run):
    def edit(path, old, new):
        project({path: Path(path).read_text().replace(old, new)})

    shutil.copytree(CHECKOUT / "examples/workspace", project({}), dirs_exist_ok=True)
    commit({})
    for shown, path in zip(blocks("toml"), ["pyproject.toml", "services/billing/pyproject.toml"], strict=True):
        assert shown in Path(path).read_text()
    results = [run("check")]
    edit("services/billing/src/billing/agent.py", "sonnet", "opus")
    results.append(run("check", "--base", "main"))
    edit("services/billing/pyproject.toml", "budget = 2_000", "budget = 6_000")
    results.append(run("check", "--base", "main"))
    assert [result.exit_code for result in results] == [0, 1, 0]
    for shown, result in zip(blocks("text"), results, strict=True):
        assert shown in result.stdout


def test_gitlabs_job_does_not_blame_a_merge_request_for_the_targets_commits(commit, git):
    (job,) = [yaml.safe_load(block)["toolcost"] for block in blocks("yaml") if "GIT_DEPTH" in block]

    def run_job(**variables):
        script = "\n".join(line for line in job["script"] if not line.startswith("pip "))
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        given = {f"CI_MERGE_REQUEST_{name}_SHA": value for name, value in variables.items()}
        return subprocess.run(["bash", "-ec", script], env=os.environ | given | {"PATH": path}).returncode

    commit(SOUND | {".gitignore": "code-quality.json\ntoolcost.md"})
    start = git("rev-parse", "HEAD").strip()
    git("branch", "change")
    commit({"prompts.py": CLOCK})
    target = git("rev-parse", "HEAD").strip()
    git("switch", "--quiet", "change")
    commit({"notes.txt": ""})
    assert run_job(DIFF_BASE=start, TARGET_BRANCH="") == 0
    git("merge", "--quiet", "--no-edit", "main")
    assert run_job(DIFF_BASE=start, TARGET_BRANCH=target) == 0
    commit({"tools.py": UNORDERED_TOOLS})
    assert run_job(DIFF_BASE=start, TARGET_BRANCH=target) == 1


def test_code_scanning_has_the_permissions_that_a_private_repository_needs():
    (workflow,) = [yaml.safe_load(block) for block in blocks("yaml") if "upload-sarif" in block]
    assert workflow["permissions"] == {"contents": "read", "actions": "read", "security-events": "write"}
