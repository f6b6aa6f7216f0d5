"""Times `toolcost check` beside pcdlint on five applications, and after two edits to one of them.

    python benchmarks/application_speed.py CLONES

CLONES holds a git clone of each, named OWNER+NAME or OWNER+NAME/repo. Their code is copied to a scratch folder, and
never run. Needs Linux, for the memory figure. Exits with 1 if a target is missed.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from check_speed import measure, peers_in

APPLICATIONS = {
    "bytedance/trae-agent": ("e839e559ac61bdd0e057c375dd1dee391fee797d", "trae_agent"),
    "amaiya/patchpal": ("f8a936ae7cb5ac7f8c22fdba02b84545db7457dc", "patchpal"),
    "browser-use/browser-use": ("85ddbfedf609166b2d2c76c3d80506649fee82a9", "browser_use"),
    "Aider-AI/aider": ("5dc9490bb35f9729ef2c95d00a19ccd30c26339c", "aider", ":!aider/website"),
    "HKUDS/nanobot": ("3852956a71a907e0db546e5cde05ffd5b8097671", "nanobot"),
}
# Of the last application: the file, what is added to it, and the most that a run may then take of a cold one's time.
EDITS = {
    "a file that no agent reads": ("nanobot/__main__.py", "\nedited = 1\n", 0.2),
    "the main prompt": ("nanobot/templates/agent/identity.md", "\nAnswer briefly.\n", 0.5),
}
MOST_BYTES = 1e9
CHECK: list[str | Path] = [Path(sys.executable).with_name("toolcost"), "check", "--format", "json"]


def unpack(clones: Path, name: str, target: Path) -> None:
    clone = clones / name.replace("/", "+")
    clone = clone / "repo" if (clone / "repo").is_dir() else clone
    archive = subprocess.run(["git", "-C", clone, "archive", *APPLICATIONS[name]], capture_output=True, check=True)
    target.mkdir()
    subprocess.run(["tar", "-x", "-C", target], input=archive.stdout, check=True)


def report(folder: Path, cache: Path) -> bytes:
    return subprocess.run(
        CHECK, cwd=folder, env={**os.environ, "XDG_CACHE_HOME": str(cache)}, capture_output=True
    ).stdout


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("clones", type=Path)
    parser.add_argument("--peers", type=Path, help="a virtual environment that holds pcdlint")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        scratch, rows = Path(folder), []
        pcdlint = peers_in(options.peers, scratch) / "bin/pcdlint"
        print("| Application | pcdlint, s | toolcost, s | Peak, GB |\n|---|--:|--:|--:|")
        for number, name in enumerate(APPLICATIONS):
            code, cache = scratch / f"code{number}", scratch / f"cache{number}"
            unpack(options.clones, name, code)
            peer, (cold, peak) = measure([pcdlint, "."], code, cache)[0], measure(CHECK, code, cache)
            rows.append((peer, cold, peak))
            print(f"| {name} | {peer:.1f} | {cold:.1f} | {peak / 1e9:.2f} |", flush=True)
        theirs, ours = (sum(row[column] for row in rows) for column in (0, 1))
        print(f"| All | {theirs:.1f} | {ours:.1f} | |\n")
        is_missed = ours > theirs or any(peak > MOST_BYTES for _, _, peak in rows)
        for what, (path, added, target) in EDITS.items():
            with (code / path).open("a") as file:
                file.write(added)
            seconds = measure(CHECK, code, cache)[0]
            print(f"After an edit to {what}: {seconds:.1f} s, {seconds / cold:.2f} of a cold run; target {target}")
            is_missed |= seconds > cold * target
        is_same = report(code, cache) == report(code, scratch / "empty")
        print(f"The report is {'that' if is_same else 'NOT that'} of a cold run.")
    return int(is_missed or not is_same)


if __name__ == "__main__":
    sys.exit(main())
