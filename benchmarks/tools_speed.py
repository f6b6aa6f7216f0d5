"""Times the whole `toolcost tools` command on generated catalogues of 200 and 2,000 tools.

Exits 1 unless the first takes under two seconds and the second at most twenty times as long.
"""

import json
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median
from typing import Any

REPEATS = 5
ACTIONS = ["get", "fetch", "list", "search", "create", "update", "delete", "archive"]
THINGS = ["order", "invoice", "refund", "parcel", "coupon", "review", "store", "brand", "basket", "account"]
PARTS = ["note", "label", "owner", "status", "history", "address", "payment", "message", "photo", "limit"]
WORDS = [*THINGS, *PARTS, "the", "a", "of", "when", "with", "newest", "matching", "returned", "first", "only"]


def catalogue(size: int) -> list[dict[str, Any]]:
    """Tools of about 300 tokens from few words, so that many share words and many are look-alikes."""
    chance = random.Random(size)

    def sentence() -> str:
        return " ".join(chance.choices(WORDS, k=12)).capitalize() + "."

    def tool(server: str, action: str, thing: str, part: str) -> dict[str, Any]:
        fields = {
            name: {"type": "string", "title": name.title(), "description": sentence()}
            for name in [f"{thing}_id", *chance.sample(PARTS, 5)]
        }
        fields["page"] = {"type": "integer", "description": "The page of results to return, counting from one."}
        return {
            "name": f"{server}__{action}_{thing}_{part}",
            "description": f"{action.title()} the {part} of one {thing}. {sentence()} {sentence()}",
            "inputSchema": {"type": "object", "properties": fields, "required": [f"{thing}_id"]},
        }

    names = [(s, a, t, p) for s in ("east", "west", "north") for a in ACTIONS for t in THINGS for p in PARTS]
    return [tool(*name) for name in chance.sample(names, size)]


def seconds(size: int) -> float:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "tools.json").write_text(json.dumps({"tools": catalogue(size)}), encoding="utf-8")
        command = [sys.executable, "-m", "toolcost", "tools", "tools.json", "--model", "claude-sonnet-4-6"]
        # An installed copy has bytecode, which the first run writes. No run finds an earlier one's analysis.
        environment = os.environ | {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": str(Path(folder, "bytecode"))}
        times = []
        for repeat in range(1 + REPEATS):
            environment["XDG_CACHE_HOME"] = str(Path(folder, f"cache{repeat}"))
            start = time.perf_counter()
            subprocess.run(command, cwd=folder, env=environment, check=True, stdout=subprocess.DEVNULL)
            times.append(time.perf_counter() - start)
    return median(times[1:])


if __name__ == "__main__":
    small, large = seconds(200), seconds(2000)
    print(f"200 tools: {small:.2f} s\n2,000 tools: {large:.2f} s ({large / small:.1f} times as long)")
    sys.exit(small >= 2 or large > 20 * small)
