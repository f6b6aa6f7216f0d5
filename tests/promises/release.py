"""Writes what a release makes of a stored project: RELEASE_PYTHON tests/promises/release.py tests/promises/v1

Run it once for each release, with that release installed. The files under `written/` never change afterwards.
"""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from toolcost import cli
from toolcost.config import load_settings
from toolcost.testing import prefix_hash

COMMANDS = {
    "check": ["check"],
    "estimate": ["estimate"],
    "numbers": ["estimate", "--tools", "60", "--tokens-per-tool", "130", "--steps", "12", "--input-price", "3"],
    "tools": ["tools"],
    "replay": ["replay", "log.jsonl"],
}


def main(folder):
    def write(name, value):
        (folder / "written" / f"{name}.json").write_text(json.dumps(value, indent=1) + "\n")

    def output(*arguments):
        return subprocess.run([sys.executable, "-m", "toolcost", *arguments], stdout=subprocess.PIPE, text=True).stdout

    with TemporaryDirectory() as scratch:
        os.chdir(shutil.copytree(folder / "project", Path(scratch, "project")))
        for name, arguments in COMMANDS.items():
            write(name, json.loads(output(*arguments, "--format", "json")))
        write("hashes", list(map(prefix_hash, json.loads(Path("requests.json").read_text()))))
        write("settings", settings_of_agents(Path.cwd()))
        write("flags", {name: flags_of(cli.main.get_command(None, name)) for name in cli.main.list_commands(None)})


def settings_of_agents(root):
    settings = load_settings(root)
    budgets = {"monthly_budget", "max_monthly_increase"}  # these are tested through their findings
    agents = {"support": "support.py", "triage": "support.py", "review": "review.py"}
    return {
        name: settings.for_agent(name, path).model_dump(mode="json", exclude=budgets) for name, path in agents.items()
    }


def flags_of(command):
    choices = {flag: getattr(option.type, "choices", ()) for option in command.params for flag in option.opts}
    return {flag: list(values) for flag, values in choices.items() if flag.startswith("--")}


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
