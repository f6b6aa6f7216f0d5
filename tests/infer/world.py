"""Runs the oracle's programs, one JSON line each, with this world's clock, directory order and outside facts."""

import builtins
import datetime
import json
import random
import sys
from types import SimpleNamespace

NUMBER = int(sys.argv[1])


def run(source, repeat):
    chance, revealed = random.Random(f"{NUMBER}/{repeat}"), []
    moment = datetime.datetime(2026, 5, 6) + datetime.timedelta(seconds=chance.uniform(0, 86_000))
    clock = SimpleNamespace(now=lambda: moment)
    modules = {
        "datetime": SimpleNamespace(datetime=clock),
        "os": SimpleNamespace(listdir=lambda _: chance.sample(["a.txt", "b.txt", "c.txt"], 3)),
        "probe": SimpleNamespace(
            reveal=revealed.append,
            # Every combination of the flags occurs in some world.
            flags=[bool((NUMBER >> bit) & 1) for bit in range(3)],
            rows=["x", "y", "z"][: chance.randrange(4)],
        ),
    }

    def imported(name, *rest):
        return modules.get(name) or builtins.__import__(name, *rest)

    exec(source, {"__name__": "__main__", "__builtins__": vars(builtins) | {"__import__": imported}})
    return json.dumps(revealed[0])


for line in sys.stdin:
    source, repeats = json.loads(line)
    print(json.dumps([run(source, repeat) for repeat in range(repeats)]), flush=True)
