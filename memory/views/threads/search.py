"""The search box."""

from django.http import HttpResponse

from memory.engine.requests.filters import Filters, read_filters
from memory.engine.values import JsonObject
from memory.models.executions import Execution
from memory.services.reports import lookup
from memory.views.access import ProjectRequest, page, project_view, query
from memory.views.contacts.listing import contact_rows
from memory.views.threads.listing import thread_rows
from memory.views.threads.turn_rows import turn_rows

_THREADS = 10
_CONTACTS = 5
_TURNS = 30


@project_view()
def search(request: ProjectRequest) -> HttpResponse:
    project, filters = request.project, read_filters({"q": query(request).get("q", "")})
    context: JsonObject = {"searched": filters.q}
    if text := filters.q:
        threads = lookup.threads_named(project, text)
        # One with threads is listed through them.
        contacts = lookup.contacts_named(project, text).filter(threads=None).order_by("-pk")[:_CONTACTS]
        by_id = lookup.executions_with_id(project, text)
        by_words = [pk for pk in lookup.executions_with_words(project, text) if pk not in by_id]
        context |= {
            "rows": thread_rows(request, threads[:_THREADS]),
            "contacts": contact_rows(list(contacts)),
            "by_id": _newest(request, by_id, filters),
            "by_words": _newest(request, by_words, filters),
            "more_threads": len(threads) > _THREADS,
            "more_turns": max(len(by_id), len(by_words)) > _TURNS,
        }
    return page(request, "threads/search.html", context)


def _newest(request: ProjectRequest, ids: list[int], filters: Filters) -> list[JsonObject]:
    newest = Execution.objects.filter(pk__in=ids).order_by("-at").values_list("pk", flat=True)[:_TURNS]
    return turn_rows(request, list(newest), filters)
