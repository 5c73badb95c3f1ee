"""What the slm panel's buttons do, and closing a conversation."""

from django.http import HttpResponse
from django.shortcuts import get_object_or_404
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from memory.engine.requests.readers import MAX_LABEL_CHARS, read_labels
from memory.engine.values import clip
from memory.models.threads import Thread
from memory.services.summaries import editing
from memory.services.turns.closing import close_by_operator
from memory.views.access import ProjectRequest, done, page, project_view, query
from memory.views.forms import Form, TextField
from memory.views.summaries.panel import described, panel_context, state_of


class SummaryForm(Form):
    text = TextField()


class CloseForm(Form):
    stage = TextField()
    tags = TextField()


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
    editing.edit_summary(thread_pk=thread.pk, text=SummaryForm.read(request)["text"], actor=request.actor)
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
    thread, given = _thread(request, pk), CloseForm.read(request)
    stage, tags = clip(given["stage"], MAX_LABEL_CHARS), read_labels(given["tags"], "tags")
    if close_by_operator(thread=thread, stage=stage, tags=tags, actor=request.actor):
        return _done(request, thread, _("Conversation closed. The next message starts a new one."))
    return _done(request, thread, _("This conversation was already closed."))


def _thread(request: ProjectRequest, pk: int) -> Thread:
    return get_object_or_404(request.project.threads, pk=pk)


def _done(request: ProjectRequest, thread: Thread, message: str) -> HttpResponse:
    return done(request, message, thread.get_absolute_url())
