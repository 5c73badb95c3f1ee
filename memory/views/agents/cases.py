"""The test cases."""

from collections import Counter

import msgspec
from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from django.views.decorators.http import require_POST

from memory.engine.agents.rerun import Expect
from memory.engine.channels.settings import STOPPABLE
from memory.engine.findings import TITLES
from memory.engine.values import as_text
from memory.services.projects.endpoints import Purpose, model_name
from memory.services.reruns import cases
from memory.services.reruns.running import RERUN_JOB, worded
from memory.views.access import ProjectRequest, page, project_view
from memory.views.agents.forms import TrialForm, job_state
from memory.views.forms import ActionForm, Form, TextField
from memory.views.threads.timeline import get_thread


class CaseForm(Form):
    name = TextField(label=gettext_lazy("Name"), max_length=200, required=True)
    no_finding = forms.MultipleChoiceField(
        label=gettext_lazy("It must not have these findings"),
        choices=[(code, gettext_lazy(TITLES[code])) for code in STOPPABLE],
        widget=forms.CheckboxSelectMultiple,
        required=False,
    )
    tool = TextField(label=gettext_lazy("It must call this tool"), max_length=255)
    values = TextField(
        label=gettext_lazy("With these values"),
        help_text=gettext_lazy("One on each line, as name = value."),
        max_length=2000,
        widget=forms.Textarea({"rows": 2}),
    )
    reply_has = TextField(label=gettext_lazy("The reply must say"), max_length=500)
    reply_lacks = TextField(label=gettext_lazy("The reply must not say"), max_length=500)

    def clean_values(self) -> dict[str, str]:
        lines = [line.partition("=") for line in self.cleaned_data["values"].splitlines() if line.strip()]
        if not all(name.strip() and sign for name, sign, _value in lines):
            raise forms.ValidationError(_("One on each line, as name = value."))
        return {name.strip(): value.strip() for name, _sign, value in lines}


@project_view()
@require_POST
def keep(request: ProjectRequest, pk: int, turn: int) -> HttpResponse:
    execution = get_object_or_404(get_thread(request, pk).executions, turn=turn)
    case = cases.keep_case(execution=execution, expect=None, actor=request.actor)
    messages.success(request, _("Kept as a test case. Check what should happen in it."))
    return redirect("case", request.project.slug, case.pk)


@project_view()
def case_list(request: ProjectRequest) -> HttpResponse:
    project, form = request.project, TrialForm.of(request)
    if form.is_valid() and ActionForm.read(request)["action"] == "run":
        cases.start_cases(project=project, **form.cleaned_data)
        return redirect("cases", project.slug)
    job = project.jobs.filter(kind=cases.CASES_JOB).order_by("-created_at").first()
    model = model_name(project.pk, Purpose.AGENT)
    asked = {"prompt": cases.latest_prompt(project), "model": model or ""}
    # A prompt that was just tried on one turn is the one to try on all.
    for tried in project.jobs.filter(kind__in=(cases.CASES_JOB, RERUN_JOB)).order_by("-created_at")[:1]:
        asked |= {name: tried.payload[name] for name in asked if tried.payload[name]}
    form.starting_from(**asked)
    listed = list(project.cases.defer("recording", "last_run").order_by("-pk"))
    tokens, cost = cases.estimate(project, **form.cleaned_data if form.is_valid() else asked)
    context = {
        "form": form,
        "cases": listed,
        "changes": Counter(case.change for case in listed),
        "tokens": tokens,
        "cost": cost,
    }
    return page(request, "agents/cases.html", context | {"has_model": model is not None} | job_state(job))


@project_view()
def case_page(request: ProjectRequest, pk: int) -> HttpResponse:
    case = get_object_or_404(request.project.cases, pk=pk)
    if ActionForm.read(request)["action"] == "delete":
        cases.delete_case(case=case, actor=request.actor)
        messages.success(request, _("The test case was deleted."))
        return redirect("cases", request.project.slug)
    expect = msgspec.convert(case.expect, Expect)
    values = "\n".join(f"{name} = {as_text(value)}" for name, value in expect.values.items())
    initial = msgspec.structs.asdict(expect) | {
        "name": case.name,
        "values": values,
        "no_finding": list(expect.no_finding),
    }
    form = CaseForm.of(request, initial=initial)
    if form.is_valid():
        cases.change_case(case=case, name=form.cleaned_data.pop("name"), expect=Expect(**form.cleaned_data))
        messages.success(request, _("Saved."))
        return redirect("case", request.project.slug, pk)
    return page(
        request, "agents/case.html", {"case": case, "form": form, "run": case.last_run and worded(case.last_run)}
    )
