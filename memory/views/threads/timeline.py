"""A thread's turns, a window at a time."""

from collections import Counter, defaultdict

from django.db.models import QuerySet
from django.db.models.functions import Left
from django.shortcuts import get_object_or_404

from memory.engine.values import JsonObject, clip, whole_number
from memory.models.executions import Execution
from memory.models.findings import Finding
from memory.models.threads import Thread
from memory.models.tool_events import ToolEvent
from memory.services.reports.spoken import spoken
from memory.views.access import ProjectRequest

WINDOW = 20
# The timeline grows as it is scrolled. Past this, the turns at its other end are dropped.
MOST_LISTED = 100
_LINE_CHARS = 240
# A structured reply must be whole to be read.
_REPLY_CHARS = 8000
_CHIPS = 5
_ROW_FIELDS = ("pk", "turn", "at", "save_status", "saved_revision", "rating", "message_list")


def get_thread(request: ProjectRequest, pk: int) -> Thread:
    return get_object_or_404(request.project.threads.select_related("contact"), pk=pk)


def number(text: str | None) -> int:
    """A number from an address; 0 for anything else."""
    return whole_number(text or "") or 0


def timeline_context(thread: Thread, turn: int, given: dict[str, str]) -> JsonObject:
    """The turns around `turn`. A page that is already open asks for its own, with `from` and perhaps `to`."""
    newest_first, rows = thread.executions.order_by("-turn"), []
    if start := number(given.get("from")):
        listed = newest_first.filter(turn__gte=start)
        listed = listed.filter(turn__lte=end) if (end := number(given.get("to"))) else listed
        rows = _rows(thread, listed.reverse()[:MOST_LISTED])
    rows = rows or _rows(thread, newest_first.filter(turn__lte=turn + WINDOW // 2)[:WINDOW])
    waiting = (
        list(thread.received.filter(execution=None).order_by("-at", "-pk")[:WINDOW])[::-1]
        if thread.received_count
        else []
    )
    if not rows:
        return {"waiting": waiting}
    first, last, numbers = rows[0]["turn"], rows[-1]["turn"], newest_first.values_list("turn", flat=True)
    before = list(numbers.filter(turn__lt=first)[:WINDOW])
    after = list(numbers.filter(turn__gt=last).reverse()[:WINDOW]) if last < thread.last_turn else []
    staying = rows[-(MOST_LISTED - WINDOW) :]
    return {
        "rows": rows,
        "waiting": waiting,
        "last_listed": last,
        "earlier": before and {"turn": before[0], "from": before[-1], "to": last if after else ""},
        "later": after and {"turn": after[0], "from": staying[0]["turn"], "to": after[-1]},
    }


def _rows(thread: Thread, executions: QuerySet[Execution]) -> list[JsonObject]:
    """Oldest first."""
    words = {
        "said": Left("input", _LINE_CHARS),
        "reply": Left("output", _REPLY_CHARS),
        "withheld": Left("withheld_output", _LINE_CHARS),
        "failure": Left("error", _LINE_CHARS),
    }
    found = executions.values(*_ROW_FIELDS, **words)
    rows: list[JsonObject] = sorted((dict(row) for row in found), key=lambda row: row["turn"])
    if not rows:
        return rows
    ids = [row["pk"] for row in rows]
    calls: defaultdict[int, Counter[tuple[str, str]]] = defaultdict(Counter)
    for pk, name, status in ToolEvent.objects.filter(execution__in=ids).values_list("execution", "name", "status"):
        calls[pk][name, status] += 1
    severities: defaultdict[int, list[str]] = defaultdict(list)
    for pk, severity, status in Finding.objects.filter(execution__in=ids).values_list(
        "execution", "severity", "status"
    ):
        severities[pk] += [severity] if status == Finding.Status.OPEN else []
    begun = thread.conversations.filter(first_turn__range=(max(rows[0]["turn"], 2), rows[-1]["turn"]))
    first_turns = set(begun.values_list("first_turn", flat=True)) if thread.closed_conversations else set()
    for row in rows:
        chips = [(name, status, count) for (name, status), count in calls[row["pk"]].items()]
        # When not all fit, failures are the ones to show.
        shown = chips if len(chips) <= _CHIPS else sorted(chips, key=lambda chip: chip[1] == "success")[:_CHIPS]
        row |= {
            "reply": clip(spoken(row["reply"]), _LINE_CHARS),
            "attendant": clip(" ".join(text for role, text in row["message_list"] if role == "attendant"), _LINE_CHARS),
            "chips": shown,
            "more_chips": len(chips) - len(shown),
            "findings": len(severities[row["pk"]]),
            "tone": min(severities[row["pk"]], key=("error", "warning", "info").index, default=""),
            "starts_conversation": row["turn"] in first_turns,
        }
    return rows
