"""`--base` compares what git means, whatever kind of checkout it runs in."""

import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from tests.check.programs import (
    AGENT,
    CLOCK,
    FAULTY,
    FROM_FILE,
    LFS_RULE,
    POLICY,
    SOUND,
    UNORDERED_TOOLS,
    USAGE,
    service,
    tools,
    under,
)

STRICT = {"toolcost.toml": USAGE + "max-monthly-increase = 0"}


@pytest.fixture
def is_quiet(check):
    def quiet(base="main"):
        report = check("--base", base)
        changes = {agent["per_run"] for agent in report["base"]["agents"]}
        return (report["findings"], report["notices"], report["base"]["skipped"], changes) == ([], [], [], {0})

    return quiet


def test_an_ignored_module_is_in_both_revisions(sample, commit, project, check, is_quiet):
    sample("base-gitignored-import", "gen.py")
    commit({".gitignore": "gen.py"})
    project({"gen.py": (Path(__file__).parents[1] / "faults/gates/base-gitignored-import/gen.py").read_bytes()})
    assert check()["exit"] == 1
    assert is_quiet()


def test_ignored_data_is_in_both_revisions(commit, is_quiet):
    commit(FROM_FILE | STRICT | {".gitignore": "policy.md"})
    assert is_quiet()


def test_files_that_a_filter_decodes_are_unchanged_whatever_their_dates(commit, git, is_quiet):
    commit({})
    for side in ("clean", "smudge"):
        git("config", f"filter.secret.{side}", "tr a-zA-Z n-za-mN-ZA-M")
    commit(FROM_FILE | STRICT | {".gitattributes": "*.md filter=secret"})
    os.utime("policy.md", (1, 1))
    assert is_quiet()


@pytest.mark.parametrize(
    "patterns", [["services/a"], ["--no-cone", "/*.toml", "/services/a/"]], ids=["cone", "no cone"]
)
def test_a_sparse_checkout(patterns, commit, project, git, check, found, said, is_quiet):
    commit(STRICT | service("a") | service("b") | service("c") | {"services/a/more.py": AGENT})
    git("switch", "--quiet", "--create", "change")
    commit({"services/b/agent.py": None, "services/c/prompts.py": CLOCK})
    git("sparse-checkout", "set", *patterns)
    assert is_quiet("HEAD")
    text = said("--base", "main")
    assert "2 changed files outside the sparse checkout" in text and "saves" not in text
    project({"services/a/more.py": None})
    assert "saves" in said("--base", "main")
    project({"toolcost.toml": USAGE + "monthly-budget = 1e6"})
    assert "lies outside the sparse checkout" in check()["findings"][0]["message"]


def test_a_prompt_in_lfs(lfs, commit, project, check, said, is_quiet):
    commit(FROM_FILE | STRICT | LFS_RULE)
    assert is_quiet()
    project({"policy.md": POLICY * 2})
    (change,) = check("--base", "main")["base"]["agents"]
    assert change["after"]["system_tokens"] == pytest.approx(2 * change["before"]["system_tokens"], rel=0.01)
    shutil.rmtree(".git/lfs/objects")
    assert "policy.md could not be read" in said("--base", "main")
    assert check("--base", "main")["base"]["agents"][0]["per_month"] is None


@pytest.mark.parametrize(("first", "then"), [({".gitattributes": ""}, LFS_RULE), (LFS_RULE, {".gitattributes": ""})])
def test_moving_a_prompt_into_or_out_of_lfs(first, then, lfs, commit, project, git, is_quiet):
    commit(FROM_FILE | STRICT | first)
    project(then)
    git("add", "--renormalize", ".")
    shutil.rmtree(".git/lfs/objects", ignore_errors=True)
    assert is_quiet()


def test_an_lfs_pointer_is_never_taken_for_the_prompt(lfs, commit, project, git, found, is_quiet):
    commit(FROM_FILE | STRICT | LFS_RULE)
    project({"policy.md": git("show", "HEAD:policy.md")})
    assert found() == [("unreadable-file", "policy.md", 1)]
    assert found("--base", "main") == []


def test_a_link_and_the_same_text_are_alike(commit, project, git, is_quiet):
    root = project(FROM_FILE | STRICT | {"texts/real.md": POLICY})
    project({"policy.md": None})
    (root / "policy.md").symlink_to("texts/real.md")
    commit({})
    git("branch", "linked")
    assert is_quiet()
    project({"policy.md": None, "texts/real.md": None})
    commit({"policy.md": POLICY})
    assert is_quiet("linked")
    project({"policy.md": None, "other.md": POLICY})
    (root / "policy.md").symlink_to("other.md")
    assert is_quiet()


