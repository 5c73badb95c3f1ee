"""The overview: how a project's agents did in a period."""

from collections.abc import Sequence

from django.http import HttpResponse
from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from memory.engine import measures
from memory.engine.findings import SEVERITY, TITLES
from memory.engine.requests.filters import ANY, Filters
from memory.engine.values import JsonObject
from memory.models.findings import Finding
from memory.services.agents.versions import versions_in_use
from memory.services.reports.labels import tag_names
from memory.services.reports.listing import filter_threads
from memory.services.reports.statistics import Period, Series, Tally, added
from memory.services.threads import totals
from memory.views.access import ProjectRequest, page, project_view
from memory.views.middleware import browser_zone
from memory.views.overview.charts import Layer, bar_chart
from memory.views.overview.figures import figure
from memory.views.tags import duration
from memory.views.wording import intent_name

_PERIODS = {
    "1": gettext_noop("24 hours"),
    "7": gettext_noop("7 days"),
    "30": gettext_noop("30 days"),
    "90": gettext_noop("90 days"),
}
_SEVERITIES = {
    "error": (gettext_noop("Errors"), "c-error"),
    "warning": (gettext_noop("Warnings"), "c-warning"),
    "info": (gettext_noop("Hints"), "c5"),
}
_SERIES = {
    *(measures.EXECUTIONS, measures.DURATION, measures.CONTEXT, measures.BUDGET),
    *(measures.NEAR_BUDGET, measures.TOOL, measures.RATED_GOOD, measures.RATED_BAD),
    *(measures.finding_metric(status, code) for status in Finding.COUNTED for code in SEVERITY),
}
_READ_TOOLS = 100
_SHOWN_TOOLS = 12
_TOP_LABELS = 8


@project_view()
def overview(request: ProjectRequest) -> HttpResponse:
    days = request.GET["days"] if request.GET.get("days") in _PERIODS else "7"
    project, period = request.project, Period(request.project, int(days))
    is_whole = totals.catch_up(project)
    series = period.series(_SERIES)
    executions = series[measures.EXECUTIONS].counts
    threads = filter_threads(project, Filters(since=period.edges[0], until=period.edges[-1])).count()
    tags, intents = period.top(measures.TAG, _TOP_LABELS), period.top(measures.INTENT, _TOP_LABELS)
    names = tag_names(project, [tally.label for tally in tags])
    marks = [
        (
            version.first_at,
            _("Agent version %(version)s began") % {"version": version.version},
            version.get_absolute_url(),
        )
        for version in versions_in_use(project)
    ]
    context = {
        "periods": [{"days": key, "label": _(label), "current": key == days} for key, label in _PERIODS.items()],
        "days": days,
        "is_counting": not is_whole,
        "other_zone": "timeZone" not in project.settings and browser_zone(request).key != "UTC",
        "executions": figure(period, sum(executions)),
        "executions_chart": bar_chart(period, [Layer("", "c1", executions)], link={}, marks=marks),
        "threads": figure(period, threads, path=reverse("threads", args=[project.slug])),
        "response": _response_time(period, series[measures.DURATION]),
        "context": _context_size(period, series),
        "tools": _tools(period, series[measures.TOOL]),
        "findings": _findings(period, series),
        "feedback": _feedback(period, series),
        "tokens": _summary_tokens(period),
        "tags": [_ranked(period, tally, names[tally.label], tag=names[tally.label]) for tally in tags],
        "intents": [_ranked(period, tally, intent_name(tally.label), intent=tally.label) for tally in intents],
    }
    return page(request, "overview/overview.html", context)


def _response_time(period: Period, series: Series) -> JsonObject:
    return {
        "median": period.duration_within(0.5, sum(series.counts)),
        "slow": period.duration_within(0.95, sum(series.counts)),
        "chart": bar_chart(period, [Layer("", "c2", series.means)], words=duration),
    }


def _context_size(period: Period, series: dict[str, Series]) -> JsonObject:
    sent, allowed = series[measures.CONTEXT], series[measures.BUDGET]
    loads = max(sum(sent.counts), 1)
    shares = [_percent(chars, budget) for chars, budget in zip(sent.totals, allowed.totals, strict=True)]
    return {
        "mean": sum(sent.totals) / loads,
        "budget": sum(allowed.totals) / loads,
        "near_budget": _percent(sum(series[measures.NEAR_BUDGET].counts), loads),
        "chart": bar_chart(period, [Layer("", "c5", shares)], words=lambda share: f"{share:.0f}%", ceiling=100),
    }


def _tools(period: Period, series: Series) -> JsonObject:
    tallies = period.top(measures.TOOL, _READ_TOOLS)
    rows = [
        {
            "name": tally.label,
            "calls": figure(period, tally.times, tool=tally.label),
            "errors": figure(period, tally.total, tool=tally.label, toolStatus="error"),
            "rate": _percent(tally.total, tally.times),
        }
        for tally in sorted(tallies, key=lambda tally: -tally.total)
    ]
    return {
        "calls": figure(period, sum(series.counts), toolStatus=ANY),
        "errors": figure(period, sum(series.totals), toolStatus="error"),
        "rate": _percent(sum(series.totals), sum(series.counts)),
        "most_calls": tallies[0].times if tallies else 0,
        "rows": rows[:_SHOWN_TOOLS],
        "more_rows": rows[_SHOWN_TOOLS:],
    }


def _findings(period: Period, series: dict[str, Series]) -> JsonObject:
    def of(codes: Sequence[str], statuses: Sequence[str] = Finding.COUNTED) -> list[int]:
        return added([series[measures.finding_metric(status, code)] for status in statuses for code in codes])

    layers = [
        Layer(_(name), colour, of([code for code in SEVERITY if SEVERITY[code] == severity]))
        for severity, (name, colour) in _SEVERITIES.items()
    ]
    tallies = sorted((Tally(code, sum(of([code])), 0) for code in SEVERITY), key=lambda tally: -tally.times)
    counted = ",".join(Finding.COUNTED)
    return {
        "all": figure(period, sum(tally.times for tally in tallies), findingStatus=counted),
        "open": figure(period, sum(of(list(SEVERITY), [Finding.Status.OPEN])), finding=ANY),
        "chart": bar_chart(period, layers, link={"findingStatus": counted}),
        "kinds": [
            _ranked(period, tally, _(TITLES[tally.label]), finding=tally.label, findingStatus=counted)
            | {"colour": _SEVERITIES[SEVERITY[tally.label]][1]}
            for tally in tallies
            if tally.times
        ],
    }


def _feedback(period: Period, series: dict[str, Series]) -> JsonObject:
    good, bad = series[measures.RATED_GOOD].counts, series[measures.RATED_BAD].counts
    layers = [Layer(_("Good"), "c-ok", good), Layer(_("Bad"), "c-error", bad)]
    return {
        "all": figure(period, sum(good) + sum(bad), rating=ANY),
        "good": figure(period, sum(good), rating="1"),
        "bad": figure(period, sum(bad), rating="-1"),
        "share": _percent(sum(good), sum(good) + sum(bad)),
        "chart": bar_chart(period, layers, link={"rating": ANY}),
    }


def _summary_tokens(period: Period) -> JsonObject:
    [series] = period.series([measures.SUMMARY_TOKENS]).values()
    return {"count": sum(series.totals), "chart": bar_chart(period, [Layer("", "c4", series.totals)])}


def _ranked(period: Period, tally: Tally, name: str, **filters: str) -> JsonObject:
    return {"name": name, "figure": figure(period, tally.times, bucket=None, **filters)}


def _percent(part: float, whole: float) -> float:
    return 100 * part / whole if whole else 0
