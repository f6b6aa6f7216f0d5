"""Sets the interpreter up for inference, which recurses deeply and makes millions of objects."""

import gc
import sys
from collections.abc import Callable
from typing import TypeVar

from toolcost.source.limits import OBJECTS_BETWEEN_COLLECTIONS

T = TypeVar("T")
_RECURSION_LIMIT = 20_000
_FRAME_WORDS = 1 << 17


def tuned(work: Callable[[], T]) -> T:
    limit, thresholds = sys.getrecursionlimit(), gc.get_threshold()
    sys.setrecursionlimit(max(limit, _RECURSION_LIMIT))
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    try:
        return _in_large_frame(work)
    finally:
        sys.setrecursionlimit(limit)
        gc.set_threshold(*thresholds)


def _in_large_frame(work: Callable[[], T]) -> T:
    """CPython maps a block of memory when a call overflows the last, and frees it on return.

    A frame this large gets a block with room for all the calls that it makes, and spare stack is always harmless.
    Without it, a cold check of trae-agent takes 8.1 s of CPU on Python 3.11, against 6.8 s.
    """
    return work()


_in_large_frame.__code__ = _in_large_frame.__code__.replace(co_stacksize=_FRAME_WORDS)
