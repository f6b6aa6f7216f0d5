"""Generated programs are run under different hash seeds, clocks and directory orders, and compared with inference.

TOOLCOST_ORACLE_PROGRAMS and TOOLCOST_ORACLE_SEED give a longer or another run.
"""

import json
import os
import subprocess
import sys
from pathlib import Path
from unittest import mock

import pytest
from hypothesis import HealthCheck, given, seed, settings

from tests.infer.programs import programs
from tests.infer.revealing import infer
from toolcost.infer.machine import Machine
from toolcost.infer.snapshot import Snapshot
from toolcost.infer.values import Const, Map, Seq, Text
from toolcost.model.cause import Varies
from toolcost.model.traced import facts_within

WORLDS = 8
FILES = {f"files/{name}.txt": "" for name in "abc"}


@pytest.fixture(scope="module")
def run_everywhere():
    """One interpreter for each world, kept for all programs, since a hash seed is fixed at start-up."""
    worlds = [
        subprocess.Popen(
            [sys.executable, Path(__file__).with_name("world.py"), str(number)],
            env=os.environ | {"PYTHONHASHSEED": str(number + 1)},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        for number in range(WORLDS)
    ]

    def run(source, repeats=1):
        for world in worlds:
            print(json.dumps([source, repeats]), file=world.stdin, flush=True)
        return [result for world in worlds for result in json.loads(world.stdout.readline())]

    yield run
    for world in worlds:
        world.communicate()


class NotExactError(Exception):
    pass


def exact(value):
    """The Python value, if inference calls it wholly known."""
    match value:
        case Const(constant):
            return constant
        case Seq(kind="list" | "tuple") if value.value.certain and not value.value.causes:
            return [exact(item) for item in value.value.values]
        case Map() if not (value.value.others or value.value.causes):
            entries = value.value.known.values()
            if not any(entry.optional for entry in entries):
                return {exact(entry.key): exact(entry.value) for entry in entries}
    raise NotExactError


def known_start(value):
    return value.parts[0] if isinstance(value, Text) and isinstance(value.parts[0], str) else ""


def disagreement(root, run_everywhere, source):
    """What inference claims of the program that its runs contradict."""

    def observe(call):
        value = call.arg(0)
        try:
            known = json.dumps(exact(value))
        except NotExactError:
            known = None
        facts = list(facts_within(Snapshot(call.machine).take(value, call.place)))
        warned = any(found.cause.varies is not Varies.DAY for x in facts for found in x.variations)
        flagged = any(x.variations or x.unresolved or x.optional for x in facts)
        return known, known_start(value), warned, flagged

    # A value behind an undecided test may be one that no world reaches, so its cause cannot be called false.
    with mock.patch.object(Machine, "fork", autospec=True, side_effect=Machine.fork) as fork:
        (((known, start, warned, flagged),),) = infer(root, observe).values()
    results = set(run_everywhere(source))
    if known is not None and results != {known}:
        return f"called {known}, but is {results}"
    if start and not all(json.loads(result).startswith(start) for result in results):
        return f"said to start with {start!r}, but is {results}"
    if len(results) > 1 and not (flagged or fork.called):
        return f"neither reported nor unknown, but is {results}"
    if warned and not fork.called and len(results) == 1 == len(set(run_everywhere(source, repeats=16))):
        return f"reported, but is always {results}"
    return None


@seed(int(os.environ.get("TOOLCOST_ORACLE_SEED", 1)))
@settings(
    max_examples=int(os.environ.get("TOOLCOST_ORACLE_PROGRAMS", 100)),
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
@given(programs())
def test_inference_agrees_with_execution(project, run_everywhere, source):
    assert disagreement(project(FILES | {"main.py": source}), run_everywhere, source) is None
