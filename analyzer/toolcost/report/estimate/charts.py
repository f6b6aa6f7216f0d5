"""The page's charts, as SVG that needs no script."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import ceil, floor, log10
from xml.etree import ElementTree

import leather

from toolcost.cost.advice import PART_NAMES
from toolcost.cost.outlook import USUAL_MONTHS, at_depth, months_ahead
from toolcost.jobs.estimate import Priced
from toolcost.report.estimate.tables import FIGURES, money, number, runs_a_day
from toolcost.results.estimate import Month
from toolcost.results.wording import counted

WIDTH, HEIGHT = 400, 300
DEPTHS = 20  # points on a line
# Okabe and Ito's colours, which stay distinct under colour blindness. Dashes show a line that lies on another.
STROKES = {
    "uncached": ("#6b7280", None),
    "cached": ("#0072b2", None),
    "cached_cold": ("#56b4e9", "3 4"),
    "as_written": ("#d55e00", "7 5"),
}

Line = list[tuple[int, float]]


@dataclass(frozen=True)
class Chart:
    title: str
    note: str
    svg: str
    legend: Sequence[tuple[str, str, bool]] = ()  # name, colour, dashed


def charts(priced: Priced) -> list[Chart]:
    estimate, projection = priced.estimate, priced.projection
    if not estimate.spend:
        return []
    months = estimate.months or months_ahead(projection, USUAL_MONTHS)
    assumed = ", which is assumed" if estimate.runs_per_day is None else ""
    return [_depth(priced), _spend(priced), *months_chart(months, assumed)]


def months_chart(months: Sequence[Month], assumed: str = "") -> list[Chart]:
    if len(months) < 2 or not months[0].uncached:
        return []
    names = ["uncached", "cached", *(["as_written"] if months[0].as_written is not None else [])]
    lines = {name: [(at, getattr(each, name)) for at, each in enumerate(months, 1)] for name in names}
    first, last = months[0].runs_per_day, months[-1].runs_per_day
    traffic = f"at {runs_a_day(first)}" if first == last else f"from {number(first)} to {runs_a_day(last)}"
    note = f"Cost a month {traffic}{assumed}."
    return [_lines("The months ahead", note, lines, f"months from {months[0].start}")]


def _depth(priced: Priced) -> Chart:
    steps = priced.estimate.steps
    deepest = max(2 * steps, DEPTHS)
    depths = sorted({1, 2, steps, *(ceil(deepest * at / DEPTHS) for at in range(1, DEPTHS + 1))})
    projections = [(depth, at_depth(priced.projection, depth)) for depth in depths]
    lines = {
        name: [(depth, float(getattr(projection, name).per_run)) for depth, projection in projections]
        for name in STROKES
        if getattr(priced.estimate, name)
    }
    note = f"Cost of one run. The estimate is for {counted(steps, 'step')}."
    return _lines("Cost against loop depth", note, lines, "steps in a run")


def _spend(priced: Priced) -> Chart:
    estimate = priced.estimate
    total = sum(estimate.spend.values())
    bars = [(cost / total * 100, f"{PART_NAMES[part]} {cost / total:.0%}") for part, cost in estimate.spend.items()]
    figure = "as_written" if estimate.as_written else "cached"
    chart = leather.Chart()
    chart.add_x_scale(0, 100)
    chart.add_x_axis([0, 50, 100], _labels("{}%".format))
    chart.add_bars(bars, fill_color=STROKES[figure][0])
    note = f"Shares of one run ({FIGURES[figure]}: {money(total)})."
    return Chart("Where the money goes", note, _svg(chart, note, min(HEIGHT, 70 + 50 * len(bars))))


def _lines(title: str, note: str, lines: dict[str, Line], x_name: str) -> Chart:
    points = [point for line in lines.values() for point in line]
    last = max(x for x, _ in points)
    heights = _ticks(max(y for _, y in points))
    chart = leather.Chart()
    chart.set_x_scale(_Exact(1, last))
    chart.add_x_axis(
        [1, *(x for x in _ticks(last) if 1 < x <= last and x == int(x))], _labels("{:,.0f}".format), x_name
    )
    chart.set_y_scale(_Exact(0, heights[-1]))
    chart.add_y_axis(heights, _labels(_short_money))
    for name, line in lines.items():
        colour, dashes = STROKES[name]
        chart.add_series(leather.Series(line), _Unlabelled(colour, 2.5, dashes))
    legend = [(FIGURES[name], STROKES[name][0], bool(STROKES[name][1])) for name in lines]
    return Chart(title, note, _svg(chart, f"{title}. {note}", HEIGHT), legend)


class _Exact(leather.Scale):  # type: ignore[misc]
    """A linear scale that leather does not widen to ticks of its own."""

    def __init__(self, low: float, high: float) -> None:
        self._low, self._high = low, high

    def contains(self, value: float) -> bool:
        return True

    def project(self, value: float, start: float, end: float) -> float:
        return round(start + (end - start) * (value - self._low) / (self._high - self._low), 1)


class _Unlabelled(leather.Line):  # type: ignore[misc]
    """A line whose legend is left to the page, where it can wrap."""

    def legend_to_svg(self, series: object, palette: object) -> list[object]:
        return []


def _ticks(largest: float) -> list[float]:
    """Round values from 0 to the first that is no less than this."""
    unit = 10.0 ** floor(log10(largest / 5))
    step = next(unit * size for size in (1, 2, 5, 10) if largest / (unit * size) <= 6)
    return [at * step for at in range(floor(largest / step * (1 - 1e-9)) + 2)]


def _short_money(amount: float) -> str:
    for size, letter in ((1e9, "B"), (1e6, "M"), (1e3, "k")):
        if amount >= size:
            return f"${amount / size:.4g}{letter}"
    return money(float(f"{amount:.4g}")).removesuffix(".00")


def _labels(label: Callable[[float], str]) -> Callable[[float, int, int], str]:
    return lambda value, index, count: label(value)


def _svg(chart: leather.Chart, description: str, height: int) -> str:
    root = ElementTree.Element("svg", {"viewBox": f"0 0 {WIDTH} {height}", "role": "img", "aria-label": description})
    root.append(chart.to_svg_group(WIDTH, height))
    return ElementTree.tostring(root, encoding="unicode")
