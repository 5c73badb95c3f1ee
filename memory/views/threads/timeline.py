"""A thread's turns, a window at a time, and the ones that arrive while the page is open."""

from collections import Counter, defaultdict
from urllib.parse import urlencode

from django.db.models import Q
from django.db.models.functions import Left
from django.http import HttpResponse
from django.shortcuts import get_object_or_404
from django.urls import reverse
from django_htmx.http import trigger_client_event

from memory.engine.values import JsonObject, whole_number
from memory.models.executions import SaveStatus
from memory.models.findings import Finding
from memory.models.threads import Thread
from memory.models.tool_events import ToolEvent
from memory.views.access import ProjectRequest, page, project_view

WINDOW = 20
_CHIPS = 5
_ROW_FIELDS = ("pk", "turn", "at", "save_status", "saved_revision", "merged_revision", "rating")


def get_thread(request: ProjectRequest, pk: int) -> Thread:
    return get_object_or_404(request.project.threads.select_related("contact"), pk=pk)


def number(text: str | None) -> int:
    """A number from an address; 0 for anything else."""
    return whole_number(text or "") or 0


def window_around(thread: Thread, turn: int) -> JsonObject:
    last = min(turn + WINDOW // 2, thread.last_turn)
    rows = _rows(thread, Q(turn__lte=last), newest=True)
    return {"rows": rows, **_earlier(thread, rows), **_later(thread, last, _pending(rows))}


@project_view()
def turns(request: ProjectRequest, pk: int) -> HttpResponse:
    thread = get_thread(request, pk)
    if before := number(request.GET.get("before")):
        rows = _rows(thread, Q(turn__lt=before), newest=True)
        return page(request, "threads/timeline.html", {"thread": thread, "rows": rows, **_earlier(thread, rows)})

    after, revision = number(request.GET.get("after")), number(request.GET.get("revision"))
    waiting = {number(turn) for turn in request.GET.get("waiting", "").split(",")[:WINDOW]}
    rows = _rows(thread, Q(turn__gt=after), newest=False)
    settled = Q(turn__in=waiting) & ~Q(save_status=SaveStatus.PENDING)
    saved_since = Q(saved_revision__gt=revision) | Q(merged_revision__gt=revision)
    changed = _rows(thread, Q(turn__lte=after, turn__gt=after - WINDOW) & (settled | saved_since), newest=True)
    if not rows and not changed and after >= thread.last_turn:
        return HttpResponse(status=204)
    waiting = (waiting - {row["turn"] for row in changed}) | _pending(rows)
    later = _later(thread, rows[-1]["turn"] if len(rows) == WINDOW else thread.last_turn, waiting)
    response = page(request, "threads/timeline.html", {"thread": thread, "rows": rows, "changed": changed, **later})
    for row in changed:
        trigger_client_event(response, f"turn-{row['turn']}-changed")
    return response


def _earlier(thread: Thread, rows: list[JsonObject]) -> JsonObject:
    has_more = len(rows) == WINDOW and rows[0]["turn"] > 1
    return {"earlier_url": f"{_url(thread)}?before={rows[0]['turn']}"} if has_more else {}


def _later(thread: Thread, last_shown: int, waiting: set[int]) -> JsonObject:
    watched = ",".join(str(turn) for turn in sorted(waiting) if turn > max(last_shown - WINDOW, 0))
    seen = urlencode({"after": last_shown, "revision": thread.revision, "waiting": watched})
    return {"later_url": f"{_url(thread)}?{seen}", "at_end": last_shown >= thread.last_turn}


def _url(thread: Thread) -> str:
    return reverse("thread_turns", args=[thread.project.slug, thread.pk])


def _pending(rows: list[JsonObject]) -> set[int]:
    return {row["turn"] for row in rows if row["save_status"] == SaveStatus.PENDING}


def _rows(thread: Thread, which: Q, *, newest: bool) -> list[JsonObject]:
    """Up to a window of turns, oldest first."""
    words = {"said": Left("input", 240), "reply": Left("output", 240), "failure": Left("error", 240)}
    found = thread.executions.filter(which).order_by("-turn" if newest else "turn").values(*_ROW_FIELDS, **words)
    rows: list[JsonObject] = sorted((dict(row) for row in found[:WINDOW]), key=lambda row: row["turn"])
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
            "chips": shown,
            "more_chips": len(chips) - len(shown),
            "findings": len(severities[row["pk"]]),
            "tone": min(severities[row["pk"]], key=("error", "warning", "info").index, default=""),
            "starts_conversation": row["turn"] in first_turns,
        }
    return rows
