"""The page of the model review: its settings, and what it has read."""

import msgspec
from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from memory.engine.errors import Refusal
from memory.engine.review.settings import MAX_DAILY_CAP, ReviewSettings, review_settings
from memory.models.projects import Role
from memory.models.reviews import Review
from memory.services.projects.endpoints import Purpose, model_name
from memory.services.projects.sentences import translated
from memory.services.review import reviewing, spending
from memory.views.access import ProjectRequest, page, project_view
from memory.views.forms import Form

_REVIEWS_SHOWN = 15


class ReviewForm(Form):
    enabled = forms.BooleanField(
        label=gettext_lazy("Have a model review turns"),
        help_text=gettext_lazy("Those turns, with their context and tool calls, are sent to the model's service."),
        required=False,
    )
    percent = forms.IntegerField(
        label=gettext_lazy("Share of new turns, in percent"),
        help_text=gettext_lazy(
            "Every turn that is rated bad is read too. With 0, only those and the ones you ask for."
        ),
        min_value=0,
        max_value=100,
    )
    daily_cap = forms.IntegerField(
        label=gettext_lazy("Most reviews in a day"),
        help_text=gettext_lazy("The last fifth is kept for turns that are rated bad and those you ask for."),
        min_value=1,
        max_value=MAX_DAILY_CAP,
    )


@project_view(write=Role.OWNER)
def review_page(request: ProjectRequest) -> HttpResponse:
    project = request.project
    settings = review_settings(project.review)
    form = ReviewForm.of(request, initial=msgspec.structs.asdict(settings))
    if form.is_valid():
        try:
            reviewing.set_review(project=project, settings=ReviewSettings(**form.cleaned_data), actor=request.actor)
        except Refusal as refusal:
            form.add_error(None, translated(refusal.detail))
        else:
            messages.success(request, _("Saved."))
            return redirect("review_settings", project.slug)
    latest = Review.objects.filter(project=project).select_related("execution__thread").order_by("-at")
    context = {
        "form": form,
        "review": settings,
        "model": model_name(project.pk, Purpose.AGENT),
        "spent": spending.spent_today(project),
        "waiting": reviewing.waiting_reviews(project).count(),
        "latest": latest.defer(*(f"execution__{name}" for name in ("memo", "message_list", "extras")))[:_REVIEWS_SHOWN],
    }
    return page(request, "review/model.html", context)
