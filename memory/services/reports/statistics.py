"""Reads the running totals. The cost depends on the period's length, not on how many executions it had."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime, time, timedelta
from itertools import pairwise
from typing import NamedTuple

from django.db.models import QuerySet, Sum
from django.utils import timezone

from memory.engine import measures
from memory.engine.findings import SEVERITY
from memory.models.findings import Finding
from memory.models.projects import Project
from memory.models.rollups import Rollup

# Up to this many days are read by the hour, which lets them follow the viewer's zone.
_LOCAL_DAYS = 7


@dataclass(frozen=True, slots=True)
class Period:
    """Buckets that end with the present one. `edges` has the start of each, then the end of the last."""

    span: str
    edges: tuple[datetime, ...]

    @property
    def buckets(self) -> list[tuple[datetime, datetime]]:
        return list(pairwise(self.edges))

    @property
    def is_hourly(self) -> bool:
        return self.edges[1] - self.edges[0] == timedelta(hours=1)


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
    """The findings of one code and tool. `daily` counts them, whatever their status, for each day of a period."""

    code: str
    tool: str
    daily: list[int]
    by_status: dict[str, int] = field(default_factory=dict)


def last_days(days: int) -> Period:
    now = timezone.now()
    if days == 1:
        hour = now.replace(minute=0, second=0, microsecond=0)
        return Period(Rollup.Span.HOUR, tuple(hour + timedelta(hours=step) for step in range(-23, 2)))
    zone = timezone.get_current_timezone() if days <= _LOCAL_DAYS else UTC
    today = now.astimezone(zone).date()
    midnights = (datetime.combine(today + timedelta(days=step), time(), zone) for step in range(1 - days, 2))
    # Totals are kept by the hour, so a zone that is half an hour off starts its day at the next whole one.
    edges = tuple((midnight.astimezone(UTC) + timedelta(minutes=59)).replace(minute=0) for midnight in midnights)
    return Period(Rollup.Span.HOUR if days <= _LOCAL_DAYS else Rollup.Span.DAY, edges)


def read_series(project: Project, period: Period, metrics: Iterable[str]) -> dict[str, Series]:
    size = len(period.edges) - 1
    series = {metric: Series([0] * size, [0] * size) for metric in metrics}
    cells = _within(project, period, series).values_list("metric", "start").annotate(Sum("count"), Sum("total"))
    for metric, start, count, total in cells:
        bucket = bisect_right(period.edges, start) - 1
        series[metric].counts[bucket] += count
        series[metric].totals[bucket] += total
    return series


def read_top(project: Project, period: Period, metric: str, limit: int) -> list[Tally]:
    """A metric's commonest labels."""
    labels = _within(project, period, [metric]).values_list("label").annotate(times=Sum("count"), sum=Sum("total"))
    return [Tally(*row) for row in labels.order_by("-times", "label")[:limit]]


def read_groups(project: Project, period: Period, *, code: str = "") -> list[Group]:
    """Every group that has a finding or is muted, the gravest first."""
    codes = [code] if code else list(SEVERITY)
    metrics = {measures.finding_metric(status, code): (status, code) for code in codes for status in Finding.Status}
    size = len(period.edges) - 1
    statuses: dict[tuple[str, str], dict[str, int]] = defaultdict(dict)
    statuses.update({(muted, tool): {} for muted, tool in project.muted_findings if muted in codes})
    ever = Rollup.objects.filter(project=project, span=Rollup.Span.EVER, metric__in=metrics)
    for metric, tool, count in ever.values_list("metric", "label", "count"):
        status, found = metrics[metric]
        statuses[found, tool][status.value] = count
    groups = {key: Group(*key, [0] * size, by_status) for key, by_status in statuses.items()}
    daily = _within(project, period, metrics).values_list("metric", "label", "start", "count")
    for metric, tool, start, count in daily:
        if group := groups.get((metrics[metric][1], tool)):
            group.daily[bisect_right(period.edges, start) - 1] += count
    return sorted(groups.values(), key=lambda group: (codes.index(group.code), -sum(group.daily), group.tool))


def added(series: Sequence[Series]) -> list[int]:
    return [sum(counts) for counts in zip(*(one.counts for one in series), strict=True)]


def _within(project: Project, period: Period, metrics: Iterable[str]) -> QuerySet[Rollup]:
    return Rollup.objects.filter(
        project=project,
        span=period.span,
        metric__in=list(metrics),
        start__gte=period.edges[0],
        start__lt=period.edges[-1],
    )
