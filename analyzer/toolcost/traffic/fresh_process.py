"""Calls a function of the user's in new processes. Run as a script, this file is such a process."""

import asyncio
import inspect
import json
import os
import subprocess
import sys
import time
import warnings
from collections.abc import Callable, Iterator
from importlib import import_module
from importlib.util import find_spec, module_from_spec, spec_from_file_location
from operator import attrgetter
from pathlib import Path
from tempfile import TemporaryDirectory
from types import ModuleType
from typing import Any

from toolcost.traffic.arguments import request_body

PROCESSES = 8  # a set of two strings keeps its order through all of them once in 128 sets
_CLOCK_OFFSET = 3 * 3600 + 37 * 60 + 11  # seconds between their clocks: the last is over a day ahead
_TIMEOUT = 300
_NOT_IMPORTED = 3  # an exit code


def build_in_fresh_processes(build: Callable[[], object]) -> Iterator[Any]:
    """The request that each process builds."""
    module, name = getattr(build, "__module__", ""), getattr(build, "__qualname__", "<none>")
    file = getattr(sys.modules.get(module), "__file__", None) or getattr(inspect.unwrap(build), "__globals__", {}).get(
        "__file__"
    )
    if "<" in name or not file or inspect.ismethod(build):
        raise TypeError(
            f"cannot import {build!r} in a fresh process: pass a function that is defined at the top level of a "
            "module, not its result, a lambda, a partial, a method or a nested function"
        )
    later = _CLOCK_OFFSET
    for seed in range(PROCESSES):
        try:
            yield _build(module, file, name, seed, seed * later)
        except RuntimeError:
            if not seed * later:
                raise
            later = 0  # signed calls to a live service can fail under a wrong clock
            request = _build(module, file, name, seed, 0)
            warnings.warn(f"{name} fails when the clock is moved, so a date in its prefix may go unseen", stacklevel=4)
            yield request


def _build(module: str, file: str, name: str, seed: int, ahead: int) -> Any:
    path = os.pathsep.join(os.path.abspath(folder) for folder in sys.path)
    with TemporaryDirectory() as folder:
        result = Path(folder, "request.json")
        done = subprocess.run(
            [sys.executable, "-P", __file__, module, file, name, str(ahead), result],
            env=os.environ | {"PYTHONHASHSEED": str(seed + 1), "PYTHONPATH": path},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=_TIMEOUT,
        )
        if done.returncode == _NOT_IMPORTED:
            raise RuntimeError(f"cannot import {name} from {file} in a fresh process:\n{done.stderr[-3000:]}")
        if not result.exists():
            raise RuntimeError(f"{name}() failed in a fresh process:\n{done.stderr[-3000:]}")
        return json.loads(result.read_bytes())


def _load(module: str, file: str) -> ModuleType:
    """By name where that finds the same file; pytest also imports test files that no name leads to."""
    try:
        named = find_spec(module)
    except (ImportError, ValueError):
        named = None
    if named and named.origin and os.path.samefile(named.origin, file):
        return import_module(module)
    spec = spec_from_file_location("__built__" if module == "__main__" else module, file)
    assert spec and spec.loader
    loaded = sys.modules[spec.name] = module_from_spec(spec)
    spec.loader.exec_module(loaded)
    return loaded


def _main(module: str, file: str, name: str, ahead: str, result: str) -> None:
    if int(ahead):
        import time_machine

        time_machine.travel(time.time() + int(ahead)).start()
    try:
        build = attrgetter(name)(_load(module, file))
    except Exception:
        sys.excepthook(*sys.exc_info())
        sys.exit(_NOT_IMPORTED)
    request = build()
    if inspect.iscoroutine(request):
        request = asyncio.run(request)
    Path(result).write_text(json.dumps(request_body(request)), encoding="ascii")


if __name__ == "__main__":
    _main(*sys.argv[1:])
