"""The search box."""

from collections import defaultdict

from django.db.models import Prefetch
from django.http import HttpResponse
from django.utils.translation import gettext as _

from memory.engine.findings.catalog import TITLES
from memory.engine.requests.filters import read_filters
from memory.engine.values import JsonObject, clip, fold
from memory.models.executions import Execution
from memory.models.findings import Finding
from memory.models.tool_events import FactEntry, ToolEvent
from memory.services.reports.lookup import executions_with_id, executions_with_words, threads_named
from memory.views.access import ProjectRequest, page, project_view, query
from memory.views.threads.listing import thread_rows

_THREADS = 10
_TURNS = 30
_EXCERPT_CHARS = 180


@project_view()
def search(request: ProjectRequest) -> HttpResponse:
    text = read_filters({"q": query(request).get("q", "")}).q
    context: JsonObject = {"searched": text}
    if text:
        threads = threads_named(request.project, text)
        by_id = executions_with_id(request.project, text)
        by_words = [pk for pk in executions_with_words(request.project, text) if pk not in by_id]
        context |= {
            "rows": thread_rows(request, threads[:_THREADS]),
            "by_id": _turns(request, by_id, text),
            "by_words": _turns(request, by_words, text),
            "has_more": len(threads) > _THREADS or max(len(by_id), len(by_words)) > _TURNS,
        }
    return page(request, "threads/search.html", context)


def _turns(request: ProjectRequest, ids: list[int], text: str) -> list[JsonObject]:
    newest = Execution.objects.filter(pk__in=ids).order_by("-at").values_list("pk", flat=True)[:_TURNS]
    executions = list(
        Execution.objects.filter(pk__in=list(newest))
        .order_by("-at")
        .defer("memo", "extras")
        .select_related("thread")
        .prefetch_related(Prefetch("findings", Finding.objects.filter(status=Finding.Status.OPEN)))
    )
    places: defaultdict[int, list[JsonObject]] = defaultdict(list)
    for pk, tool, memo in ToolEvent.objects.filter(execution__in=executions).values_list("execution", "name", "memo"):
        holding = (fact for fact in memo["facts"] if FactEntry.indexed(fact["value"]) == FactEntry.indexed(text))
        places[pk] += [{"tool": tool, **fact} for fact in holding][:1]
    for execution in executions:
        execution.thread.project = request.project
    return [
        {
            "execution": execution,
            "places": places[execution.pk][:3],
            "lines": [_excerpt(message.text, text) for message in execution.messages[:3]],
            "findings": [(_(TITLES[row.code]), row.severity) for row in execution.findings.all()][:3],
        }
        for execution in executions
    ]


def _excerpt(message: str, wanted: str) -> tuple[str, str, str]:
    """The words before the first match, the match, and the words after."""
    message = message[:20_000]
    # Folded letter by letter, so that a place in one is the same place in the other.
    folded = "".join(fold(letter)[:1] or letter for letter in message)
    for word in (fold(wanted), *sorted(fold(wanted).split(), key=len, reverse=True)):
        if len(word) > 1 and (at := folded.find(word)) >= 0:
            before = message[:at] if at <= 60 else "…" + message[at - 60 : at]
            return before, message[at : at + len(word)], clip(message[at + len(word) :], _EXCERPT_CHARS)
    return clip(message, _EXCERPT_CHARS), "", ""
