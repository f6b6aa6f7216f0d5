"""Runs inference on the starting files that the cache cannot answer for, on several cores if there are many."""

import functools
import os
import tempfile
from collections.abc import Generator, Mapping, Sequence
from contextlib import ExitStack, closing
from itertools import takewhile
from pathlib import Path

from msgspec import Struct, msgpack
from msgspec.structs import replace

from toolcost.analysis.answers import Answers, coarsened
from toolcost.analysis.record import Record, decode, encode
from toolcost.analysis.tuning import tuned
from toolcost.config import Wrapper
from toolcost.libraries import discover
from toolcost.model.errors import ToolcostError
from toolcost.providers.vocabulary import count_text
from toolcost.source import workers
from toolcost.source.cache import Cache
from toolcost.source.files import View
from toolcost.source.progress import counted
from toolcost.source.project import Project

FILES_WORTH_WORKERS = 24


class _Setting(Struct, frozen=True):
    """What a worker needs to open the same project."""

    run: bytes  # differs each time, so that a worker never answers from an earlier run's files
    root: bytes
    named: Sequence[str]
    exclude: Sequence[str]
    view: View
    cache: Cache
    crashed: set[str]
    wrappers: dict[str, dict[str, str]]


def infer_all(project: Project, paths: Sequence[str], wrappers: Mapping[str, Wrapper]) -> list[Record]:
    with ExitStack() as stack:
        parallel = len(paths) >= FILES_WORTH_WORKERS and workers.cores() > 1
        if parallel and project.modules.cache.folder is None:  # workers share what they parse through a cache
            project.modules.cache = Cache(stack.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True)))
        project.prefetch(paths)
        records = stack.enter_context(closing(_records(project, paths, wrappers, parallel)))
        return list(counted(records, len(paths), "Analysed"))


def _records(
    project: Project, paths: Sequence[str], wrappers: Mapping[str, Wrapper], parallel: bool
) -> Generator[Record, None, None]:
    done = 0
    if parallel:
        setting = _Setting(
            os.urandom(16),
            os.fsencode(project.files.root),
            project.named,
            project.exclude,
            project.files.view,
            project.modules.cache,
            project.modules.crashed,
            {name: wrapper.given() for name, wrapper in wrappers.items()},
        )
        shared = msgpack.encode(setting)
        jobs = [msgpack.encode((shared, path)) for path in paths]
        with closing(workers.run_all(f"{__name__}:infer_in_worker", jobs)) as replies:
            # A worker parses for itself, so an imported file can kill it. Here, that costs only the file.
            for record in takewhile(bool, map(decode, replies)):
                assert record
                done += 1
                if done == 1:  # the report needs the vocabulary, which can load while the workers run
                    count_text("a")
                yield record
    answers = Answers(project)
    for path in paths[done:]:
        record = _infer(project, answers, path, wrappers)
        yield decode(encode(record)) or replace(record, answers=b"", seen=b"")  # as it would come from the cache


def infer_in_worker(job: bytes) -> bytes:
    shared, path = msgpack.decode(job, type=tuple[bytes, str])
    project, answers, wrappers = _open(shared)
    return encode(_infer(project, answers, path, wrappers, fatal=(ToolcostError, MemoryError))) or b""


@functools.lru_cache(maxsize=1)
def _open(shared: bytes) -> tuple[Project, Answers, dict[str, Wrapper]]:
    from toolcost.source.lowering.job import parse

    setting = msgpack.decode(shared, type=_Setting)
    root = Path(os.fsdecode(setting.root))
    project = Project(root, named=setting.named, exclude=setting.exclude, cache=setting.cache, view=setting.view)
    project.modules.parse, project.modules.crashed = parse, setting.crashed
    return project, Answers(project), {name: Wrapper.model_validate(keys) for name, keys in setting.wrappers.items()}


def _infer(
    project: Project,
    answers: Answers,
    path: str,
    wrappers: Mapping[str, Wrapper],
    fatal: tuple[type[Exception], ...] = (ToolcostError,),
) -> Record:
    view = project.fresh()
    try:
        requests = tuned(lambda: discover.requests_from(view, path, wrappers, named=path in view.named))
    except Exception as error:
        if isinstance(error, fatal) or os.environ.get("TOOLCOST_DEBUG"):
            raise
        detail = f"{type(error).__name__}: {error}".encode(errors="replace").decode()[:200]
        return Record(skipped=view.skipped | {path: f"internal error ({detail}); TOOLCOST_DEBUG=1 shows where"})
    questions = sorted(view.asked)
    record = Record(requests=requests, skipped=view.skipped, questions=questions)
    if not project.modules.crashed.isdisjoint(view.skipped):
        return record
    return replace(record, answers=answers.digest(questions), seen=answers.digest(coarsened(questions)))
