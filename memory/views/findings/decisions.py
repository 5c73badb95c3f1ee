"""Resolving, dismissing, reopening and muting."""

from django import forms
from django.http import Http404, HttpResponse, HttpResponseRedirect
from django.shortcuts import get_object_or_404
from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy, gettext_noop

from memory.engine.errors import Refusal
from memory.engine.findings import SEVERITY
from memory.models.findings import Finding
from memory.services.findings import decisions as finding_decisions
from memory.views.access import ProjectRequest, done, project_view
from memory.views.forms import Form, TextField, choice
from memory.views.lists import list_filters

Status = Finding.Status
_DONE = {
    "open": gettext_noop("Reopened."),
    "resolved": gettext_noop("Marked as resolved."),
    "dismissed": gettext_noop("Dismissed as not a problem."),
    "muted": gettext_noop("Muted. New ones will stay out of the inbox and send no alert."),
    "unmuted": gettext_noop("Unmuted. These findings are back in the inbox."),
}
_CHOOSE = gettext_lazy("Choose to resolve, dismiss, reopen or mute.")
_MAX_TOOL_CHARS = 255


class DecisionForm(Form):
    status = choice(_DONE, _CHOOSE)
    # For a group: its tool, and the status of the findings to move.
    tool = TextField(strip=False)
    was = TextField()
    up_to = forms.IntegerField(required=False, min_value=0, max_value=2**62)


@project_view()
def decide(request: ProjectRequest, pk: int) -> HttpResponse:
    """`status=muted` mutes the finding's code for its tool."""
    finding = get_object_or_404(Finding, project=request.project, pk=pk)
    if request.method != "POST":
        return HttpResponseRedirect(finding.execution.get_absolute_url())
    given = DecisionForm.read(request)
    if given["status"] in ("muted", "unmuted"):
        return _decide_group(request, finding.code, tool=finding.tool, was="", status=given["status"], up_to=None)
    finding_decisions.decide(finding, given["status"], actor=request.actor)
    return done(request, _(_DONE[given["status"]]), finding.execution.get_absolute_url())


@project_view()
def decide_group(request: ProjectRequest, code: str) -> HttpResponse:
    if code not in SEVERITY:
        raise Http404
    if request.method != "POST":
        return HttpResponseRedirect(_inbox_url(request))
    return _decide_group(request, code, **DecisionForm.read(request))


def _decide_group(
    request: ProjectRequest, code: str, *, tool: str, was: str, status: str, up_to: int | None
) -> HttpResponse:
    project, actor, was = request.project, request.actor, was or Status.OPEN.value
    if len(tool) > _MAX_TOOL_CHARS:
        raise Http404
    if status in ("muted", "unmuted"):
        finished = finding_decisions.set_muted(project, code, tool, muted=status == "muted", actor=actor)
    elif was in Status.values and was != status:
        finished = finding_decisions.decide_group(
            project, code, tool, was=was, status=status, actor=actor, up_to=up_to, shown=list_filters(request)
        )
    else:
        raise Refusal(str(_CHOOSE), field="status")
    rest = "" if finished else _("There are many, so the rest will follow in a moment.")
    return done(request, f"{_(_DONE[status])} {rest}".strip(), _inbox_url(request))


def _inbox_url(request: ProjectRequest) -> str:
    return reverse("findings", args=[request.project.slug])
