"""The privacy page: redaction, masking and retention."""

from django import forms
from django.conf import settings
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from memory.services.erasure.retention import MAX_DAYS, outlook, set_retention
from memory.services.projects.lifecycle import set_privacy
from memory.services.reports.statistics import payload_weight
from memory.views.access import ProjectRequest, owners_only, page
from memory.views.forms import Form


class PrivacyForm(Form):
    redact_secrets = forms.BooleanField(
        label=_("Remove passwords and tokens from tool calls before they are stored"),
        help_text=_("Applies to new turns. What is removed cannot be brought back."),
        required=False,
    )
    mask_personal_data = forms.BooleanField(
        label=_("Mask emails, phones, CPF, CNPJ and card numbers for viewers and in exports"),
        help_text=_("The agent, operators and owners still see them. A masked export cannot be imported."),
        required=False,
    )
    keep_media = forms.BooleanField(
        label=_("Store the files that come inside tool calls, such as voice notes"),
        help_text=_(
            "When this is off, new turns keep only each file's kind, size and hash. The agent never gets them."
        ),
        required=False,
    )
    share_across_namespaces = forms.BooleanField(
        label=_("Share what a contact said between namespaces"),
        help_text=_("Leave it off if each namespace is another client's agent."),
        required=False,
    )


class RetentionForm(Form):
    days = forms.IntegerField(
        label=_("Days to keep"),
        help_text=_("Leave it empty to keep everything. You will see how much would go before anything is deleted."),
        required=False,
        min_value=1,
        max_value=MAX_DAYS,
    )


@owners_only
def privacy(request: ProjectRequest) -> HttpResponse:
    form = PrivacyForm.of(request, initial=_switches(request))
    if form.is_valid():
        set_privacy(project=request.project, actor=request.actor, **form.cleaned_data)
        return _saved(request)
    return _page(request)


@owners_only
def retention(request: ProjectRequest) -> HttpResponse:
    form = RetentionForm.of(request, initial={"days": request.project.retention_days})
    if not form.is_valid():
        return _page(request, form if form.is_bound else None)
    days = form.cleaned_data["days"]
    if days and "confirmed" not in form.data:
        return page(request, "privacy/retention.html", {"days": days, "outlook": outlook(request.project, days)})
    set_retention(project=request.project, days=days, actor=request.actor)
    return _saved(request)


def _switches(request: ProjectRequest) -> dict[str, bool]:
    return {name: getattr(request.project, name) for name in PrivacyForm.base_fields}


def _page(request: ProjectRequest, retention_form: RetentionForm | None = None) -> HttpResponse:
    project = request.project
    context = {
        "form": PrivacyForm(initial=_switches(request)),
        "is_encrypted": bool(settings.STORE_KEY),
        "is_embedded": not settings.DATABASE_URL,
        "weight": payload_weight(project),
        "retention": retention_form or RetentionForm(initial={"days": project.retention_days}),
    }
    return page(request, "privacy/settings.html", context)


def _saved(request: ProjectRequest) -> HttpResponse:
    messages.success(request, gettext("The settings were saved."))
    return redirect("privacy_settings", request.project.slug)
