import os
import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path

import pytest

from tests.drift.drift import ENVIRONMENTS


@pytest.fixture(scope="session")
def python_of(tmp_path_factory):
    folder = Path(os.environ.get("TOOLCOST_DRIFT_ENVIRONMENTS") or tmp_path_factory.mktemp("environments")).absolute()

    @cache
    def python_of(name):
        python = folder / name / "bin" / "python"
        if not python.exists():
            subprocess.run([sys.executable, "-m", "venv", folder / name], check=True)
            install = [python, "-m", "pip", "install", "--quiet", "--no-compile", *ENVIRONMENTS[name]["packages"]]
            if subprocess.run(install).returncode:
                shutil.rmtree(folder / name)
                pytest.fail(f"the environment {name} could not be installed")
        return python

    return python_of
