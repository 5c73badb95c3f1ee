"""A thread's page."""

from django.http import HttpResponse
from django.shortcuts import get_object_or_404

from memory.views.access import ProjectRequest, page, project_view
from memory.views.threads.listing import thread_rows


@project_view()
def thread_page(request: ProjectRequest, pk: int) -> HttpResponse:
    thread = get_object_or_404(request.project.threads, pk=pk)
    return page(request, "threads/list.html", {"rows": thread_rows(request, [thread])})
