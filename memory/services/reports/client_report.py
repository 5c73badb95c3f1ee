"""The figures that an agency hands its client. They come from the totals by day, so no turn is read."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import date, timedelta

from django.db.models import QuerySet, Sum

from memory.engine import measures, presence
from memory.engine.agents.report_settings import report_settings
from memory.engine.agents.topics import TOPICS
from memory.engine.measures import Cell
from memory.models.projects import Project
from memory.models.rollups import Rollup, day_start
from memory.services.reports.sums import METRICS, Sums, add_up


@dataclass(frozen=True, slots=True)
class Days:
    """Both ends are included."""

    first: date
    last: date

    @classmethod
    def month_of(cls, day: date) -> "Days":
        first = day.replace(day=1)
        return cls(first, (first + timedelta(days=32)).replace(day=1) - timedelta(days=1))

    @property
    def is_month(self) -> bool:
        return self == Days.month_of(self.first)

    @property
    def each(self) -> list[date]:
        return [self.first + timedelta(days=step) for step in range((self.last - self.first).days + 1)]

    @property
    def months(self) -> list["Days"]:
        """Its part of each calendar month."""
        firsts = [day for day in self.each if day.day == 1 or day == self.first]
        return [Days(first, min(Days.month_of(first).last, self.last)) for first in firsts]

    def before(self, today: date) -> "Days":
        """The period to compare with. A month that is still going on is compared with as many days of the last."""
        eve = self.first - timedelta(days=1)
        if not self.is_month:
            return Days(eve - (self.last - self.first), eve)
        first = eve.replace(day=1)
        return Days(first, min(eve, first + (today - self.first)) if self.first <= today < self.last else eve)


@dataclass(frozen=True, slots=True)
class Report:
    figures: Sums
    conversations: int
    # The conversations in which no attendant took over or wrote.
    by_agent_alone: int
    customers: int

    @property
    def alone_percent(self) -> float | None:
        return 100 * self.by_agent_alone / self.conversations if self.conversations else None


def report(project: Project, days: Days) -> Report:
    sums = _daily(project, days, METRICS).values_list("metric", "label").annotate(Sum("count"), Sum("total"))
    found = _different(project, days, (presence.CONVERSATION, presence.HELPED, presence.PERSON))
    conversations = found[presence.CONVERSATION]
    figures = add_up(project, (Cell(*row) for row in sums))
    return Report(figures, conversations, conversations - found[presence.HELPED], found[presence.PERSON])


def topics(project: Project, days: Days) -> list[tuple[str, int]]:
    """Each with the threads that had a message on it, the commonest first."""
    kinds = {presence.topic_kind(topic): topic for topic in TOPICS}
    return [(kinds[kind], threads) for kind, threads in _different(project, days, kinds).most_common() if threads]


def active_threads(project: Project, parts: Sequence[Days]) -> list[int]:
    """For each part of a period, such as its days or its months."""
    if any(part.first < part.last for part in parts):
        return [_different(project, part, [presence.THREAD])[presence.THREAD] for part in parts]
    rows = _daily(project, Days(parts[0].first, parts[-1].last), [presence.active_metric(presence.THREAD)])
    counts = dict(rows.values_list("start", "count"))
    return [counts.get(day_start(part.first), 0) for part in parts]


def outcomes(project: Project, parts: Sequence[Days]) -> list[dict[str, int]]:
    settings, firsts = report_settings(project.report), [part.first for part in parts]
    rows = _daily(project, Days(parts[0].first, parts[-1].last), [measures.SUCCESS])
    rows = rows.filter(label__in=[tool for outcome in settings.outcomes for tool in outcome.tools])
    successes = [Counter[str]() for _ in parts]
    for start, tool, times in rows.values_list("start", "label", "count"):
        successes[bisect_right(firsts, start.date()) - 1][tool] += times
    return [settings.count_outcomes(part) for part in successes]


def _different(project: Project, days: Days, kinds: Collection[str]) -> Counter[str]:
    """How many subjects of each kind were seen in the period. `engine.presence` has the method."""
    active = _daily(project, days, [presence.active_metric(kind) for kind in kinds])
    # Naming each day lets the index skip those who came back from before the period, however long the history.
    back = Rollup.objects.filter(
        project=project,
        span=Rollup.Span.DAY,
        metric__in=[presence.back_metric(kind) for kind in kinds],
        start__in=[day_start(day) for day in days.each],
        label__gte=days.first.isoformat(),
    )
    sums = Counter(dict(row for rows in (active, back) for row in rows.values_list("metric").annotate(Sum("count"))))
    return Counter({kind: sums[presence.active_metric(kind)] - sums[presence.back_metric(kind)] for kind in kinds})


def _daily(project: Project, days: Days, metrics: Collection[str]) -> QuerySet[Rollup]:
    within = (day_start(days.first), day_start(days.last))
    return Rollup.objects.filter(project=project, span=Rollup.Span.DAY, metric__in=metrics, start__range=within)
