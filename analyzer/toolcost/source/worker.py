"""The program that a worker process runs. It ends when its parent closes the pipe or dies."""

import gc
import os
import signal
import sys
import warnings
from contextlib import suppress
from pkgutil import resolve_name

from toolcost.source.limits import MAX_WORKER_BYTES, OBJECTS_BETWEEN_COLLECTIONS
from toolcost.source.workers import receive, send


def _confine() -> None:
    if sys.platform != "win32":
        import resource

        for kind, most in ((resource.RLIMIT_CORE, 0), (resource.RLIMIT_AS, MAX_WORKER_BYTES)):
            with suppress(ValueError, OSError):  # it is lower already, or the system has no such limit
                resource.setrlimit(kind, (most, most))


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides
    warnings.simplefilter("ignore")
    _confine()
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # a stray print must not corrupt the answers
    for name in sys.argv[1:]:
        resolve_name(name)
    send(answers, b"ready")
    while (function := receive(sys.stdin.buffer)) and (job := receive(sys.stdin.buffer)) is not None:
        send(answers, resolve_name(function.decode())(job))


if __name__ == "__main__":
    main()
