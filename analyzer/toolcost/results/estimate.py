"""What `estimate` projects. Money is in dollars."""

from datetime import date
from decimal import Decimal
from typing import Literal

from toolcost.results.place import Location, Part, Skipped


def rounded(amount: Decimal | float) -> float:
    """Twelve digits, so that $0.02808 is not followed by the traces of a chance of 10^-15."""
    return float(f"{amount:.12g}")


class Figure(Part, frozen=True):
    per_run: float
    per_day: float | None
    per_month: float | None


class Tokens(Part, frozen=True):
    tools: int
    system: int
    tools_per_run: int
    input_per_run: int
    output_per_run: int


class Context(Part, frozen=True):
    window: int
    tools_share: float
    full_at_step: int | None  # the first request that no longer fits, however long the run is


class Month(Part, frozen=True):
    start: date
    runs_per_day: float
    uncached: float
    cached: float
    as_written: float | None


class Figures(Part, frozen=True):
    uncached: Figure | None
    cached_cold: Figure | None
    cached: Figure | None
    as_written: Figure | None
    months: tuple[Month, ...]


class Scenario(Part, frozen=True):
    agent: str | None
    location: Location | None
    model: str | None
    steps: int
    runs_per_day: int | float | None
    tokens: Tokens


class Estimate(Figures, Scenario, frozen=True):
    warm_start: float | None  # the chance that a run finds the stable prefix in the cache
    context: Context | None
    spend: dict[str, float]  # a run as written, or else cached, by part
    uncounted: tuple[str, ...]  # the names of provider-defined tools
    warnings: tuple[str, ...]
    advice: tuple[str, ...]
    assumptions: tuple[str, ...]


class GridPoint(Part, frozen=True):
    """The values of the three repeatable flags, or None where each agent has its own."""

    model: str | None
    steps: int | None
    runs_per_day: int | float | None


class Total(Figures, GridPoint, frozen=True):
    """All priced agents together. `per_run` is one run of each; days and months cover those with known traffic."""

    agents: int
    unpriced: tuple[str, ...]
    without_traffic: tuple[str, ...]


class Group(Total, frozen=True):
    """The agents under a settings file in a subfolder."""

    path: str


class EstimateResult(Part, frozen=True):
    version: Literal[1] = 1
    estimates: tuple[Estimate, ...]
    totals: tuple[Total, ...]
    skipped: tuple[Skipped, ...]
    groups: tuple[Group, ...] = ()
    notices: tuple[str, ...] = ()  # settings that did not apply
