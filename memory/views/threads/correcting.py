"""The forms that change what a thread remembers."""

from django import forms
from django.contrib import messages
from django.http import HttpResponse, HttpResponseRedirect
from django.shortcuts import get_object_or_404
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from memory.engine.settings import resolve_settings
from memory.models.corrections import Correction
from memory.models.executions import Execution
from memory.models.projects import Role
from memory.services.projects.settings import apply_settings
from memory.services.turns.corrections import Change, make_correction, undo_correction
from memory.services.turns.verdicts import fix_call_status, fix_tool_kind
from memory.views.access import ProjectRequest, done, page, project_view, query
from memory.views.forms import Form, TextField
from memory.views.read_back import report_if_gone, report_if_sent
from memory.views.threads.replay import ReplayForm, replay_layer
from memory.views.threads.timeline import get_thread, number
from memory.views.wording import call_outcome


class ChangeForm(Form):
    action = forms.CharField()
    key = forms.CharField(required=False)
    value = forms.CharField(required=False)
    replacement = TextField()
    turn = forms.IntegerField(required=False, min_value=0, max_value=2**31 - 1)
    role = forms.CharField(required=False, max_length=10)

    def clean_turn(self) -> int:
        return self.cleaned_data["turn"] or 0


class CallStatusForm(Form):
    status = TextField()


class ToolKindForm(Form):
    tool = TextField(strip=False)
    kind = TextField()


@project_view(read=Role.OPERATOR)
def correct(request: ProjectRequest, pk: int) -> HttpResponse:
    thread = get_thread(request, pk)
    if request.method != "POST":
        given = query(request)
        if given.get("role"):
            execution = get_object_or_404(thread.executions, turn=number(given.get("turn")))
            given["value"] = "\n".join(message.text for message in execution.messages if message.role == given["role"])
        return page(request, "threads/correct.html", {"thread": thread, "given": given})
    made = make_correction(thread=thread, change=Change(**ChangeForm.read(request)), actor=request.actor)
    if made.action == Correction.Action.RESET:
        messages.success(request, _("Done. This is what the agent will get at its next load."))
    elif made.action == Correction.Action.FORGET:
        report_if_gone(request, thread, made.value)
    else:
        report_if_sent(request, thread, [made.replacement or made.value])
    return HttpResponseRedirect(f"{thread.get_absolute_url()}?turn=next")


@project_view()
@require_POST
def undo(request: ProjectRequest, pk: int, correction_pk: int) -> HttpResponse:
    thread = get_thread(request, pk)
    undo_correction(correction=get_object_or_404(thread.corrections, pk=correction_pk), actor=request.actor)
    return done(request, _("Undone. It takes effect at the next load."), thread.get_absolute_url())


@project_view()
@require_POST
def tool_kind(request: ProjectRequest) -> HttpResponse:
    given = ToolKindForm.read(request)
    fix_tool_kind(project=request.project, tool=given["tool"], kind=given["kind"] or None, actor=request.actor)
    message = _("The tool's kind is changed for the whole project, and its past turns are being judged again.")
    return done(request, message, reverse("threads", args=[request.project.slug]))


@project_view()
@require_POST
def call_status(request: ProjectRequest, pk: int, turn: int, position: int) -> HttpResponse:
    execution = get_object_or_404(Execution, project=request.project, thread=pk, turn=turn)
    status = CallStatusForm.read(request)["status"] or None
    event = fix_call_status(execution=execution, position=position, status=status, actor=request.actor)
    message = _("The call now counts as: %(outcome)s.") % {"outcome": call_outcome(event.status)}
    return done(request, message, execution.get_absolute_url())


@project_view()
@require_POST
def apply_replay(request: ProjectRequest) -> HttpResponse:
    changes = replay_layer(resolve_settings(request.project.settings)[0], ReplayForm.read(request))
    apply_settings(project=request.project, changes=changes, actor=request.actor, replace=True)
    message = _("The project now uses these settings. A load that sends its own still overrides them.")
    return done(request, message, reverse("threads", args=[request.project.slug]))
