"""What was said in each thread and nothing else, which is all that a client sees of one."""

from django.http import HttpResponse, HttpResponseBase, StreamingHttpResponse

from memory.models.projects import Role
from memory.services.export.selection import select_thread
from memory.services.export.transcript import SAID_COLUMNS
from memory.services.export.writing import start_export
from memory.views.access import ProjectRequest, page, project_view
from memory.views.lists import in_days, one_page
from memory.views.replies import spoken
from memory.views.threads.timeline import get_thread

_THREADS_SHOWN = 40
_TURNS_SHOWN = 100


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
    said = [
        (turn.at, message.role, spoken(message.text) if message.role == "assistant" else message.text)
        for turn in reversed(turns)
        for message in turn.messages
    ]
    if "cursor" not in request.GET:
        said += [
            (row.at, "user", row.words) for row in thread.received.filter(execution=None).order_by("at")[:_TURNS_SHOWN]
        ]
    return page(
        request, "reports/transcript.html", paging | {"thread": thread, "said": sorted(said, key=lambda line: line[0])}
    )
