"""The findings inbox, and the findings of one group."""

from collections.abc import Sequence
from urllib.parse import urlencode

from django.core.paginator import Paginator
from django.db.models import Q, QuerySet, Subquery
from django.http import Http404, HttpResponse
from django.urls import reverse
from django.utils.translation import gettext as _

from memory.engine.findings import SEVERITY, TITLES
from memory.engine.findings.catalog import FIXES, MEANINGS
from memory.engine.values import JsonObject
from memory.models.findings import Finding
from memory.models.projects import Project
from memory.services.findings.decisions import newest_finding
from memory.services.findings.webhooks import alerts_state
from memory.services.reports.statistics import Group, Period
from memory.services.threads import totals
from memory.views.access import ProjectRequest, page, project_view, query
from memory.views.findings.cards import finding_card
from memory.views.lists import in_days, one_page
from memory.views.overview.charts import Layer, bar_chart, sparkline

_GROUPS_PER_PAGE = 30
_FINDINGS_PER_PAGE = 25
_WEEK = 7
_CHART_DAYS = 30
_COLOURS = {"error": "c-error", "warning": "c-warning", "info": "c5"}
Status = Finding.Status


@project_view()
def inbox(request: ProjectRequest) -> HttpResponse:
    project, status = request.project, _chosen_status(request)
    up_to, is_whole = newest_finding(), totals.catch_up(request.project)
    groups = Period(project, 2 * _WEEK).groups()
    listed = [group for group in groups if _is_listed(project, group, status)]
    shown = Paginator(listed, _GROUPS_PER_PAGE).get_page(request.GET.get("page"))
    latest = _latest_of_each(project, list(shown), status)
    rows = [
        _heading(project, group, status) | _trend(group) | latest.get((group.code, group.tool), {}) for group in shown
    ]
    context = {"rows": rows, "pages": shown, "status": status, "tabs": _tabs(groups, status), "has_any": bool(groups)}
    return page(
        request,
        "findings/inbox.html",
        context | {"is_counting": not is_whole, "up_to": up_to, "alerts": alerts_state(project)},
    )


@project_view()
def group(request: ProjectRequest, code: str) -> HttpResponse:
    if code not in SEVERITY:
        raise Http404
    project, status, given = request.project, _chosen_status(request), query(request)
    tool, period, up_to = given.get("tool", ""), Period(project, _CHART_DAYS), newest_finding()
    findings = _members(project, code, tool, status).select_related("execution", "thread")
    findings = findings.defer(*(f"execution__{name}" for name in ("memo", "output", "message_list", "extras")))
    found, paging = one_page(request, in_days(request, findings, "at"), "at", _FINDINGS_PER_PAGE)
    totals.catch_up(request.project)
    groups = (group for group in period.groups(code=code, daily_status=status) if group.tool == tool)
    shown = next(groups, Group(code, tool, [0] * _CHART_DAYS))
    link = {"path": request.path, "tool": tool, "status": status}
    heading = _heading(project, shown, status)
    context = {
        "group": heading | {"fix": _(FIXES[code])},
        "status": status,
        "up_to": up_to,
        "tabs": _tabs([shown], status, tool=tool),
        "chart": bar_chart(period, [Layer("", heading["colour"], shown.daily)], link=link),
        "cards": [finding_card(project, finding) for finding in found],
    }
    return page(request, "findings/group.html", context | paging)


def _chosen_status(request: ProjectRequest) -> str:
    return request.GET["status"] if request.GET.get("status") in Status.values else Status.OPEN.value


def _is_muted(project: Project, group: Group) -> bool:
    return [group.code, group.tool] in project.muted_findings


def _is_listed(project: Project, group: Group, status: str) -> bool:
    return status in group.by_status or (status == Status.MUTED and _is_muted(project, group))


def _members(project: Project, code: str, tool: str, status: str) -> QuerySet[Finding]:
    return Finding.objects.filter(project=project, code=code, tool=tool, status=status)


def _tabs(groups: Sequence[Group], chosen: str, **filters: str) -> list[JsonObject]:
    return [
        {
            "label": status.label,
            "count": sum(group.by_status.get(status.value, 0) for group in groups),
            "url": "?" + urlencode(filters | {"status": status.value}),
            "current": status == chosen,
        }
        for status in Status
    ]


def _heading(project: Project, group: Group, status: str) -> JsonObject:
    address = reverse("finding_group", args=[project.slug, group.code])
    return {
        "code": group.code,
        "tool": group.tool,
        "title": _(TITLES[group.code]),
        "meaning": _(MEANINGS[group.code]),
        "severity": SEVERITY[group.code],
        "colour": _COLOURS[SEVERITY[group.code]],
        "count": group.by_status.get(status, 0),
        "is_muted": _is_muted(project, group),
        "url": f"{address}?{urlencode({'tool': group.tool, 'status': status})}",
    }


def _trend(group: Group) -> JsonObject:
    return {"spark": sparkline(group.daily), "recent": sum(group.daily[_WEEK:]), "before": sum(group.daily[:_WEEK])}


def _latest_of_each(project: Project, groups: Sequence[Group], status: str) -> dict[tuple[str, str], JsonObject]:
    newest = Q(pk__in=[])
    for group in groups:
        members = _members(project, group.code, group.tool, status)
        newest |= Q(pk=Subquery(members.order_by("-at", "-pk").values("pk")[:1]))
    return {
        (finding.code, finding.tool): {"latest": finding_card(project, finding), "latest_at": finding.at}
        for finding in Finding.objects.filter(newest)
    }
