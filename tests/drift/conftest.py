import os
from functools import partial
from pathlib import Path

import pytest

from tests.drift.environments import python_in


@pytest.fixture(scope="session")
def python_of(tmp_path_factory):
    folder = os.environ.get("TOOLCOST_DRIFT_ENVIRONMENTS") or tmp_path_factory.mktemp("environments")
    return partial(python_in, Path(folder).absolute())
