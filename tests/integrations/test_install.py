import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow
EXAMPLE = Path(__file__).parents[2] / "examples" / "support-agent"

NO_NETWORK = """
import os, pathlib, sys

def refuse(event, args):
    if event in ("socket.connect", "socket.getaddrinfo", "socket.gethostbyname", "socket.sendto"):
        os._exit(99)

sys.addaudithook(refuse)
pathlib.Path(__file__).with_name("loaded").touch()
"""


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_copy_works_with_no_network(source, release, environment, project, tmp_path):
    requirement = f"git+{release.as_uri()}"
    if source == "wheel":
        subprocess.run([sys.executable, "-m", "build", "--wheel", "--outdir", tmp_path, release], check=True)
        (requirement,) = tmp_path.glob("*.whl")
    subprocess.run([environment / "bin/pip", "install", "--quiet", requirement], check=True)
    shutil.rmtree(release)
    shutil.copytree(EXAMPLE, project({}), dirs_exist_ok=True)
    guard = tmp_path / "guard"
    guard.mkdir()
    (guard / "sitecustomize.py").write_text(NO_NETWORK)

    def toolcost(command):
        offline = os.environ | {"PYTHONPATH": str(guard), "TIKTOKEN_CACHE_DIR": str(guard)}
        done = subprocess.run(
            [environment / "bin/toolcost", command, "--format=json"], env=offline, stdout=subprocess.PIPE
        )
        return done.returncode, json.loads(done.stdout or "{}")

    code, report = toolcost("check")
    assert code == 1
    assert [finding["rule"] for finding in report["findings"]] == ["volatile-prefix", "unordered-tools"]
    code, report = toolcost("estimate")
    assert code == 0
    assert report["estimates"][0]["as_written"]["per_month"] > report["estimates"][0]["cached"]["per_month"] > 0
    assert (guard / "loaded").exists()
