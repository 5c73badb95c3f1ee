"""What a rerun and a run of the test cases share."""

from django import forms
from django.utils.translation import gettext_lazy as _

from memory.engine.agents.versions import MAX_PROMPT_CHARS
from memory.engine.values import JsonObject
from memory.models.jobs import Job
from memory.services.projects.sentences import translated
from memory.views.forms import Form, TextField


class TrialForm(Form):
    """Its starting values are the fields' own, since it edits nothing that is stored."""

    prompt = TextField(
        label=_("System prompt"),
        help_text=_("The memory goes where {{ memory }} or the workflow's own expression is, or else at the end."),
        max_length=MAX_PROMPT_CHARS,
        widget=forms.Textarea({"rows": 10}),
    )
    model = TextField(label=_("Model"), max_length=200)

    def starting_from(self, **values: object) -> None:
        for name, value in values.items():
            self.fields[name].initial = value


def job_state(job: Job | None) -> JsonObject:
    if job is None:
        return {}
    said = job.progress.get("error")
    error = (
        translated(said) % job.progress["details"] if said and job.progress.get("failures") else translated(job.error)
    )
    is_running = job.status in (Job.Status.PENDING, Job.Status.RUNNING)
    return {"job": job, "is_running": is_running, "error": error if job.status != Job.Status.DONE else ""}
