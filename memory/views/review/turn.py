"""On a turn's page: marking it as faulty, and asking for its review."""

from django.http import HttpResponse
from django.shortcuts import get_object_or_404
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from memory.engine.review.settings import review_settings
from memory.engine.values import JsonObject
from memory.models.executions import Execution
from memory.models.reviews import Review
from memory.services.review import marks, reviewing
from memory.views.access import ProjectRequest, done, project_view
from memory.views.forms import ActionForm, TextField
from memory.views.threads.timeline import get_thread


class MarkForm(ActionForm):
    note = TextField()


def review_context(execution: Execution) -> JsonObject:
    return {
        "review_is_on": review_settings(execution.thread.project.review).enabled,
        "last_review": Review.objects.filter(pk=execution.pk).first(),
        "waiting_review": reviewing.waiting_review(execution),
        "mark": execution.findings.filter(source="operator").first(),
    }


@project_view()
@require_POST
def mark(request: ProjectRequest, pk: int, turn: int) -> HttpResponse:
    execution, given = get_object_or_404(get_thread(request, pk).executions, turn=turn), MarkForm.read(request)
    if given["action"] == "take_back":
        marks.take_mark_back(execution=execution, actor=request.actor)
        return done(request, _("The mark is taken back."), execution.get_absolute_url())
    marks.mark_faulty(execution=execution, note=given["note"], actor=request.actor)
    return done(request, _("The turn is marked as faulty."), execution.get_absolute_url())


@project_view()
@require_POST
def review(request: ProjectRequest, pk: int, turn: int) -> HttpResponse:
    execution = get_object_or_404(get_thread(request, pk).executions, turn=turn)
    reviewing.request_review(execution=execution, actor=request.actor)
    return done(request, _("The model will read this turn. The result will show here."), execution.get_absolute_url())
