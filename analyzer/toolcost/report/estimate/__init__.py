"""The formats of `estimate`, a file each, and the outline, tables and charts that they share."""

from importlib import import_module

from toolcost.jobs.estimate import Report


def render(report: Report, name: str) -> str:
    if name == "json":
        return report.result.model_dump_json(indent=2)
    return str(import_module(f"{__name__}.{name}").render(report))
