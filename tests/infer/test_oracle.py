"""Generated programs are run under different hash seeds, clocks and directory orders, and compared with inference.

Each is inferred in every mode of walking. TOOLCOST_ORACLE_PROGRAMS and TOOLCOST_ORACLE_SEED give a longer or another
run. With the first, a failing program is also cut down, which takes minutes.
"""

import json
import os
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple
from unittest import mock

import pytest
from hypothesis import HealthCheck, Phase, given, seed, settings

from tests.infer.allowing import allows
from tests.infer.programs import programs
from tests.infer.revealing import infer, shown
from tests.modes import MODES, walking
from toolcost.infer.snapshot import Snapshot
from toolcost.infer.state.machine import Machine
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

    def run(files, repeats=1):
        """For each deployment, the results that it gives in any world."""
        for world in worlds:
            print(json.dumps([files, repeats]), file=world.stdin, flush=True)
        runs = [results for world in worlds for results in json.loads(world.stdout.readline())]
        return [set(results) for results in zip(*runs, strict=True)]

    yield run
    for world in worlds:
        world.communicate()


class Claim(NamedTuple):
    shown: str
    refuted_by: list  # results that the value does not allow
    warned: bool
    flagged: bool
    forked: bool = False


def claim_about(root, results):
    def observe(call):
        value = call.arg(0)
        facts = list(facts_within(Snapshot(call.machine).take(value, call.place)))
        return Claim(
            shown(call.machine, value),
            refuted_by=[result for result in sorted(results) if not allows(value, json.loads(result))],
            warned=any(found.cause.varies is not Varies.DAY for x in facts for found in x.variations),
            flagged=any(x.variations or x.unresolved or x.optional for x in facts),
        )

    with mock.patch.object(Machine, "fork", autospec=True, side_effect=Machine.fork) as fork:
        ((claim,),) = infer(root, observe).values()
    return claim._replace(forked=fork.called)


def disagreements(root, run_everywhere, files):
    """What inference claims of the program that its runs, or another mode of walking, contradict."""
    by_deployment = run_everywhere(files)
    results, unsteady, claims = set().union(*by_deployment), [x for x in by_deployment if len(x) > 1], {}
    for mode in MODES:
        with walking(mode):
            claim = claims[mode] = claim_about(root, results)
        if claim.refuted_by:
            yield f"{mode}: called {claim.shown}, but is {claim.refuted_by[0]}"
        if unsteady and not claim.flagged:
            yield f"{mode}: {claim.shown} is neither reported nor unknown, but is {unsteady[0]}"
        # A value behind an undecided test may be one that no world reaches, so its cause cannot be called false.
        if claim.warned and not claim.forked and len(results) == 1 == len(set().union(*run_everywhere(files, 16))):
            yield f"{mode}: {claim.shown} is reported, but is always {results}"
    remembered = {mode: claims[mode].shown for mode in ("no call remembered", "as shipped", "every call remembered")}
    if len(set(remembered.values())) > 1:
        yield f"remembering changes the value: {remembered}"


@seed(int(os.environ.get("TOOLCOST_ORACLE_SEED", 1)))
@settings(
    max_examples=int(os.environ.get("TOOLCOST_ORACLE_PROGRAMS", 80)),
    deadline=None,
    database=None,
    phases=[Phase.generate, *[Phase.shrink] * ("TOOLCOST_ORACLE_PROGRAMS" in os.environ)],
    suppress_health_check=list(HealthCheck),
)
@given(programs())
def test_inference_agrees_with_execution(project, run_everywhere, files):
    assert list(disagreements(project(FILES | files), run_everywhere, files)) == []
