"""The client's report, as a page and as a spreadsheet."""

from dataclasses import dataclass
from datetime import timedelta

from django.http import HttpResponse
from django.template.defaultfilters import floatformat
from django.utils import timezone
from django.utils.translation import gettext as _

from memory.engine.agents.report_settings import ReportSettings, report_settings
from memory.engine.agents.topics import TOPICS
from memory.engine.errors import Refusal
from memory.engine.values import JsonObject, gettext_noop
from memory.formats.spreadsheet import csv_lines
from memory.models.projects import Project, Role
from memory.services.reports import client_report
from memory.services.reports.client_report import Days, Report, report
from memory.services.reports.statistics import Period
from memory.services.threads import totals
from memory.views.access import ProjectRequest, csv_separator, page, project_view, query
from memory.views.lists import DayRange
from memory.views.overview.charts import Layer, bar_chart

_MOST_DAILY_BARS = 93
_MOST_DAYS = 3660
_BATCHES_COUNTED = 30


@dataclass(frozen=True, slots=True)
class Line:
    name: str
    unit: str
    now: float | None
    before: float | None

    @property
    def texts(self) -> list[str]:
        digits = {"": "0g", "%": "0g", "s": "1g"}.get(self.unit, "2g")
        form = {"": "{}", "%": "{}%", "s": "{} s"}.get(self.unit)
        numbers = [None if value is None else floatformat(value, digits) for value in (self.now, self.before)]
        return ["–" if text is None else form.format(text) if form else f"{self.unit} {text}" for text in numbers]


@project_view(read=Role.CLIENT)
def report_page(request: ProjectRequest) -> HttpResponse:
    project, given, today = request.project, query(request), timezone.localdate()
    form, days = DayRange(given), Days.month_of(today)
    if form.is_valid() and (first := form.cleaned_data["first_day"]):
        chosen = Days(first, form.cleaned_data["last_day"] or max(today, first))
        if (chosen.last - chosen.first).days > _MOST_DAYS:
            form.add_error("last_day", _("A report covers up to ten years."))
        else:
            days = chosen
    earlier, settings = days.before(today), report_settings(project.report)
    # A report goes to a client, so it shows nothing rather than too little.
    is_counting = not totals.catch_up(project, _BATCHES_COUNTED)
    now = report(project, days)
    lines = [
        Line(*own, other[2])
        for own, other in zip(_lines(now, settings), _lines(report(project, earlier), settings), strict=True)
    ]
    topics = [(_(TOPICS[topic]), threads) for topic, threads in client_report.topics(project, days)]
    if given.get("format") == "csv":
        if is_counting:
            raise Refusal(gettext_noop("Turns are still being counted. Try again in a moment."), status=503)
        lines += [Line(_("Topic: %(name)s") % {"name": name}, "", threads, None) for name, threads in topics]
        return _spreadsheet(request, days, earlier, lines)
    context = {
        "days": form if form.errors else DayRange(initial={"first_day": days.first, "last_day": days.last}),
        "period": days,
        "earlier": earlier,
        "months": [
            Days.month_of(day)
            for day in (
                days.first.replace(day=1) - timedelta(days=1),
                Days.month_of(days.first).last + timedelta(days=1),
            )
        ],
        "today": today,
        "report": now,
        "settings": settings,
        "lines": lines,
        "topics": [(name, threads, topics[0][1]) for name, threads in topics],
        "is_counting": is_counting,
    }
    return page(request, "reports/report.html", context | _charts(project, days, settings))


def _lines(counted: Report, settings: ReportSettings) -> list[tuple[str, str, float | None]]:
    figures = counted.figures
    cost = None if figures.known_cost is None else figures.known_cost * settings.rate
    return [
        (_("Conversations"), "", counted.conversations),
        (_("Customers"), "", counted.customers),
        (_("Handled with no attendant"), "%", counted.alone_percent),
        *((name, "", count) for name, count in figures.outcomes.items()),
        (_("Handoffs"), "", figures.handoffs),
        (_("Mean response"), "s", figures.response_ms and figures.response_ms / 1000),
        (_("Rated good"), "", figures.good),
        (_("Rated bad"), "", figures.bad),
        (_("Replies stopped"), "", figures.withheld),
        *([(_("Cost"), settings.currency, cost)] if settings.shows_cost else []),
    ]


def _charts(project: Project, days: Days, settings: ReportSettings) -> JsonObject:
    parts = [Days(day, day) for day in days.each] if len(days.each) <= _MOST_DAILY_BARS else days.months
    period = Period(project, 0, [*(part.first for part in parts), days.last + timedelta(days=1)])
    outcomes = client_report.outcomes(project, parts)
    layers = [
        Layer(outcome.name, f"c{at % 7 + 2}", [counts[outcome.name] for counts in outcomes])
        for at, outcome in enumerate(settings.outcomes)
    ]
    chats = bar_chart(period, [Layer("", "c1", client_report.active_threads(project, parts))])
    return {"chats_chart": chats, "outcomes_chart": layers and bar_chart(period, layers)}


def _spreadsheet(request: ProjectRequest, days: Days, earlier: Days, lines: list[Line]) -> HttpResponse:
    separator = csv_separator(request)
    columns = [_("Figure"), _("Unit"), *(f"{period.first} – {period.last}" for period in (days, earlier))]
    rows = [[line.name, line.unit, *(floatformat(value, -2) for value in (line.now, line.before))] for line in lines]
    response = HttpResponse(csv_lines(columns, rows, separator=separator), "text/csv; charset=utf-8")
    response["Content-Disposition"] = f'attachment; filename="{request.project.slug}-{days.first}.csv"'
    return response
