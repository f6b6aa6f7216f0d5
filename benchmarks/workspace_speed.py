"""Times `toolcost check` on workspaces of five and of fifty services.

    python benchmarks/workspace_speed.py

Each is a git repository with the shared library of examples/workspace. A service has its own settings and budget,
AGENTS agents, and MODULES further files. All use the same file and function names, as services made from one template
do, and all have the same fault. Exits with 1 if fifty take more than MOST_RATIO times as long as five.
"""

import os
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

EXAMPLE = Path(__file__).parents[1] / "examples/workspace"
SIZES = 5, 50
AGENTS, MODULES, ROUNDS = 3, 20, 3
MOST_RATIO = 12
HELPER = (
    "def step_{0}(order):\n    lines = [line for line in order.lines if line.kind == {0}]\n    return len(lines)\n\n\n"
)
PROMPTS = """\
from datetime import datetime

from shop_voice import system_text as shared


def system_text(role):
    return f"{{datetime.now()}} Service {0}. {{shared(role)}}"
"""
MAIN = """\
from {0}.agent_{1} import support as agent_{1}


def handle_{1}(request):
    return agent_{1}(request.text, print)
"""


def build(root: Path, services: int) -> None:
    shutil.copytree(EXAMPLE / "libs", root / "libs")
    shutil.copy(EXAMPLE / "pyproject.toml", root)
    template = EXAMPLE / "services/support"
    agent = (template / "src/support/agent.py").read_text()
    for number in range(services):
        name = f"service_{number}"
        (package := root / "services" / name / "src" / name).mkdir(parents=True)
        (package.parents[1] / "pyproject.toml").write_text(
            (template / "pyproject.toml").read_text().replace("support", name)
        )
        files = {"__init__": "", "prompts": PROMPTS.format(number)}
        files["main"] = "\n\n".join(MAIN.format(name, index) for index in range(AGENTS))
        for index in range(AGENTS):
            files[f"agent_{index}"] = agent.replace("shop_voice", f"{name}.prompts").replace(
                "orders", f"{name} {index}"
            )
        for index in range(MODULES):
            files[f"module_{index}"] = f"# {name} {index}\n" + "".join(map(HELPER.format, range(40)))
        for module, text in files.items():
            (package / f"{module}.py").write_text(text)
    identity = "-c", "user.name=benchmark", "-c", "user.email=benchmark@example.invalid"
    for command in (["init", "--quiet"], ["add", "--all"], [*identity, "commit", "--quiet", "--message=Start"]):
        subprocess.run(["git", *command], cwd=root, check=True)


def timed(root: Path, cache: Path, *args: str) -> tuple[float, float]:
    """Wall seconds, and the processor seconds of the command and its workers."""
    command = [Path(sys.executable).with_name("toolcost"), "check", "--fail-on=never", *args]
    started, used = time.perf_counter(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    environment = os.environ | {"XDG_CACHE_HOME": str(cache)}
    subprocess.run(command, cwd=root, env=environment, stdout=subprocess.DEVNULL, check=True)
    return time.perf_counter() - started, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - used


def one_round(root: Path, cache: Path) -> dict[str, tuple[float, float]]:
    times = {"Cold": timed(root, cache), "With nothing changed": timed(root, cache)}
    edited = root / "services/service_0/src/service_0/prompts.py"
    original = edited.read_text()
    edited.write_text(original.replace("Service", "The service"))
    times["`--base`, after an edit to one prompt"] = timed(root, cache, "--base=HEAD")
    edited.write_text(original)
    return times


def main() -> int:
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        for size in SIZES:
            build(scratch / str(size), size)
        rounds = [
            {size: one_round(scratch / str(size), scratch / f"cache-{size}-{number}") for size in SIZES}
            for number in range(ROUNDS)
        ]
    print("| `toolcost check` | 5 services | 50 services | Ratio | Ratio of processor time |\n|---|---|---|---|---|")
    ratios = []
    for name in rounds[0][SIZES[0]]:
        (few, few_used), (many, many_used) = (
            map(statistics.median, zip(*(each[size][name] for each in rounds), strict=True)) for size in SIZES
        )
        ratios.append(many / few)
        print(f"| {name} | {few:.2f} s | {many:.2f} s | {many / few:.1f} | {many_used / few_used:.1f} |")
    return int(max(ratios) > MOST_RATIO)


if __name__ == "__main__":
    sys.exit(main())
