"""What the slm panel's buttons do, and closing a conversation."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from memory.engine.requests.turns import MAX_LABEL_CHARS, read_labels
from memory.engine.values import clean_text, clip, gettext_noop
from memory.models.threads import Thread
from memory.services.projects.audit import Area, audit
from memory.services.summaries import editing
from memory.services.threads.locking import lock_thread_by_id
from memory.services.turns.closing import close_conversation
from memory.views.access import ProjectRequest, back, page, project_view, query
from memory.views.summaries.panel import described, panel_context, state_of


@project_view()
def panel(request: ProjectRequest, pk: int, turn: int) -> HttpResponse:
    """While a summary is on its way, the panel asks for itself, and is replaced only when something has changed."""
    thread = _thread(request, pk)
    if query(request).get("state") == state_of(thread):
        return HttpResponse(status=204)
    return page(request, "summaries/panel.html", panel_context(get_object_or_404(thread.executions, turn=turn)))


@project_view()
def version(request: ProjectRequest, pk: int, summary_pk: int) -> HttpResponse:
    summary = get_object_or_404(_thread(request, pk).summaries, pk=summary_pk)
    return page(request, "summaries/trace.html", {"version": described(summary)})


@project_view()
@require_POST
def edit(request: ProjectRequest, pk: int) -> HttpResponse:
    thread = _thread(request, pk)
    editing.edit_summary(thread_pk=thread.pk, text=request.POST.get("text", ""), actor=request.actor)
    return _done(request, thread, _("Summary saved. The agent gets it at the next load."))


@project_view()
@require_POST
def undo(request: ProjectRequest, pk: int, summary_pk: int) -> HttpResponse:
    thread = _thread(request, pk)
    editing.undo_edit(thread_pk=thread.pk, summary_pk=summary_pk, actor=request.actor)
    return _done(request, thread, _("The edit was undone."))


@project_view()
@require_POST
def regenerate(request: ProjectRequest, pk: int) -> HttpResponse:
    thread = _thread(request, pk)
    editing.regenerate_summary(thread_pk=thread.pk, actor=request.actor)
    return _done(request, thread, _("A new summary is being written."))


@project_view()
@require_POST
def close(request: ProjectRequest, pk: int) -> HttpResponse:
    thread = _thread(request, pk)
    stage = clip(clean_text(request.POST.get("stage", "")).strip(), MAX_LABEL_CHARS)
    tags = read_labels(clean_text(request.POST.get("tags", "")), "tags")
    with lock_thread_by_id(thread.pk) as locked:
        if closed := close_conversation(locked, stage=stage, tags=tags):
            action = gettext_noop("Closed the conversation of thread %(thread)s")
            audit(request.project, request.actor, Area.CORRECTION, action, thread=thread.pk)
    done = _("Conversation closed. The next message starts a new one.")
    return _done(request, thread, done if closed else _("This conversation was already closed."))


def _thread(request: ProjectRequest, pk: int) -> Thread:
    return get_object_or_404(request.project.threads, pk=pk)


def _done(request: ProjectRequest, thread: Thread, message: str) -> HttpResponse:
    messages.success(request, message)
    return back(request, thread.get_absolute_url())
