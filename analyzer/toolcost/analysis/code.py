"""Every request in the Python files under some paths. The cache is tried for all of them, then for each."""

from collections.abc import Mapping

from toolcost.analysis.answers import Answers, coarsened
from toolcost.analysis.record import Record, decode, encode
from toolcost.config import Wrapper
from toolcost.source.cache import Cache, digest
from toolcost.source.ignores import MAY_HOLD_IGNORE, Ignore
from toolcost.source.project import Project


def analyse_code(project: Project, paths: list[str], wrappers: Mapping[str, Wrapper], cache: Cache) -> Record:
    answers = Answers(project)
    options = repr([(name, wrapper.given()) for name, wrapper in wrappers.items()])
    key = digest(options, repr(project.named), *paths, *map(project.files.digest, paths))
    if (stored := decode(cache.get("project", key))) and stored.is_current(answers):
        return stored

    project.modules.expect_parsing()
    # These imports are most of the start-up time.
    from toolcost.analysis.inference import infer_all
    from toolcost.analysis.starts import starting_files
    from toolcost.libraries.discover import merge

    starts = starting_files(project, paths, wrappers, cache)
    keys = {path: digest(options, path, str(path in project.named), project.files.digest(path)) for path in starts}
    records = {}
    for path in starts:
        if (stored := decode(cache.get("start", keys[path]))) and stored.is_current(answers):
            records[path] = stored
    stale = [path for path in starts if path not in records]
    stale.sort(key=lambda path: -len(project.files.content(path)))  # so that the workers finish together
    repeatable = True
    for path, record in zip(stale, infer_all(project, stale, wrappers), strict=True):
        records[path] = record
        if record.seen == answers.digest(coarsened(record.questions)):  # not if a file changed while a worker ran
            cache.put(encode(record) or b"", "start", keys[path])
        else:
            repeatable = False

    ordered = [records[path] for path in starts]
    questions = coarsened(question for record in ordered for question in record.questions)
    imported = {path for method, path, _, _ in questions if method == "module"}
    whole = Record(
        requests=merge([request for record in ordered for request in record.requests]),
        skipped={path: reason for record in ordered for path, reason in record.skipped.items()},
        ignores=_ignores(project, sorted({*paths, *imported})),
        questions=questions,
        answers=answers.digest(questions),
    )
    encoded = encode(whole)
    if encoded and repeatable and not project.modules.crashed:
        cache.put(encoded, "project", key)
    cache.trim()
    return decode(encoded) or whole


def _ignores(project: Project, paths: list[str]) -> list[Ignore]:
    holders = [path for path in paths if MAY_HOLD_IGNORE.search(project.files.content(path))]
    project.prefetch(holders)
    return [ignore for path in holders for ignore in project.modules.packed(path).ignores]
