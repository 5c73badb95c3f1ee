"""All that a client sees of a thread: what was said, and the parts of a turn that the owner chose to show."""

from collections.abc import Callable

from django.http import HttpResponse, HttpResponseBase, StreamingHttpResponse
from django.shortcuts import get_object_or_404

from memory.engine.agents.report_settings import report_settings
from memory.engine.agents.versions import around_context
from memory.engine.context.registry import BLOCKS
from memory.engine.tools.output import parse_output
from memory.models.executions import Execution, Load
from memory.models.findings import Finding
from memory.models.projects import Role
from memory.services.agents.versions import best_known_prompt
from memory.services.export.selection import select_thread
from memory.services.export.transcript import lines_of, waiting_lines, with_words
from memory.services.export.writing import start_export
from memory.services.findings.wording import finding_json
from memory.services.reports.lookup import threads_listed_as
from memory.views.access import ProjectRequest, page, project_view, query
from memory.views.lists import in_days, one_page
from memory.views.threads.timeline import get_thread

_THREADS_SHOWN = 40
_TURNS_SHOWN = 100


@project_view(read=Role.CLIENT)
def conversation_list(request: ProjectRequest) -> HttpResponse:
    project, typed = request.project, query(request).get("q", "").strip()[:200]
    threads = project.threads.all()
    if typed:
        threads = threads.filter(pk__in=threads_listed_as(project, typed))
    threads = in_days(request, threads, "last_active_at")
    found, paging = one_page(request, threads, "last_active_at", _THREADS_SHOWN)
    return page(request, "reports/conversations.html", paging | {"threads": found, "typed": typed})


@project_view(read=Role.CLIENT)
def transcript(request: ProjectRequest, pk: int) -> HttpResponseBase:
    thread = get_thread(request, pk)
    if "download" in request.GET:
        file = start_export(selection=select_thread(thread), file_format="transcript", actor=request.actor)
        return StreamingHttpResponse(file.chunks, headers=file.headers)
    turns, paging = one_page(request, with_words(thread.executions.all()), "at", _TURNS_SHOWN)
    said = [line for turn in reversed(turns) for line in lines_of(turn)]
    if "cursor" not in request.GET:
        said += waiting_lines(thread)
    context = {"thread": thread, "said": said, "shows": report_settings(request.project.report).shows}
    return page(request, "reports/transcript.html", paging | context)


@project_view(read=Role.CLIENT)
def shown_turn(request: ProjectRequest, pk: int, turn: int) -> HttpResponse:
    thread, shows = get_thread(request, pk), report_settings(request.project.report).shows
    execution = get_object_or_404(with_words(thread.executions.all()), turn=turn)
    load = Load.objects.filter(execution=execution).first()
    parts: dict[str, Callable[[], object]] = {
        "findings": lambda: [*map(finding_json, execution.findings.filter(status__in=Finding.COUNTED))],
        "tools": lambda: [(call, parse_output(call.output)) for call in execution.tool_events.order_by("position")],
        "prompt": lambda: _prompt_alone(execution),
        "context": lambda: load and load.context,
        "settings": lambda: load and load.settings,
    }
    # The template gets only what may be shown, and not the turn itself.
    context = {"thread": thread, "turn": turn, "said": lines_of(execution), "shows": shows}
    return page(request, "reports/turn.html", context | {"shown": {name: parts[name]() for name in shows}})


def _prompt_alone(execution: Execution) -> str:
    """A workflow may have written the memory into the prompt in a form that was not recognised as it."""
    prompt = best_known_prompt(execution)
    if execution.agent_version and any(f'"{block}"' in prompt for block in BLOCKS):
        prompt = execution.agent_version.template
    return "\n\n".join(map(str.strip, around_context(prompt))).strip()
