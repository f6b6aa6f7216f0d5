"""The edits that `--fix` makes and `--diff` shows."""

from collections import defaultdict
from dataclasses import dataclass
from difflib import diff_bytes, unified_diff
from os import fsencode
from pathlib import Path

from toolcost.results.check import Report, Skipped
from toolcost.source.fixes import Span, Unfixable, replace_file, with_sorted


@dataclass(frozen=True)
class Rewrite:
    path: str
    old: bytes
    new: bytes
    expressions: int

    def apply(self) -> None:
        replace_file(Path(self.path), self.new)

    def patch(self) -> bytes:
        old, new = (content.splitlines(keepends=True) for content in (self.old, self.new))
        old_name, new_name = [fsencode(_quoted(f"{side}/{self.path}")) for side in "ab"]
        lines = diff_bytes(unified_diff, old, new, old_name, new_name)
        return b"".join(line if line.endswith(b"\n") else line + b"\n\\ No newline at end of file\n" for line in lines)


def _quoted(path: str) -> str:
    """As git writes a name that would otherwise break a patch's header."""
    if path.isprintable() and '"' not in path and "\\" not in path:
        return path
    return (
        '"' + "".join(chr(byte) if 35 < byte < 127 and byte != 92 else f"\\{byte:03o}" for byte in fsencode(path)) + '"'
    )


def plan_fixes(report: Report) -> tuple[list[Rewrite], list[Skipped]]:
    """The files to rewrite, and those that must be left alone."""
    spans: dict[str, set[Span]] = defaultdict(set)
    for finding in report.findings:
        for at in finding.sort_at:
            spans[at.path].add((at.line, at.column, at.end_line, at.end_column))
    rewrites, left_alone = [], []
    for path in sorted(spans):
        old = Path(path).read_bytes()
        try:
            rewrites.append(Rewrite(path, old, with_sorted(old, spans[path]), len(spans[path])))
        except Unfixable as reason:
            left_alone.append(Skipped(path=path, reason=str(reason)))
    return rewrites, left_alone
