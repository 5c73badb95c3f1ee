"""All that a client sees of a thread: what was said, and the parts of a turn that the owner chose to show."""

from collections.abc import Callable
from datetime import datetime
from typing import NamedTuple

from django.http import HttpResponse, HttpResponseBase, StreamingHttpResponse
from django.shortcuts import get_object_or_404

from memory.engine.agents.report_settings import report_settings
from memory.engine.agents.versions import around_context
from memory.engine.tools.output import parse_output
from memory.models.executions import Execution, Load
from memory.models.findings import Finding
from memory.models.projects import Role
from memory.services.agents.versions import best_known_prompt
from memory.services.export.selection import select_thread
from memory.services.export.transcript import SAID_COLUMNS
from memory.services.export.writing import start_export
from memory.services.findings.wording import finding_json
from memory.views.access import ProjectRequest, page, project_view
from memory.views.lists import in_days, one_page
from memory.views.replies import spoken
from memory.views.threads.timeline import get_thread

_THREADS_SHOWN = 40
_TURNS_SHOWN = 100


class _Line(NamedTuple):
    at: datetime
    role: str
    text: str
    ends_turn: int | None = None


@project_view(read=Role.CLIENT)
def conversation_list(request: ProjectRequest) -> HttpResponse:
    threads = in_days(request, request.project.threads.all(), "last_active_at")
    found, paging = one_page(request, threads, "last_active_at", _THREADS_SHOWN)
    return page(request, "reports/conversations.html", paging | {"threads": found})


@project_view(read=Role.CLIENT)
def transcript(request: ProjectRequest, pk: int) -> HttpResponseBase:
    thread = get_thread(request, pk)
    if "download" in request.GET:
        file = start_export(selection=select_thread(thread), file_format="transcript", actor=request.actor)
        return StreamingHttpResponse(file.chunks, headers=file.headers)
    turns, paging = one_page(request, thread.executions.only(*SAID_COLUMNS), "at", _TURNS_SHOWN)
    said = [line for turn in reversed(turns) for line in _said(turn)]
    if "cursor" not in request.GET:
        waiting = thread.received.filter(execution=None).order_by("at")[:_TURNS_SHOWN]
        said += [_Line(row.at, "user", row.words) for row in waiting]
    context = {
        "thread": thread,
        "said": sorted(said, key=lambda line: line.at),
        "shows": report_settings(request.project.report).shows,
    }
    return page(request, "reports/transcript.html", paging | context)


@project_view(read=Role.CLIENT)
def shown_turn(request: ProjectRequest, pk: int, turn: int) -> HttpResponse:
    thread, shows = get_thread(request, pk), report_settings(request.project.report).shows
    execution = get_object_or_404(thread.executions, turn=turn)
    load = Load.objects.filter(execution=execution).first()
    parts: dict[str, Callable[[], object]] = {
        "findings": lambda: [*map(finding_json, execution.findings.filter(status__in=Finding.COUNTED))],
        "tools": lambda: [(call, parse_output(call.output)) for call in execution.tool_events.order_by("position")],
        "prompt": lambda: "\n\n".join(map(str.strip, around_context(best_known_prompt(execution)))).strip(),
        "context": lambda: load and load.context,
        "settings": lambda: load and load.settings,
    }
    # The template gets only what may be shown, and not the turn itself.
    context = {"thread": thread, "turn": turn, "said": _said(execution), "shows": shows}
    return page(request, "reports/turn.html", context | {"shown": {name: parts[name]() for name in shows}})


def _said(turn: Execution) -> list[_Line]:
    lines = [
        _Line(turn.at, message.role, spoken(message.text) if message.role == "assistant" else message.text)
        for message in turn.messages
    ]
    return [*lines[:-1], lines[-1]._replace(ends_turn=turn.turn)] if lines else []
