"""Checks a project against its labels, one for each finding, on the line where the finding is.

`# expect: RULE` stands for a warning or an error, and `# expect-note: RULE` for a note. `# expect-trace: RULE`
marks another line that the trace of such a finding must pass.
"""

import re
from collections import Counter
from pathlib import Path

import toolcost

LABEL = re.compile(r"# expect(|-note|-trace): ([a-z-]+(?:, [a-z-]+)*)")
PROGRAMS, APPLICATIONS = (
    sorted(path for path in Path(__file__).parent.glob(f"{kind}/*") if path.is_dir())
    for kind in ("programs", "applications")
)


def labels_in(root):
    return Counter(
        (rule, kind, path.relative_to(root).as_posix(), number)
        for path in root.rglob("*.py")
        for number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), 1)
        for kind, rules in LABEL.findall(line)
        for rule in rules.split(", ")
    )


def assert_as_labelled(root, **options):
    report, labels, unlabelled = toolcost.check(**options), labels_in(root), []
    for finding in report.findings:
        kind, place = "-note" if finding.severity == "note" else "", finding.location
        # The formatter may move a comment to the last line of an expression.
        fitting = [(finding.rule, kind, place.path, line) for line in (place.line, place.end_line)]
        if label := next((x for x in fitting if labels[x]), None):
            labels[label] -= 1
        else:
            unlabelled.append((*fitting[0], finding.message))
        for hop in finding.trace:
            del labels[finding.rule, "-trace", hop.path, hop.line]
    missed = list(labels.elements())
    assert report.agents
    assert not (missed or unlabelled), f"missed {missed}, unlabelled {unlabelled}"
    return report
