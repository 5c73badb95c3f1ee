"""The overview: how a project's agents did in a period."""

from collections.abc import Sequence

from django.http import HttpResponse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from memory.engine import measures
from memory.engine.findings import SEVERITY, TITLES
from memory.engine.values import JsonObject
from memory.models.findings import Finding
from memory.models.projects import Project
from memory.services.reports.statistics import Period, Series, Tally, added, last_days, read_series, read_top
from memory.services.threads import totals
from memory.views.access import ProjectRequest, page, project_view
from memory.views.overview.charts import Layer, bar_chart, threads_url
from memory.views.tags import duration
from memory.views.wording import INTENTS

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
# Dismissed and muted findings were judged not to matter.
_COUNTED = (Finding.Status.OPEN, Finding.Status.RESOLVED)
_SERIES = (
    *(measures.EXECUTIONS, measures.THREADS, measures.DURATION, measures.CONTEXT, measures.BUDGET),
    *(measures.NEAR_BUDGET, measures.TOOL, measures.RATED_GOOD, measures.RATED_BAD, measures.SUMMARY_TOKENS),
    *(measures.finding_metric(status, code) for status in _COUNTED for code in SEVERITY),
)
_READ_TOOLS = 100
_SHOWN_TOOLS = 12
_TOP_LABELS = 8


@project_view()
def overview(request: ProjectRequest) -> HttpResponse:
    days = request.GET["days"] if request.GET.get("days") in _PERIODS else "7"
    project, period = request.project, last_days(int(days))
    is_whole = totals.catch_up()
    series = read_series(project, period, _SERIES)
    executions = series[measures.EXECUTIONS].counts
    context = {
        "periods": [{"days": key, "label": _(label), "current": key == days} for key, label in _PERIODS.items()],
        "days": days,
        "in_utc": period.span == "day",
        "is_counting": not is_whole,
        "threads_url": threads_url(project, period.edges[0]),
        "executions": sum(executions),
        "executions_chart": bar_chart(project, period, [Layer("", "c1", executions)]),
        "threads": sum(series[measures.THREADS].counts),
        "response": _response_time(project, period, series[measures.DURATION]),
        "context": _context_size(project, period, series),
        "tools": _tools(project, period, series[measures.TOOL]),
        "findings": _findings(project, period, series),
        "feedback": _feedback(project, period, series),
        "tokens": _summary_tokens(project, period, series[measures.SUMMARY_TOKENS]),
        "tags": _ranking(project, period, "tag", read_top(project, period, measures.TAG, _TOP_LABELS), {}),
        "intents": _ranking(
            project, period, "intent", read_top(project, period, measures.INTENT, _TOP_LABELS), INTENTS
        ),
    }
    return page(request, "overview/overview.html", context)


def _response_time(project: Project, period: Period, series: Series) -> JsonObject:
    tallies = read_top(project, period, measures.DURATION_BAND, len(measures.DURATION_BANDS))
    bands = {int(tally.label): tally.times for tally in tallies}
    return {
        "median": measures.percentile(bands, 0.5),
        "slow": measures.percentile(bands, 0.95),
        "chart": bar_chart(project, period, [Layer("", "c2", series.means)], words=duration),
    }


def _context_size(project: Project, period: Period, series: dict[str, Series]) -> JsonObject:
    sent, allowed = series[measures.CONTEXT], series[measures.BUDGET]
    loads = max(sum(sent.counts), 1)
    shares = [_percent(chars, budget) for chars, budget in zip(sent.totals, allowed.totals, strict=True)]
    return {
        "mean": sum(sent.totals) / loads,
        "budget": sum(allowed.totals) / loads,
        "near_budget": _percent(sum(series[measures.NEAR_BUDGET].counts), loads),
        "chart": bar_chart(
            project, period, [Layer("", "c5", shares)], words=lambda share: f"{share:.0f}%", ceiling=100
        ),
    }


def _tools(project: Project, period: Period, series: Series) -> JsonObject:
    since, tallies = period.edges[0], read_top(project, period, measures.TOOL, _READ_TOOLS)
    rows = [
        {
            "name": tally.label,
            "calls": tally.times,
            "errors": tally.total,
            "rate": _percent(tally.total, tally.times),
            "url": threads_url(project, since, tool=tally.label),
            "errors_url": threads_url(project, since, tool=tally.label, toolStatus="error"),
        }
        for tally in sorted(tallies, key=lambda tally: -tally.total)
    ]
    calls = sum(series.counts)
    return {
        "calls": calls,
        "rate": _percent(sum(series.totals), calls),
        "most_calls": tallies[0].times if tallies else 0,
        "errors_url": threads_url(project, since, toolStatus="error"),
        "rows": rows[:_SHOWN_TOOLS],
        "more_rows": rows[_SHOWN_TOOLS:],
    }


def _findings(project: Project, period: Period, series: dict[str, Series]) -> JsonObject:
    def of(codes: Sequence[str], statuses: Sequence[str] = _COUNTED) -> list[int]:
        return added([series[measures.finding_metric(status, code)] for status in statuses for code in codes])

    layers = [
        Layer(_(name), colour, of([code for code in SEVERITY if SEVERITY[code] == severity]))
        for severity, (name, colour) in _SEVERITIES.items()
    ]
    tallies = sorted((Tally(code, sum(of([code])), 0) for code in SEVERITY), key=lambda tally: -tally.times)
    counted = {"findingStatus": ",".join(_COUNTED)}
    kinds = _ranking(project, period, "finding", [tally for tally in tallies if tally.times], TITLES, **counted)
    return {
        "count": sum(tally.times for tally in tallies),
        "open": sum(of(list(SEVERITY), [Finding.Status.OPEN])),
        "chart": bar_chart(project, period, layers, filters=counted),
        "kinds": [kind | {"colour": _SEVERITIES[SEVERITY[kind["key"]]][1]} for kind in kinds],
    }


def _feedback(project: Project, period: Period, series: dict[str, Series]) -> JsonObject:
    good, bad = series[measures.RATED_GOOD].counts, series[measures.RATED_BAD].counts
    return {
        "good": sum(good),
        "bad": sum(bad),
        "share": _percent(sum(good), sum(good) + sum(bad)),
        "good_url": threads_url(project, period.edges[0], rating="1"),
        "bad_url": threads_url(project, period.edges[0], rating="-1"),
        "chart": bar_chart(project, period, [Layer(_("Good"), "c-ok", good), Layer(_("Bad"), "c-error", bad)]),
    }


def _summary_tokens(project: Project, period: Period, series: Series) -> JsonObject:
    chart = bar_chart(project, period, [Layer("", "c4", series.totals)])
    return {"count": sum(series.totals), "calls": sum(series.counts), "chart": chart}


def _ranking(
    project: Project, period: Period, filter_name: str, tallies: Sequence[Tally], names: dict[str, str], **filters: str
) -> list[JsonObject]:
    return [
        {
            "key": tally.label,
            "name": _(names[tally.label]) if tally.label in names else tally.label,
            "count": tally.times,
            "url": threads_url(project, period.edges[0], None, **{filter_name: tally.label}, **filters),
        }
        for tally in tallies
    ]


def _percent(part: float, whole: float) -> float:
    return 100 * part / whole if whole else 0
