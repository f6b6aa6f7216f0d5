"""The formats of `check`, a file each."""

from importlib import import_module

from toolcost.results.check import CheckResult, Report


def render(report: Report, format_name: str) -> str:
    if format_name == "json":
        return CheckResult.of(report).model_dump_json(indent=2)
    text: str = import_module(f"{__name__}.{format_name}").render(report)
    return text
