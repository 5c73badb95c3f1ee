"""A turn answered again, beside the original."""

from django import forms
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.utils.translation import gettext_lazy as _

from memory.engine.errors import Refusal
from memory.engine.requests.readers import read_uuid
from memory.engine.settings import LIMITS
from memory.models.projects import Role
from memory.services.agents.versions import best_known_prompt
from memory.services.findings.recording import finding_json
from memory.services.projects.endpoints import Purpose, model_name
from memory.services.projects.sentences import translated
from memory.services.reruns import running
from memory.views.access import ProjectRequest, page, project_view, query
from memory.views.agents.forms import TrialForm, job_state
from memory.views.threads.timeline import get_thread

_LOOKED_AT = 20
_SETTINGS = {"max_chars": "maxChars", "last_turns": "lastTurns"}


class RerunForm(TrialForm):
    runs = forms.IntegerField(label=_("How many answers"), min_value=1, max_value=running.MAX_RUNS)
    max_chars = forms.IntegerField(
        label=_("Characters of memory"),
        required=False,
        min_value=LIMITS["max_chars"][0],
        max_value=LIMITS["max_chars"][1],
    )
    last_turns = forms.IntegerField(
        label=_("Recent turns"), required=False, min_value=LIMITS["last_turns"][0], max_value=LIMITS["last_turns"][1]
    )


@project_view(read=Role.OPERATOR)
def rerun_page(request: ProjectRequest, pk: int, turn: int) -> HttpResponse:
    thread = get_thread(request, pk)
    execution, form = get_object_or_404(thread.executions, turn=turn), RerunForm.of(request)
    if form.is_valid():
        given = form.cleaned_data
        settings = {name: given[field] for field, name in _SETTINGS.items() if given[field] is not None}
        try:
            job_id = running.start_rerun(
                execution=execution, prompt=given["prompt"], model=given["model"], settings=settings, runs=given["runs"]
            )
        except Refusal as refusal:
            form.add_error(None, translated(refusal.detail))
        else:
            return redirect(f"{request.path}?job={job_id}#answers")
    reruns = thread.jobs.filter(kind=running.RERUN_JOB).order_by("-created_at")
    if named := read_uuid(query(request).get("job")):
        reruns = reruns.filter(pk=named)
    job = next((job for job in reruns[:_LOOKED_AT] if job.payload["execution"] == execution.pk), None)
    asked, model = job.payload if job else {}, model_name(request.project.pk, Purpose.AGENT)
    form.starting_from(
        prompt=asked.get("prompt") or best_known_prompt(execution),
        model=asked.get("model") or model,
        runs=asked.get("runs", 1),
        **{field: asked.get("settings", {}).get(name) for field, name in _SETTINGS.items()},
    )
    calls = [{"name": event.name, "input": event.input} for event in execution.tool_events.defer("output")]
    context = {
        "thread": thread,
        "execution": execution,
        "form": form,
        "has_model": model is not None,
        "original": {
            "output": execution.draft,
            "toolCalls": calls,
            "findings": [*map(finding_json, execution.findings.all())],
        },
        "runs": [*map(running.worded, job.progress.get("runs", ()))] if job else [],
    }
    return page(request, "agents/rerun.html", context | job_state(job))
