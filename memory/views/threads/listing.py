"""The lists of threads and of turns, which take the same filters."""

from collections import defaultdict
from datetime import timedelta
from urllib.parse import urlencode

from django.http import HttpResponse
from django.utils import timezone
from django.utils.translation import gettext as _

from memory.engine.findings import TITLES
from memory.engine.values import JsonObject
from memory.models.executions import Execution, SaveStatus
from memory.models.findings import Finding
from memory.models.threads import Thread
from memory.services.reports import listing
from memory.services.reports.labels import common_tags, common_tools
from memory.services.reports.lookup import MATCHES, executions_with_words
from memory.views.access import ProjectRequest, own_address, page, project_view
from memory.views.filter_chips import CHOICES, filter_chips
from memory.views.lists import DAY_FIELDS, filter_values, list_filters, one_page
from memory.views.threads.turn_rows import turn_rows

PAGE_SIZE = 40
# These have a control of their own. Any other filter, from a chart's link, shows as a chip.
_CONTROLLED = ("q", "state", "finding", "saveStatus", "rating", "tool", "tag", *DAY_FIELDS)


@project_view()
def thread_list(request: ProjectRequest) -> HttpResponse:
    threads = listing.filter_threads(request.project, list_filters(request))
    found, paging = one_page(request, threads, "last_active_at", PAGE_SIZE)
    total = listing.count_some(threads) if filter_values(request) else None
    return _list_page(request, "threads/list.html", paging | {"rows": thread_rows(request, found), "total": total})


@project_view()
def turn_list(request: ProjectRequest) -> HttpResponse:
    filters = list_filters(request)
    executions = listing.filter_executions(request.project, filters)
    found, paging = one_page(request, executions.only("at"), "at", PAGE_SIZE)
    matches = listing.count_matches(request.project, filters, executions)
    rows = turn_rows(request, [execution.pk for execution in found], filters)
    context = {"rows": rows, "matches": matches, "total": matches.turns, "of_turns": True}
    return _list_page(request, "threads/turn_list.html", paging | context)


def _list_page(request: ProjectRequest, template: str, context: JsonObject) -> HttpResponse:
    project, given = request.project, filter_values(request)
    day_ago = timezone.now() - timedelta(days=1)
    shared = {
        "given": given,
        "filter_query": urlencode(given),
        "chips": filter_chips(given, _CONTROLLED),
        "choices": {name: {value: _(words) for value, words in values.items()} for name, values in CHOICES.items()},
        "tools": common_tools(project),
        "tags": common_tags(project),
        "most_counted": listing.MOST_COUNTED,
        "most_matches": MATCHES,
        "searched_in_part": "q" in given and len(executions_with_words(project, given["q"])) >= MATCHES,
        "refused_today": project.refused_requests.filter(at__gte=day_ago)[:100].count(),
        "address": own_address(request),
    }
    return page(request, template, context | shared)


def thread_rows(request: ProjectRequest, threads: list[Thread]) -> list[JsonObject]:
    ids = [thread.pk for thread in threads]
    open_findings = Finding.objects.filter(thread__in=ids, status=Finding.Status.OPEN).exclude(code="never_saved")
    faults = defaultdict(list)
    for thread_pk, severity, code in open_findings.values_list("thread", "severity", "code").distinct():
        faults[thread_pk].append((severity, _(TITLES[code])))
    unsaved = Execution.objects.filter(thread__in=ids, saved_at=None).exclude(save_status=SaveStatus.PENDING)
    with_lost_turns = set(unsaved.values_list("thread", flat=True).distinct())
    turns = listing.turn_counts(ids)
    for thread in threads:
        thread.project = request.project
    return [
        {
            "thread": thread,
            "turns": turns.get(thread.pk, 0),
            "findings": sorted(faults[thread.pk]),
            "lost_turn": bool(thread.refusal) or thread.pk in with_lost_turns,
        }
        for thread in threads
    ]
