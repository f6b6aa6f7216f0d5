"""The `check` job: analysis, then the report, which comes from the cache if nothing that it depends on has changed."""

from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path

from toolcost.analysis import Analysis, analyse, find_root
from toolcost.config import load_settings
from toolcost.results.check import CheckResult, Report
from toolcost.source.cache import digest
from toolcost.source.files import Files


def check(
    *paths: str | Path,
    select: Sequence[str] = (),
    ignore: Sequence[str] = (),
    base: str | None = None,
    cache: bool = True,
) -> CheckResult:
    """Check these paths, or the current folder, as `toolcost check` does. Raises ToolcostError if it cannot."""
    return CheckResult.of(run_check(paths, select=select, ignore=ignore, base=base, use_cache=cache))


def run_check(
    paths: Sequence[str | Path],
    *,
    select: Sequence[str] = (),
    ignore: Sequence[str] = (),
    fail_on: str | None = None,
    base: str | None = None,
    use_cache: bool = True,
) -> Report:
    paths = paths or ["."]
    root = find_root(paths)
    written = load_settings(root)
    # A rule that is selected by a flag runs even if the settings ignore it.
    settings = written.with_flags(select=select or None, ignore=ignore or ([] if select else None), fail_on=fail_on)
    named = [Path(path).resolve() for path in paths]
    analysis = analyse(paths, root, settings, use_cache=use_cache)

    settings_text = (root / settings.file).read_bytes() if settings.file else b""
    flags = repr((settings.file, select, ignore, fail_on, named, Path.cwd(), datetime.now(UTC).date()))
    key = "report", analysis.digest, settings_text, flags
    if base is None and (stored := _stored_report(analysis, key)):
        return stored

    # These imports bring in the rules, the tokenizer and the prices.
    from toolcost.jobs.check.faults import refuse_unknown_rules
    from toolcost.jobs.check.pipeline import make_report

    refuse_unknown_rules(written, from_file=True)
    refuse_unknown_rules(settings, from_file=False)
    report = make_report(analysis, settings, named, base, use_cache=use_cache)
    if base is None:
        analysis.cache.put(_quoted_files(report, analysis.root) + report.model_dump_json().encode(), *key)
    return report


def _stored_report(analysis: Analysis, key: tuple[str | bytes, ...]) -> Report | None:
    files, _, data = (analysis.cache.get(*key) or b"").partition(b"\n")
    report = Report.model_validate_json(data) if data else None
    return report if report and _quoted_files(report, analysis.root) == files + b"\n" else None


def _quoted_files(report: Report, root: Path) -> bytes:
    """A line that stands for the files behind the source lines and fingerprints, which no analysis holds."""
    paths = sorted({str(Path(found.location.path).absolute()) for found in report.findings})
    return digest(*map(Files(root).digest, paths)).hex().encode() + b"\n"
