"""Makes the virtual environments of environments.toml. As a script, it makes them all in the folder given."""

import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

ENVIRONMENTS = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))


def python_in(folder, name):
    python = folder / name / "bin" / "python"
    if not python.exists():
        subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder / name], check=True)
        # uv takes a tenth of pip's time over these, and unpacks once what several environments share.
        install = [sys.executable, "-m", "uv", "pip", "install", "--python", python, "--quiet"]
        if subprocess.run([*install, *ENVIRONMENTS[name]["packages"]]).returncode:
            shutil.rmtree(folder / name)
            raise RuntimeError(f"the environment {name} could not be installed")
    return python


if __name__ == "__main__":
    for environment in ENVIRONMENTS:
        python_in(Path(sys.argv[1]).absolute(), environment)