@pytest.fixture
def bump(commit, project, git, monkeypatch):
    """The prompts are in a submodule. `bump(files)` commits to it, and records that on the branch `change`."""
    monkeypatch.setenv("GIT_ALLOW_PROTOCOL", "file")
    library = project({"../library/prompts.py": SOUND["prompts.py"]}).parent / "library"

    def commit_in(folder):
        git("-C", folder, "add", "--all")
        git("-C", folder, "commit", "--quiet", "--message=Change")

    git("init", "--quiet", library)
    commit_in(library)
    commit({"agent.py": AGENT.replace("from prompts", "from shared.prompts"), "tools.py": tools()})
    git("submodule", "--quiet", "add", library, "shared")
    commit({})
    git("switch", "--quiet", "--create", "change")

    def change(files):
        project(under("shared", files))
        commit_in("shared")
        commit({})

    return change


def test_a_submodule_is_compared_at_its_own_commits(bump, project, git, found, is_quiet):
    clock = [("volatile-prefix", "shared/prompts.py", 7)]
    git("config", "submodule.shared.ignore", "all")
    assert is_quiet()
    project({"shared/prompts.py": CLOCK})
    assert found("--base", "main") == clock
    git("config", "--unset", "submodule.shared.ignore")
    bump({})
    assert found("--base", "main") == clock
    assert is_quiet("HEAD")


def test_a_moved_submodule_brings_nothing_new(bump, project, git, is_quiet):
    bump({"prompts.py": CLOCK})
    git("mv", "shared", "common")
    project({"agent.py": AGENT.replace("from prompts", "from common.prompts")})
    assert is_quiet("HEAD")


def test_a_submodule_that_is_behind_or_absent_is_reported(bump, git, said):
    bump({"prompts.py": CLOCK})
    git("-C", "shared", "switch", "--quiet", "--detach", "HEAD~1")
    assert "compared as it is checked out" in said("--base", "main")
    git("submodule", "--quiet", "deinit", "--force", "shared")
    assert "not checked out, so it was not compared" in said("--base", "main")
    assert "submodule" not in said("--base", "HEAD")


def test_a_budget_over_a_submodule_that_is_not_checked_out_is_not_kept(bump, project, git, check):
    project({"toolcost.toml": f"{USAGE}monthly-budget = 1e6\nsystem-tokens = 9000\n"})
    assert check()["exit"] == 0
    git("submodule", "--quiet", "deinit", "--force", "shared")
    assert any("the submodule shared is not checked out" in found["message"] for found in check()["findings"])
    project({"toolcost.toml": f'{USAGE}monthly-budget = 1e6\nsystem-tokens = 9000\nexclude = ["shared"]'})
    assert check()["exit"] == 0


def test_everything_is_new_to_the_first_commit(project, git, found, run):
    project(FAULTY)
    git("init", "--quiet")
    git("add", "--all")
    assert found("--tracked", "--base", "HEAD") == [("volatile-prefix", "prompts.py", 7)]
    assert run("check", "--base", "main").exit_code == 2


def test_a_submodule_that_lacks_the_bases_commit_stops_the_comparison(bump, commit, git, run):
    git("update-index", "--cacheinfo", f"160000,{'1' * 40},shared")
    git("commit", "--quiet", "--message=Unpublished")
    commit({})
    result = run("check", "--base", "HEAD~1")
    assert (result.exit_code, f"git fetch origin {'1' * 40}" in " ".join(result.stderr.split())) == (2, True)


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGHUP])
def test_a_cancelled_run_leaves_no_copy_behind(ending, commit, project, tmp_path):
    commit(SOUND)
    project(FAULTY)
    (scratch := tmp_path / "scratch").mkdir()
    stall = "import time, toolcost.cli, toolcost.jobs.check.pipeline as p; p._compared = lambda *_: time.sleep(60)"
    heed = f"import signal; signal.signal({ending.value}, signal.SIG_DFL)"  # `nohup` would have it ignored
    command = [sys.executable, "-c", f"{stall}; {heed}; toolcost.cli.main()", "check", "--base", "main"]
    with subprocess.Popen(command, env=os.environ | {"TMPDIR": str(scratch)}) as process:
        while not list(scratch.glob("toolcost-base-*/*")):
            assert process.poll() is None
            time.sleep(0.02)
        process.send_signal(ending)
    assert (process.returncode, list(scratch.iterdir())) == (128 + ending, [])


def test_git_starts_no_monitor_that_the_repository_names(commit, project, git, is_quiet):
    root = commit(SOUND | {"monitor": "#!/bin/sh\ntouch started\n"})
    (root / "monitor").chmod(0o755)
    git("config", "core.fsmonitor", root / "monitor")
    assert is_quiet()
    assert not (root / "started").exists()


def test_tracked_leaves_out_drafts_and_edits_nothing_that_git_does_not_track(commit, project, found, run):
    root = commit(SOUND | {".gitignore": "tools.py"})
    project(under("draft", FAULTY) | {"tools.py": UNORDERED_TOOLS})
    assert [rule for rule, _, _ in found("--tracked")] == ["unordered-tools"]
    assert found("--tracked", "--base", "HEAD") == []
    run("check", "--tracked", "--fix")
    assert (root / "tools.py").read_text() == UNORDERED_TOOLS
