"""The geometry of bar charts. Widths are percentages, so that a chart stretches while its text keeps its size."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime

from django.template.defaultfilters import date

from memory.engine.values import JsonObject
from memory.services.reports.statistics import Period
from memory.views.overview.figures import figure
from memory.views.tags import short_number

_TOP, _BASE = 16, 136
_LEFT, _WIDTH = 11, 89
_BAR_SHARE = 0.7
_AXIS_LABELS = 4


@dataclass(frozen=True, slots=True)
class Layer:
    name: str
    colour: str
    values: Sequence[float]


def bar_chart(
    period: Period,
    layers: Sequence[Layer],
    *,
    words: Callable[[float], str] = short_number,
    ceiling: float = 0,
    link: Mapping[str, str] | None = None,
    marks: Sequence[tuple[datetime, str, str]] = (),
) -> JsonObject:
    """Stacked bars for overview/chart.html. Bars that count something take a `link`: the arguments of `figure`.

    Each of `marks` is a moment, its name and its address.
    """
    sums = [sum(values) for values in zip(*(layer.values for layer in layers), strict=True)]
    top = max(ceiling, _round_up(max(sums)))
    step = _WIDTH / len(sums)
    every = math.ceil(len(sums) / _AXIS_LABELS)
    bars = []
    for at, (start, end) in enumerate(period.buckets):
        left, name = _LEFT + at * step, _bucket_name(period, start)
        amounts = [f"{layer.name} {words(layer.values[at])}".strip() for layer in layers if layer.values[at]]
        bars.append(
            {
                "left": _percent(left),
                "x": _percent(left + step * (1 - _BAR_SHARE) / 2),
                "middle": _percent(left + step / 2),
                "pieces": _pieces([(layer.colour, layer.values[at]) for layer in layers], top),
                "title": f"{name}: {', '.join(amounts)}",
                "figure": link is not None and figure(period, round(sums[at]), bucket=(start, end), **link),
                "label": name if at % every == every // 2 else "",
            }
        )
    return {
        "is_empty": not any(sums),
        "bars": bars,
        "step": _percent(step),
        "width": _percent(step * _BAR_SHARE),
        "lines": [{"y": round(_BASE - share * (_BASE - _TOP)), "label": words(top * share)} for share in (0, 0.5, 1)],
        "marks": [
            {"x": _percent(_LEFT + step * (at + (moment - start) / (end - start))), "name": name, "url": url}
            for at, (start, end) in enumerate(period.buckets)
            for moment, name, url in marks
            if start <= moment < end
        ],
        "legend": layers if len(layers) > 1 else [],
    }


def sparkline(counts: Sequence[int]) -> list[JsonObject]:
    """Bars in a box 20 high, each 4 wide. A day with nothing keeps a stub, so that the days can be counted."""
    heights = [max(round(20 * count / max(*counts, 1)), 3) if count else 1 for count in counts]
    return [{"x": 4 * at, "y": 20 - height, "height": height} for at, height in enumerate(heights)]


def _pieces(values: Sequence[tuple[str, float]], top: float) -> list[JsonObject]:
    pieces, y = [], float(_BASE)
    for colour, value in values:
        if value:
            height = max(value / top * (_BASE - _TOP), 1.5)
            y -= height
            pieces.append({"colour": colour, "y": f"{y:.1f}", "height": f"{height:.1f}"})
    return pieces


def _round_up(highest: float) -> float:
    """A round top for the axis, whose half is round too."""
    magnitude: int = 10 ** math.floor(math.log10(max(highest, 1)))
    tops = (step * magnitude for step in (1, 2, 3, 4, 6, 8, 10))
    return next(top for top in tops if top >= highest and top % 2 == 0)


def _bucket_name(period: Period, start: datetime) -> str:
    return date(start.astimezone(period.project.zone), "H:i" if period.is_hourly else "j M")


def _percent(number: float) -> str:
    return f"{number:.2f}%"
