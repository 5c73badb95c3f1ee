"""The report's settings: outcomes, currency, the project's own prices and what clients see."""

from django import forms
from django.http import HttpResponse
from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from django.views.decorators.http import require_POST

from memory.engine.agents.report_settings import SHOWABLE, report_settings
from memory.models.executions import Execution
from memory.services.reports import outcomes
from memory.views.access import ProjectRequest, done, owners_only, page
from memory.views.forms import ActionForm, AmountField, Form, TextField

_TURNS_LOOKED_AT = 2000


class CostForm(Form):
    shows_cost = forms.BooleanField(
        label=gettext_lazy("Show the models' cost in the report, to clients too"), required=False
    )
    currency = TextField(label=gettext_lazy("Currency symbol"), max_length=8, required=True)
    rate = AmountField(label=gettext_lazy("One US dollar is worth"), min_value=0.0001)


class ShownForm(Form):
    shows = forms.MultipleChoiceField(
        label=gettext_lazy("For each turn, also show"),
        help_text=gettext_lazy("Findings and the memory can quote tool results and replies that were stopped."),
        choices=[(part, gettext_lazy(name)) for part, name in SHOWABLE.items()],
        widget=forms.CheckboxSelectMultiple,
        required=False,
    )


class WhichOutcomeForm(ActionForm):
    outcome = TextField()


class OutcomeForm(WhichOutcomeForm):
    name = TextField(label=gettext_lazy("Name"))
    tools = forms.Field(widget=forms.SelectMultiple, required=False)


class PriceForm(Form):
    model = TextField(
        label=gettext_lazy("Model"), max_length=200, required=True, widget=forms.TextInput({"list": "unpriced"})
    )
    tokens_in = AmountField(label=gettext_lazy("US$ for a million tokens in"), min_value=0)
    tokens_out = AmountField(label=gettext_lazy("US$ for a million tokens out"), min_value=0)


class ModelForm(ActionForm):
    model = TextField()


@owners_only
def settings_page(request: ProjectRequest) -> HttpResponse:
    form = CostForm.of(request, initial=_stored(request))
    if form.is_valid():
        outcomes.set_cost_display(project=request.project, actor=request.actor, **form.cleaned_data)
        return _saved(request)
    return _page(request, form, PriceForm())


@owners_only
@require_POST
def change_outcome(request: ProjectRequest) -> HttpResponse:
    names = {outcome.id: outcome.name for outcome in report_settings(request.project.report).outcomes}
    given = OutcomeForm.read(request, initial={"name": names.get(WhichOutcomeForm.read(request)["outcome"], "")})
    if given["action"] == "delete":
        outcomes.delete_outcome(project=request.project, outcome_id=given["outcome"], actor=request.actor)
    else:
        outcomes.save_outcome(
            project=request.project,
            actor=request.actor,
            outcome_id=given["outcome"],
            name=given["name"],
            tools=given["tools"],
        )
    return _saved(request)


@owners_only
@require_POST
def change_price(request: ProjectRequest) -> HttpResponse:
    pressed, form, price = ModelForm.read(request), PriceForm.of(request), None
    if pressed["action"] != "delete":
        if not form.is_valid():
            return _page(request, CostForm(initial=_stored(request)), form)
        price = (form.cleaned_data["tokens_in"], form.cleaned_data["tokens_out"])
    outcomes.set_price(project=request.project, model=pressed["model"], price=price, actor=request.actor)
    return _saved(request)


@owners_only
@require_POST
def change_shown(request: ProjectRequest) -> HttpResponse:
    given = ShownForm.read(request, initial=_shown(request))
    outcomes.set_shown_to_clients(project=request.project, shows=given["shows"], actor=request.actor)
    return _saved(request)


def _shown(request: ProjectRequest) -> dict[str, object]:
    return {"shows": list(report_settings(request.project.report).shows)}


def _stored(request: ProjectRequest) -> dict[str, object]:
    return {name: getattr(report_settings(request.project.report), name) for name in CostForm.base_fields}


def _page(request: ProjectRequest, form: CostForm, price_form: PriceForm) -> HttpResponse:
    project, settings = request.project, report_settings(request.project.report)
    counted = {tool for outcome in settings.outcomes for tool in outcome.tools}
    actions = outcomes.recent_actions(project)
    recent = Execution.objects.filter(project=project).order_by("-at").values_list("model", "cost", "tokens")
    context = {
        "form": form,
        "here": reverse("report_settings", args=[project.slug]),
        "price_form": price_form,
        "shown_form": ShownForm(initial=_shown(request)),
        "settings": settings,
        "tools": sorted({*actions, *counted}),
        "suggested": [tool for tool in actions if tool not in counted],
        "unpriced": sorted(
            {model for model, cost, tokens in recent[:_TURNS_LOOKED_AT] if model and tokens and cost is None}
        ),
    }
    return page(request, "reports/settings.html", context)


def _saved(request: ProjectRequest) -> HttpResponse:
    return done(request, _("Saved."), reverse("report_settings", args=[request.project.slug]))
