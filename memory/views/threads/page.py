"""A thread's page: its timeline beside one execution."""

from urllib.parse import urlencode

from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404

from memory.engine.errors import Refusal
from memory.engine.values import JsonObject
from memory.models.executions import Execution
from memory.models.threads import Thread
from memory.models.tool_events import ToolEvent
from memory.services.debugger.explain import explain
from memory.services.reports.listing import filter_executions
from memory.views.access import ProjectRequest, page, project_view, query
from memory.views.findings.cards import finding_card
from memory.views.lists import filter_values, list_filters
from memory.views.review.turn import review_context
from memory.views.threads.panels import PANELS, tabs
from memory.views.threads.replay import REPLAY_SETTINGS, replay_query
from memory.views.threads.sent import preview_context
from memory.views.threads.shown import Shown
from memory.views.threads.timeline import get_thread, number, timeline_context

# What the address keeps when an id is explained.
_PLACE = ("view", *REPLAY_SETTINGS)
_SEVERITIES = ("error", "warning", "info")


@project_view()
def thread_page(request: ProjectRequest, pk: int) -> HttpResponse:
    thread, given = get_thread(request, pk), query(request)
    execution = None if given.get("turn") == "next" else _chosen_execution(request, thread)
    if execution is None:
        pane, context = "threads/preview.html", preview_context(thread, given)
    else:
        pane, context = "threads/execution.html", _execution_context(execution, given)
    context |= {"thread": thread, "thread_url": thread.get_absolute_url(), "pane": pane}
    timeline = timeline_context(thread, execution.turn if execution else thread.last_turn, given)
    return page(request, "threads/page.html", context | timeline)


@project_view()
def raw_result(request: ProjectRequest, pk: int, turn: int, position: int) -> HttpResponse:
    """A call too long to send with its page."""
    execution = get_object_or_404(get_thread(request, pk).executions.only("pk", "thread"), turn=turn)
    event = get_object_or_404(ToolEvent, execution=execution, position=position)
    return page(request, "threads/panels/raw_call.html", {"event": event})


def _chosen_execution(request: ProjectRequest, thread: Thread) -> Execution | None:
    """The turn in the address; else the newest that matches the list's filters; else the newest."""
    newest_first = thread.executions.select_related("load").order_by("-turn")
    if turn := number(request.GET.get("turn")):
        if execution := newest_first.filter(turn=turn).first():
            return execution
        raise Http404
    if filter_values(request):
        matching = filter_executions(request.project, list_filters(request)).filter(thread=thread)
        if found := matching.order_by("-turn").values_list("turn", flat=True).first():
            return newest_first.get(turn=found)
    return newest_first.first()


def _execution_context(execution: Execution, given: dict[str, str]) -> JsonObject:
    panel = given["panel"] if given.get("panel") in PANELS else "sentToAgent"
    turn_url = f"{execution.thread.get_absolute_url()}?turn={execution.turn}"
    here = f"{turn_url}&{urlencode({'panel': panel} | {name: given[name] for name in _PLACE if given.get(name)})}"
    events = execution.tool_events.all() if panel == "tools" else execution.tool_events.only("execution", "status")
    shown = Shown(execution, getattr(execution, "load", None), list(events), given)
    findings = sorted(execution.findings.order_by("pk"), key=lambda row: _SEVERITIES.index(row.severity))
    return {
        "execution": execution,
        "load": shown.load,
        "turn_url": turn_url,
        "here": here,
        "panel": panel,
        "panel_template": PANELS[panel].template,
        "tabs": tabs(shown),
        "cards": [finding_card(execution.thread.project, row) for row in findings],
        **review_context(execution),
        **_explanation(execution, given.get("explain", "")),
        **PANELS[panel].context(shown),
    }


def _explanation(execution: Execution, value: str) -> JsonObject:
    if not value.strip():
        return {}
    try:
        explanation = explain(execution=execution, value=value)
    except Refusal as refusal:
        return {"explanation": {"value": value[:100], "message": refusal.detail}}
    return {"explanation": explanation, "replay_query": replay_query(explanation["keptBy"] or {})}
