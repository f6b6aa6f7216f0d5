"""GitLab's Code Quality report."""

import json

from toolcost.model.fault import Severity
from toolcost.report.check import wording
from toolcost.report.check.repository import repository_path
from toolcost.report.escape import visible
from toolcost.results.check import Report

SEVERITIES = {Severity.ERROR: "critical", Severity.WARNING: "major", Severity.NOTE: "info"}


def render(report: Report) -> str:
    items = [
        {
            "description": visible(wording.in_full(finding)),
            "check_name": finding.rule,
            "fingerprint": finding.fingerprint,
            "severity": SEVERITIES[finding.severity],
            "location": {
                "path": repository_path(finding.annotate_at.path, report),
                "lines": {"begin": finding.annotate_at.line},
            },
        }
        for finding in report.findings
    ]
    return json.dumps(items, indent=2)
