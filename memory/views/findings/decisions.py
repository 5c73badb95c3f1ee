"""Resolving, dismissing, reopening and muting."""

from django.contrib import messages
from django.http import Http404, HttpResponse, HttpResponseRedirect
from django.shortcuts import get_object_or_404
from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from memory.engine.errors import Refusal
from memory.engine.findings import SEVERITY
from memory.engine.values import clean_text
from memory.models.findings import Finding
from memory.services.findings import decisions as finding_decisions
from memory.views.access import ProjectRequest, back, project_view

Status = Finding.Status
_DONE = {
    "open": gettext_noop("Reopened."),
    "resolved": gettext_noop("Marked as resolved."),
    "dismissed": gettext_noop("Dismissed as not a problem."),
    "muted": gettext_noop("Muted. New ones will stay out of the inbox and send no alert."),
    "unmuted": gettext_noop("Unmuted. These findings are back in the inbox."),
}
_MAX_TOOL_CHARS = 255


@project_view()
def decide(request: ProjectRequest, pk: int) -> HttpResponse:
    """`status=muted` mutes the finding's code for its tool."""
    finding = get_object_or_404(Finding, project=request.project, pk=pk)
    if request.method != "POST":
        return HttpResponseRedirect(finding.execution.get_absolute_url())
    status = _chosen(request)
    if status in ("muted", "unmuted"):
        return _decide_group(request, finding.code, finding.tool, status)
    finding_decisions.decide(finding, status, actor=request.actor)
    messages.success(request, _(_DONE[status]))
    return back(request, finding.execution.get_absolute_url())


@project_view()
def decide_group(request: ProjectRequest, code: str) -> HttpResponse:
    tool = clean_text(request.POST.get("tool", ""))
    if code not in SEVERITY or len(tool) > _MAX_TOOL_CHARS:
        raise Http404
    if request.method != "POST":
        return HttpResponseRedirect(_inbox_url(request))
    return _decide_group(request, code, tool, _chosen(request))


def _decide_group(request: ProjectRequest, code: str, tool: str, status: str) -> HttpResponse:
    project, actor, was = request.project, request.actor, request.POST.get("was", Status.OPEN.value)
    if status in ("muted", "unmuted"):
        finished = finding_decisions.set_muted(project, code, tool, muted=status == "muted", actor=actor)
    elif was in Status.values and was != status:
        finished = finding_decisions.decide_group(project, code, tool, was=was, status=status, actor=actor)
    else:
        raise _no_such_decision()
    rest = "" if finished else _("There are many, so the rest will follow in a moment.")
    messages.success(request, f"{_(_DONE[status])} {rest}".strip())
    return back(request, _inbox_url(request))


def _chosen(request: ProjectRequest) -> str:
    if request.POST.get("status") not in _DONE:
        raise _no_such_decision()
    return str(request.POST["status"])


def _no_such_decision() -> Refusal:
    return Refusal(gettext_noop("Choose to resolve, dismiss, reopen or mute."), field="status")


def _inbox_url(request: ProjectRequest) -> str:
    return reverse("findings", args=[request.project.slug])
