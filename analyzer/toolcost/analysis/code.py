"""Every request in the Python files under some paths. The cache is tried for all of them, then for each task."""

from collections.abc import Mapping

from toolcost.analysis.answers import Answers, without_searches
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
    from toolcost.analysis.rounds import walk_everything
    from toolcost.analysis.tasks import Runner
    from toolcost.libraries.merging import agents_among

    with Runner(project, wrappers, cache, answers, options) as runner:
        records = walk_everything(project, paths, wrappers, runner)
    questions = without_searches(question for record in records for question in record.questions)
    imported = {path for method, path, _, _ in questions if method == "module"}
    whole = Record(
        requests=agents_among(request for record in records for request in record.requests),
        left_out=list(dict.fromkeys(gap for record in records for gap in record.left_out)),
        skipped={path: reason for record in records for path, reason in record.skipped.items()},
        ignores=_ignores(project, sorted({*paths, *imported})),
        questions=questions,
        answers=answers.digest(questions),
    )
    encoded = encode(whole)
    if encoded and runner.is_repeatable and not project.modules.crashed:
        cache.put(encoded, "project", key)
    cache.trim()
    return decode(encoded) or whole


def _ignores(project: Project, paths: list[str]) -> list[Ignore]:
    holders = [path for path in paths if MAY_HOLD_IGNORE.search(project.files.content(path))]
    project.prefetch(holders)
    return [ignore for path in holders for ignore in project.modules.packed(path).ignores]
