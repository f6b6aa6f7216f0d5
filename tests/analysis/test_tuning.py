import gc
import sys

import pytest

from toolcost.analysis.tuning import tuned


def test_the_interpreter_is_left_as_it_was():
    before = sys.getrecursionlimit(), gc.get_threshold()
    with pytest.raises(ZeroDivisionError):
        tuned(lambda: 1 / 0)
    assert (sys.getrecursionlimit(), gc.get_threshold()) == before


def test_deep_calls_do_not_map_memory_again_and_again():
    """On Python 3.11 these take about 12,000 page faults without the large frame, and under 100 with it."""
    resource = pytest.importorskip("resource")

    def descend(depth):
        return depth and descend(depth - 1)

    before = resource.getrusage(resource.RUSAGE_SELF).ru_minflt
    tuned(lambda: sum(descend(800) for _ in range(600)))
    assert resource.getrusage(resource.RUSAGE_SELF).ru_minflt - before < 1000
