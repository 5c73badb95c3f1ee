"""The list of threads."""

from collections import defaultdict
from datetime import timedelta
from urllib.parse import urlencode

from django.http import HttpResponse
from django.utils import timezone
from django.utils.translation import gettext as _
from django_htmx.http import HttpResponseClientRefresh

from memory.engine.findings.catalog import TITLES
from memory.engine.requests.filters import FILTER_FIELDS, read_filters
from memory.engine.values import JsonObject, iso
from memory.models.executions import Execution, SaveStatus
from memory.models.findings import Finding
from memory.models.threads import Thread
from memory.services.reports.listing import filter_threads
from memory.services.store.paging import newest_page
from memory.views.access import ProjectRequest, own_address, page, project_view, query
from memory.views.filter_chips import filter_chips

PAGE_SIZE = 40
# These have a control of their own. Any other filter, from a chart's link, shows as a chip.
_CONTROLLED = ("q", "finding", "saveStatus", "rating", "tool", "tag")


@project_view()
def thread_list(request: ProjectRequest) -> HttpResponse:
    given = filter_values(request)
    threads = filter_threads(request.project, read_filters(given)).prefetch_related("contact")
    cursor = query(request).get("cursor", "")
    found, following = newest_page(threads, "last_active_at", cursor=cursor, limit=PAGE_SIZE)
    context: JsonObject = {"rows": thread_rows(request, found), "cursor": following, "filter_query": urlencode(given)}
    if request.htmx and cursor:
        return page(request, "threads/rows.html", context)
    if request.htmx:
        # The empty page asks now and then whether the first turn has come.
        return HttpResponseClientRefresh() if found else HttpResponse(status=204)
    day_ago = timezone.now() - timedelta(days=1)
    context |= {
        "given": given,
        "chips": filter_chips(given, _CONTROLLED),
        "finding_titles": {code: _(title) for code, title in TITLES.items()},
        "refused_today": request.project.refused_requests.filter(at__gte=day_ago)[:100].count(),
        "address": own_address(request),
    }
    return page(request, "threads/list.html", context)


def filter_values(request: ProjectRequest) -> dict[str, str]:
    """The filters in the address, with a `days` period turned into `since`."""
    given = query(request)
    values = {name: given[name] for name in FILTER_FIELDS if given.get(name)}
    if given.get("days") in ("1", "7", "30"):
        values["since"] = iso(timezone.now() - timedelta(days=int(given["days"]))) or ""
    return values


def thread_rows(request: ProjectRequest, threads: list[Thread]) -> list[JsonObject]:
    ids = [thread.pk for thread in threads]
    open_findings = Finding.objects.filter(thread__in=ids, status=Finding.Status.OPEN).exclude(code="never_saved")
    faults = defaultdict(list)
    for thread_pk, severity, code in open_findings.values_list("thread", "severity", "code").distinct():
        faults[thread_pk].append((severity, _(TITLES[code])))
    unsaved = Execution.objects.filter(thread__in=ids, saved_at=None).exclude(save_status=SaveStatus.PENDING)
    with_lost_turns = set(unsaved.values_list("thread", flat=True).distinct())
    for thread in threads:
        thread.project = request.project
    return [
        {
            "thread": thread,
            "findings": sorted(faults[thread.pk]),
            "lost_turn": bool(thread.refusal) or thread.pk in with_lost_turns,
        }
        for thread in threads
    ]
