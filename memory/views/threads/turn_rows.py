"""Turns as rows of a list, each showing why it is there."""

from collections import defaultdict
from collections.abc import Sequence

from django.db.models import Prefetch
from django.utils.translation import gettext as _

from memory.engine.findings import TITLES
from memory.engine.requests.filters import ANY, Filters
from memory.engine.search.keys import typed_keys
from memory.engine.spellings import Spellings
from memory.engine.values import JsonObject, clip
from memory.models.executions import Execution
from memory.models.findings import Finding
from memory.models.tool_events import ToolEvent
from memory.services.reports.spoken import as_shown
from memory.views.access import ProjectRequest

_EXCERPT_CHARS = 180
_CHARS_BEFORE = 40


def turn_rows(request: ProjectRequest, ids: Sequence[int], filters: Filters) -> list[JsonObject]:
    statuses = filters.finding_statuses or ([Finding.Status.OPEN] if filters.finding in ("", ANY) else Finding.Status)
    executions = list(
        Execution.objects.filter(pk__in=ids)
        .order_by("-at", "-pk")
        .defer("memo", "extras")
        .select_related("thread")
        .prefetch_related(Prefetch("findings", Finding.objects.filter(status__in=statuses)))
    )
    calls, places = defaultdict(list), defaultdict[int, list[JsonObject]](list)
    wanted = typed_keys(filters.q)
    for event in ToolEvent.objects.filter(execution__in=ids).only("execution", "name", "status", "memo"):
        calls[event.execution_id].append(event)
        holding = (fact for fact in event.memo["facts"] if wanted and wanted & typed_keys(fact["value"]))
        places[event.execution_id] += [{"tool": event.name, **fact} for fact in holding][:1]
    # The whole text is the better match, so its words are tried only where it is absent.
    spellings = [Spellings([filters.q]), Spellings(word for word in filters.q.split() if len(word) > 2)]
    for execution in executions:
        execution.thread.project = request.project
    return [
        {
            "execution": execution,
            "calls": calls[execution.pk] if filters.tool or filters.tool_status else [],
            "places": places[execution.pk][:3],
            "lines": [_excerpt(as_shown(said.text, said.role), spellings) for said in execution.messages[:3]],
            "comment": _excerpt(execution.feedback_comment, spellings),
            "findings": [(_(TITLES[row.code]), row.severity) for row in execution.findings.all()],
        }
        for execution in executions
    ]


def _excerpt(message: str, wanted: Sequence[Spellings]) -> tuple[str, str, str]:
    """The words before the first match, the match, and the words after."""
    for spellings in wanted:
        for start, end in spellings.spans(message[:20_000]):
            before = message[:start] if start <= _CHARS_BEFORE else "…" + message[start - _CHARS_BEFORE : start]
            return before, message[start:end], clip(message[end:], _EXCERPT_CHARS)
    return clip(message, _EXCERPT_CHARS), "", ""
