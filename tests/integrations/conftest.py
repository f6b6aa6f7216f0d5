import shutil
import subprocess
import sys
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).parents[2]
SHIPPED = ["analyzer", "rules", "pyproject.toml", "README.md", "LICENSE", ".pre-commit-hooks.yaml", "action.yml"]


@pytest.fixture
def release(git, tmp_path):
    """A git repository of the files as they are now, committed or not."""
    folder = tmp_path / "release"
    git("init", "--quiet", folder)
    for name in SHIPPED:
        if (CHECKOUT / name).is_dir():
            shutil.copytree(CHECKOUT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
        else:
            shutil.copy(CHECKOUT / name, folder)
    git("-C", folder, "add", "--all")
    git("-C", folder, "commit", "--quiet", "--message=Release")
    return folder


@pytest.fixture(scope="session")
def shared_environment(tmp_path_factory):
    folder = tmp_path_factory.mktemp("runner") / "toolcost"
    subprocess.run([sys.executable, "-m", "venv", folder], check=True)
    return folder


@pytest.fixture
def environment(shared_environment):
    """A virtual environment without toolcost. Its dependencies stay from test to test, as they are slow to install."""
    subprocess.run([shared_environment / "bin/pip", "uninstall", "--quiet", "--yes", "toolcost"], check=True)
    return shared_environment


@pytest.fixture(autouse=True)
def quick_installs(monkeypatch):
    monkeypatch.setenv("PIP_COMPILE", "false")
    monkeypatch.setenv("PIP_DISABLE_PIP_VERSION_CHECK", "true")
