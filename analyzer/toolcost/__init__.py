"""Finds what breaks prompt caching in Python LLM agents, and projects their bill."""

from importlib import import_module
from typing import TYPE_CHECKING

from toolcost.model.errors import ToolcostError

if TYPE_CHECKING:
    from toolcost.jobs.check import check
    from toolcost.jobs.estimate import estimate
else:

    def __getattr__(name):
        if name not in ("check", "estimate"):
            raise AttributeError(f"module 'toolcost' has no attribute {name!r}")
        return getattr(import_module(f"toolcost.jobs.{name}"), name)


__all__ = ["ToolcostError", "check", "estimate"]
