"""Checks a project against its labels: `# expect: RULE` marks a line of a warning's or an error's trace."""

import re

import toolcost

LABEL = re.compile(r"# expect: ([a-z-]+(?:, [a-z-]+)*)")


def assert_as_labelled(root):
    expected = {
        (rule, path.relative_to(root).as_posix(), number)
        for path in root.rglob("*.py")
        for number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), 1)
        for label in LABEL.findall(line)
        for rule in label.split(", ")
    }
    report = toolcost.check()
    findings = [finding for finding in report.findings if finding.severity != "note"]
    reported = {
        (finding.rule, place.path, line)
        for finding in findings
        for place in (finding.location, *finding.trace)
        for line in range(place.line, place.end_line + 1)
    }
    assert report.agents
    assert {finding.rule for finding in findings} == {rule for rule, _, _ in expected}
    assert expected <= reported
    return report
