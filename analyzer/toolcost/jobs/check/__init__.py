"""The `check` job: analysis, then the report, which comes from the cache if nothing that it depends on has changed."""

from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path

from toolcost.analysis import find_root, relative_paths
from toolcost.analysis.scope import settings_in
from toolcost.config import Settings
from toolcost.jobs.check.checkout import has_no_commit, without_untracked
from toolcost.jobs.check.revision import Revision, open_revision
from toolcost.model.paths import parent
from toolcost.results.check import CheckResult, Report
from toolcost.source import git
from toolcost.source.cache import digest
from toolcost.source.files import ON_DISK, Files


def check(
    *paths: str | Path,
    select: Sequence[str] = (),
    ignore: Sequence[str] = (),
    model: str | None = None,
    base: str | None = None,
    cache: bool = True,
) -> CheckResult:
    """Check these paths, or the current folder, as `toolcost check` does. Raises ToolcostError if it cannot."""
    return CheckResult.of(run_check(paths, select=select, ignore=ignore, model=model, base=base, use_cache=cache))


def run_check(
    paths: Sequence[str | Path],
    *,
    select: Sequence[str] = (),
    ignore: Sequence[str] = (),
    fail_on: str | None = None,
    model: str | None = None,
    base: str | None = None,
    tracked: bool = False,
    use_cache: bool = True,
) -> Report:
    root = find_root(paths or ["."])
    named = relative_paths(paths, root)
    if base == "HEAD" and has_no_commit(root):  # a hook on the first commit, to which everything is new
        base = None
    view = without_untracked(root) if tracked else ON_DISK
    # A rule that is selected by a flag runs even if the settings ignore it.
    settings = Settings.of(settings_in(Files(root, view)), "", {}).with_flags(
        select=select or None, ignore=ignore or ([] if select else None), fail_on=fail_on, model=model
    )
    now = open_revision(named, root, settings, view, use_cache=use_cache, compared=base is not None)

    for comment in now.analysis.ignores:  # each is judged by the settings of its own folder
        settings.files.over(parent(comment.place.path))
    texts = [part for file in settings.files.read_so_far() for part in (file.path, file.text)]
    flags = repr((select, ignore, fail_on, model, tracked, named, now.unseen, Path.cwd(), datetime.now(UTC).date()))
    key = "report", now.analysis.digest, now.whole.digest, flags, digest(*texts)
    if base is None and (stored := _stored_report(now, key)):
        return stored

    # These imports bring in the rules, the tokenizer and the prices.
    from toolcost.jobs.check.faults import refuse_unknown_rules
    from toolcost.jobs.check.pipeline import make_report

    refuse_unknown_rules(now.analysis.settings_files, settings)
    report = make_report(now, base, use_cache=use_cache).model_copy(update={"tracked": tracked})
    if base is None:
        now.analysis.cache.put(_other_inputs(report, now) + report.model_dump_json().encode(), *key)
    return report


def _stored_report(now: Revision, key: tuple[str | bytes, ...]) -> Report | None:
    inputs, _, data = (now.analysis.cache.get(*key) or b"").partition(b"\n")
    report = Report.model_validate_json(data) if data else None
    return report if report and _other_inputs(report, now) == inputs + b"\n" else None


def _other_inputs(report: Report, now: Revision) -> bytes:
    """A line that stands for the files and the history behind the source lines and fingerprints."""
    paths = sorted({str(Path(found.location.path).absolute()) for found in report.findings})
    head = git.answer(now.analysis.root, "rev-parse", "HEAD") if report.has_twins else None
    return digest(head or "", *map(now.analysis.project.files.digest, paths)).hex().encode() + b"\n"
