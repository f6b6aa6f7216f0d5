"""Replays a 100 MB and a 1 GB log, and checks that memory stays flat and time grows with the size.

python benchmarks/replay_memory.py [SMALL_MB]    (Linux or macOS; needs ten times that much free disk)
"""

import json
import os
import subprocess
import sys
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

MOST_MEGABYTES = 300
MOST_TIMES_SLOWER = 12
STEPS, AT_ONCE = 8, 20
SCHEMA = {"type": "object", "properties": {"id": {"type": "string", "description": "The record to use."}}}
TOOLS = [
    {"name": f"tool_{n}", "description": f"Works on records of kind {n}. " * 8, "input_schema": SCHEMA}
    for n in range(20)
]
POLICY = "Check each record before you change it, and say what you did. " * 150
WORDS = POLICY.split()


def lines() -> Iterator[str]:
    """Interleaved runs on two kinds of cache, with tool results that never repeat and a clock in every fifth run."""
    chance, clock = Random(0), count(1_796_000_000)
    for first in count(0, AT_ONCE):
        runs = {run: [{"role": "user", "content": f"Look into case {run}."}] for run in range(first, first + AT_ONCE)}
        for step in range(STEPS):
            for run, messages in runs.items():
                at = next(clock)
                system = f"It is {at}. {POLICY}" if run % 5 == 0 else POLICY
                body = {"model": "claude-sonnet-4-6", "system": system, "cache_control": {"type": "ephemeral"}}
                if run % 2:
                    body = {"model": "gpt-4.1", "instructions": system}
                body |= {"tools": TOOLS, "input" if run % 2 else "messages": messages}
                yield json.dumps({"at": at, "request": body}) + "\n"
                result = " ".join(chance.choices(WORDS, k=1000))
                messages += [{"role": "assistant", "content": f"Step {step}."}, {"role": "user", "content": result}]


def measure(megabytes: int) -> tuple[float, float]:
    """Seconds of processor time, and the peak of memory in MB."""
    with TemporaryDirectory() as folder:
        with Path(folder, "log.jsonl").open("w") as log:
            written = 0
            for line in lines():
                if (written := written + log.write(line)) >= megabytes * 10**6:
                    break
        command = [sys.executable, "-m", "toolcost", "replay", "log.jsonl", "--output", "json:report.json"]
        process = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit("replay failed")
    seconds, peak = usage.ru_utime + usage.ru_stime, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6
    print(f"{megabytes:>6,} MB of log: {seconds:6.1f} s, {peak:4.0f} MB of memory", flush=True)
    return seconds, peak


if __name__ == "__main__":
    small = int(sys.argv[1]) if len(sys.argv) > 1 else 100
    (short, _), (long, peak) = measure(small), measure(10 * small)
    print(f"ten times the log took {long / short:.1f} times as long")
    sys.exit(peak >= MOST_MEGABYTES or long > MOST_TIMES_SLOWER * short)
