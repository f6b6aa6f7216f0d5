"""Runs the oracle's programs, one JSON line each, in every deployment, with this world's clock and directory order."""

import builtins
import datetime
import json
import random
import sys
from types import ModuleType, SimpleNamespace

NUMBER = int(sys.argv[1])
DEPLOYMENTS = 8  # every combination of the flags


def run(code, repeat, deployment):
    chance, revealed = random.Random(f"{NUMBER}/{repeat}"), []
    moment = datetime.datetime(2026, 5, 6) + datetime.timedelta(seconds=chance.uniform(0, 86_000))
    clock = SimpleNamespace(now=lambda: moment)
    modules = {
        "datetime": SimpleNamespace(datetime=clock),
        "os": SimpleNamespace(listdir=lambda _: chance.sample(["a.txt", "b.txt", "c.txt"], 3)),
        "probe": SimpleNamespace(
            reveal=revealed.append,
            flags=[bool((deployment >> bit) & 1) for bit in range(3)],
            rows=["x", "y", "z"][: (deployment + deployment // 4) % 4],
        ),
    }

    def imported(name, *rest):
        if name not in modules and f"{name}.py" in code:
            load(name, f"{name}.py")
        return modules.get(name) or builtins.__import__(name, *rest)

    def load(name, path):
        module = modules[name] = sys.modules[name] = ModuleType(name)
        module.__builtins__ = vars(builtins) | {"__import__": imported}
        exec(code[path], vars(module))

    load("__main__", "main.py")
    return json.dumps(revealed[0])


for line in sys.stdin:
    files, repeats = json.loads(line)
    code = {path: compile(source, path, "exec") for path, source in files.items()}
    print(json.dumps([[run(code, repeat, x) for x in range(DEPLOYMENTS)] for repeat in range(repeats)]), flush=True)
