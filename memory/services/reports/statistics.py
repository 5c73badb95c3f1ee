"""Reads the running totals. The cost depends on the period's length, and hardly on how many executions it had."""

import math
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, time, timedelta
from functools import cached_property
from itertools import accumulate, pairwise
from typing import NamedTuple

from django.db.models import QuerySet, Sum
from django.db.models.functions import Length
from django.utils import timezone

from memory.engine import measures
from memory.engine.findings import SEVERITY
from memory.engine.measures import Cell
from memory.models.executions import Execution
from memory.models.findings import Finding
from memory.models.projects import Project
from memory.models.rollups import Rollup, day_start
from memory.models.tool_events import latest_calls

_HOUR = timedelta(hours=1)
_CALLS_WEIGHED = 500
# With more, a percentile comes from the totals, and is right to two significant figures.
_MOST_TURNS_SORTED = 1000


@dataclass(slots=True)
class Series:
    counts: list[int]
    totals: list[int]

    @property
    def means(self) -> list[float]:
        return [total / count if count else 0 for count, total in zip(self.counts, self.totals, strict=True)]


class Tally(NamedTuple):
    label: str
    times: int
    total: int


@dataclass(slots=True)
class Group:
    """The findings of one code and tool. `daily` counts them for each day of a period."""

    code: str
    tool: str
    daily: list[int]
    by_status: dict[str, int] = field(default_factory=dict)


