import subprocess

import pytest

from toolcost.model.errors import ToolcostError
from toolcost.source.project import Project
from toolcost.source.root import find_root


def walked(root, *paths, exclude=()):
    return Project(root, exclude=exclude).search.under(paths or [""]).python


def git(root, *arguments):
    subprocess.run(["git", *arguments], cwd=root, check=True, capture_output=True)


def test_only_the_projects_own_code_is_walked(project):
    others = "tests/a.py app/test_a.py app/a_test.py conftest.py .tox/a.py env/pyvenv.cfg env/a.py node_modules/a.py"
    root = project(dict.fromkeys([*others.split(), "app/a.py", "app/contest.py", "venv/a.py"], ""))
    assert walked(root) == ["app/a.py", "app/contest.py", "venv/a.py"]


@pytest.mark.parametrize("in_git", [True, False], ids=["git", "no git"])
def test_what_git_ignores_is_left_out_unless_named(project, in_git):
    names = ["a.py", "a_pb2.py", "build/b.py", "build/c/d.py", "app/keep_pb2.py", "app/local.py", "local.py"]
    rules = {".gitignore": b"\xef\xbb\xbfbuild/\r\n*_pb2.py\r\n!\r\n", "app/.gitignore": "!keep_pb2.py\n/local.py"}
    root = project(dict.fromkeys(names, "") | rules)
    if in_git:
        git(root, "init")
    assert walked(root) == ["a.py", "app/keep_pb2.py", "local.py"]
    assert walked(root, "app") == ["app/keep_pb2.py"]
    assert walked(root, "build", "a_pb2.py") == ["a_pb2.py", "build/b.py", "build/c/d.py"]


def test_a_tracked_file_is_walked_despite_an_ignore_rule(project):
    root = project({".gitignore": "lib/", "lib/a.py": "", "lib/b.py": ""})
    git(root, "init")
    git(root, "add", "--force", "lib/a.py")
    assert walked(root) == ["lib/a.py"]


def test_a_project_inside_an_ignored_folder_is_walked(project):
    root = project({".gitignore": "scratch/", "scratch/app/a.py": ""})
    git(root, "init")
    assert walked(root / "scratch/app") == walked(root / "scratch/app", "") == ["a.py"]
    assert walked(root / "scratch") == ["app/a.py"]


@pytest.mark.parametrize("pattern", ["scripts/**", "scripts", "scripts/", "./scripts", "**/b.py", "scripts/*.py"])
def test_exclude(project, pattern):
    root = project({"a.py": "", "scripts/b.py": ""})
    assert walked(root, exclude=[pattern]) == ["a.py"]
    assert walked(root, "scripts/b.py", exclude=[pattern]) == ["scripts/b.py"]


def test_a_named_folder_is_walked_whatever_would_leave_it_out(project):
    root = project(dict.fromkeys(["tests/test_a.py", ".hidden/b.py", "scripts/c.py", "scripts/c_pb2.py"], ""))
    found = walked(root, "tests", ".hidden", "scripts", exclude=["scripts/**", "*_pb2.py"])
    assert found == [".hidden/b.py", "scripts/c.py", "tests/test_a.py"]


def test_links_add_no_loops_and_no_second_copies(project):
    root = project({"app/a.py": ""})
    (root / "app/again").symlink_to(root)
    (root / "alias.py").symlink_to("app/a.py")
    assert walked(root) == ["app/a.py"]


def test_the_root_is_the_repository_or_else_the_outermost_workspace(project):
    root = project({"pyproject.toml": "", "a/pyproject.toml": "", "a/src/m.py": "", "b/m.py": ""})
    assert find_root(["a/src/m.py"]) == root / "a"
    assert find_root(["a/src", "b"]) == find_root([]) == root
    project({"pyproject.toml": "[tool.uv.workspace]"})
    assert find_root(["a/src/m.py"]) == root
    project({"pyproject.toml": None})
    git(root, "init")
    assert find_root(["a/src/m.py"]) == root
    project({".gitignore": "*"})
    assert find_root(["a/src/m.py"]) == root / "a"


def test_with_no_marker_the_root_is_the_current_folder_or_the_paths_own(project, monkeypatch):
    root = project({"a/m.py": "", "b/m.py": ""})
    assert find_root(["a/m.py"]) == root
    monkeypatch.chdir(root / "b")
    assert find_root(["../a/m.py"]) == root / "a"


def test_a_missing_path_is_an_error(project):
    with pytest.raises(ToolcostError, match=r"nowhere\.py: no such file"):
        find_root(["nowhere.py"])
