"""What the slm panel's buttons do, and closing a conversation."""

from django.http import HttpResponse
from django.shortcuts import get_object_or_404
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from django.views.decorators.http import require_POST

from memory.engine.requests.readers import MAX_LABEL_CHARS, read_labels
from memory.engine.values import clip
from memory.models.threads import Thread
from memory.services.summaries import editing
from memory.services.turns.closing import close_by_operator
from memory.views.access import ProjectRequest, back, done, page, project_view
from memory.views.forms import ActionForm, Form, TextField
from memory.views.read_back import report_if_sent
from memory.views.summaries.panel import SummaryForm, current_summary, described


class CloseForm(Form):
    stage = TextField()
    tags = TextField()


@project_view()
def version(request: ProjectRequest, pk: int, summary_pk: int) -> HttpResponse:
    summary = get_object_or_404(_thread(request, pk).summaries, pk=summary_pk)
    return page(request, "summaries/trace.html", {"version": described(summary)})


@project_view()
@require_POST
def edit(request: ProjectRequest, pk: int) -> HttpResponse:
    thread = _thread(request, pk)
    current = current_summary(thread)
    given = SummaryForm.read(request, initial={"text": current["text"] if current else ""})
    saved = editing.edit_summary(
        thread_pk=thread.pk, text=given["text"], covers_turn=given["seen_turn"], actor=request.actor
    )
    if not saved.text:
        return _done(request, thread, _("The summary is now empty."))
    lines = [line.lstrip("-•* ") for line in saved.text.splitlines()]
    report_if_sent(request, thread, [line for line in lines if line], block="activeSummary")
    return back(request, thread.get_absolute_url())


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


class FinishedForm(ActionForm):
    text = TextField(label=gettext_lazy("Summary"), max_length=editing.MAX_SUMMARY_CHARS)


@project_view()
@require_POST
def change_finished(request: ProjectRequest, pk: int, first_turn: int) -> HttpResponse:
    thread = _thread(request, pk)
    conversation = get_object_or_404(thread.conversations.exclude(last_turn=None), first_turn=first_turn)
    stored = conversation.summaries.order_by("-revision").values_list("text", flat=True).first()
    given = FinishedForm.read(request, initial={"text": stored or ""})
    text = None if given["action"] == "again" else given["text"]
    editing.change_finished_summary(conversation=conversation, text=text, actor=request.actor)
    message = _("It is being written again. If that fails, this one stays.") if text is None else _("Saved.")
    return done(request, message, thread.get_absolute_url())