class Period:
    """A project's last days, by the day in its time zone. One day is the last 24 hours, by the hour."""

    def __init__(self, project: Project, days: int, starts: Sequence[date] = ()) -> None:
        """`starts` gives other buckets: the first day of each, and then the day after the last."""
        self.project, self.is_hourly = project, days == 1
        now = timezone.now().astimezone(project.zone).replace(second=0, microsecond=0)
        if self.is_hourly:
            hour = now.replace(minute=0).astimezone(UTC)
            edges = [now.astimezone(UTC) - 24 * _HOUR, *(hour + step * _HOUR for step in range(-23, 2))]
        else:
            starts = starts or [now.date() + timedelta(step) for step in range(1 - days, 2)]
            edges = [datetime.combine(day, time(), project.zone) for day in starts]
        # The start of each bucket, then the end of the last.
        self.edges = [edge.astimezone(UTC) for edge in edges]
        self.buckets = list(pairwise(self.edges))
        # The totals are by the UTC hour. An hour that an edge cuts, as midnight in India does, is read turn by turn.
        self._cut_hours = sorted({edge.replace(minute=0) for edge in self.edges if edge.minute})

    def series(self, metrics: Collection[str]) -> dict[str, Series]:
        size = len(self.buckets)
        series = {metric: Series([0] * size, [0] * size) for metric in metrics}
        hourly = self._totals(metrics).values_list("start", "metric").annotate(Sum("count"), Sum("total"))
        loose = ((at, cell.metric, cell.times, cell.total) for at, cell in self._cut_cells(metrics))
        for at, metric, count, total in (*hourly, *loose):
            series[metric].counts[self._bucket(at)] += count
            series[metric].totals[self._bucket(at)] += total
        return series

    def top(self, metric: str, limit: int) -> list[Tally]:
        """A metric's commonest labels."""
        times, totals = Counter[str](), Counter[str]()
        hourly = self._totals([metric]).values_list("label").annotate(Sum("count"), Sum("total"))
        for label, count, total in (*hourly, *(cell[1:4] for _, cell in self._cut_cells([metric]))):
            times[label] += count
            totals[label] += total
        labels = sorted(times, key=lambda label: (-times[label], label))
        return [Tally(label, times[label], totals[label]) for label in labels[:limit]]

    def duration_within(self, share: float, timed: int) -> float | None:
        """The duration that `share` of the period's `timed` turns kept within. Counted from the slow end."""
        if timed > _MOST_TURNS_SORTED and not self.is_hourly:
            return self._step_within(share)
        slowest = self._turns(self.edges[0], self.edges[-1]).exclude(duration_ms=None).order_by("-duration_ms")
        place = (1 - share) * (timed - 1)
        around = (
            slowest.values_list("duration_ms", flat=True)[math.floor(place) : math.ceil(place) + 1] if timed else ()
        )
        found = [milliseconds or 0 for milliseconds in around]
        return found[0] + (found[-1] - found[0]) * (place % 1) if found else None

    def groups(self, *, code: str = "", daily_status: str = "") -> list[Group]:
        """Every group that has a finding or is muted, the gravest first."""
        codes = [code] if code else list(SEVERITY)
        metrics = {measures.finding_metric(status, code): (status, code) for code in codes for status in Finding.Status}
        statuses: dict[tuple[str, str], dict[str, int]] = defaultdict(dict)
        statuses.update({(muted, tool): {} for muted, tool in self.project.muted_findings if muted in codes})
        ever = Rollup.objects.filter(project=self.project, span=Rollup.Span.EVER, metric__in=metrics)
        for metric, tool, count in ever.values_list("metric", "label", "count"):
            status, found = metrics[metric]
            statuses[found, tool][status.value] = count
        groups = {key: Group(*key, [0] * len(self.buckets), by_status) for key, by_status in statuses.items()}
        charted = [metric for metric, (status, _) in metrics.items() if daily_status in ("", status)]
        hourly = self._totals(charted).values_list("start", "metric", "label", "count")
        for at, metric, tool, count in (*hourly, *((at, *cell[:3]) for at, cell in self._cut_cells(charted))):
            if group := groups.get((metrics[metric][1], tool)):
                group.daily[self._bucket(at)] += count
        return sorted(groups.values(), key=lambda group: (codes.index(group.code), -sum(group.daily), group.tool))

    def _step_within(self, share: float) -> float | None:
        first, end = (day_start(edge.astimezone(self.project.zone).date()) for edge in (self.edges[0], self.edges[-1]))
        rows = Rollup.objects.filter(project=self.project, span=Rollup.Span.DAY, metric=measures.DURATION_STEP)
        counts = rows.filter(start__gte=first, start__lt=end).values_list("label").annotate(Sum("count"))
        steps = sorted((int(label), times) for label, times in counts)
        reached = list(accumulate(times for _, times in steps))
        return steps[bisect_left(reached, share * reached[-1])][0] if steps else None

    def _bucket(self, at: datetime) -> int:
        return bisect_right(self.edges, at) - 1

    def _totals(self, metrics: Collection[str]) -> QuerySet[Rollup]:
        rows = Rollup.objects.filter(project=self.project, span=Rollup.Span.HOUR, metric__in=list(metrics))
        rows = rows.filter(start__gte=self.edges[0], start__lt=self.edges[-1])
        # Summary tokens belong to no turn, so a cut hour's go to the bucket in which it starts.
        return rows if list(metrics) == [measures.SUMMARY_TOKENS] else rows.exclude(start__in=self._cut_hours)

    def _turns(self, start: datetime, end: datetime) -> QuerySet[Execution]:
        return Execution.objects.filter(project=self.project, at__gte=start, at__lt=end)

    def _cut_cells(self, metrics: Collection[str]) -> Iterator[tuple[datetime, Cell]]:
        cells = ((at, Cell(*cell)) for at, counted in self._cut_turns for cell in counted[1:] if cell[0] in metrics)
        return ((at, cell) for at, cell in cells if not cell.day)

    @cached_property
    def _cut_turns(self) -> list[tuple[datetime, list[Cell]]]:
        spans = ((max(hour, self.edges[0]), min(hour + _HOUR, self.edges[-1])) for hour in self._cut_hours)
        return [turn for start, end in spans for turn in self._turns(start, end).values_list("at", "counted")]


def added(series: Sequence[Series]) -> list[int]:
    return [sum(counts) for counts in zip(*(one.counts for one in series), strict=True)]


def payload_weight(project: Project) -> dict[str, int]:
    """What the latest tool calls take in the store, in bytes."""
    calls = latest_calls(project.pk, turns=10 * _CALLS_WEIGHED)[:_CALLS_WEIGHED]
    sizes = list(calls.values_list(Length("input") + Length("output"), flat=True))
    return {"calls": len(sizes), "total": sum(sizes), "largest": max(sizes, default=0)}
