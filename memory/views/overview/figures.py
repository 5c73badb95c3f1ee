"""A number on a page, and the address of the list that holds exactly what it counts."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from urllib.parse import urlencode

from django.urls import reverse
from django.utils.html import format_html
from django.utils.safestring import SafeString

from memory.engine.values import iso
from memory.services.reports.statistics import Period


@dataclass(frozen=True, slots=True)
class Figure:
    count: int
    url: str

    @property
    def link(self) -> SafeString:
        """An anchor's attributes. A test follows every link that has them, and counts what it finds."""
        return format_html('href="{}" data-figure="{}"', self.url, self.count)


def figure(
    period: Period, count: int, *, bucket: tuple[datetime, datetime] | None = None, path: str = "", **filters: str
) -> Figure:
    """For the whole period, or one of its buckets. It leads to the list of turns, unless `path` names another."""
    project = period.project
    start, end = bucket or (period.edges[0], period.edges[-1])
    if period.is_hourly:
        bounds = {"since": iso(start), "until": iso(end)}
    else:
        first, last = (moment.astimezone(project.zone).date() for moment in (start, end - timedelta(seconds=1)))
        bounds = {"first_day": first.isoformat(), "last_day": last.isoformat()}
    return Figure(count, f"{path or reverse('executions', args=[project.slug])}?{urlencode(filters | bounds)}")
