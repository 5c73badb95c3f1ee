from functools import cache
from zoneinfo import available_timezones

from django import forms
from django.utils.translation import gettext_lazy as _

from memory.views.forms import Form, ServiceKeyInput


@cache
def _zones() -> list[tuple[str, str]]:
    places = sorted(name for name in available_timezones() if "/" in name and not name.startswith("Etc/"))
    return [("", "UTC"), *((name, name.replace("_", " ")) for name in places)]


class UploadForm(Form):
    file = forms.FileField(label=_("File"), allow_empty_file=True)
    dateOrder = forms.ChoiceField(
        label=_("How does the file write dates?"),
        required=False,
        widget=forms.RadioSelect,
        choices=[
            ("", _("Work it out, and ask me if it is unclear")),
            ("dmy", _("Day first: 03/04 is 3 April")),
            ("mdy", _("Month first: 03/04 is March 4")),
        ],
    )
    timeZone = forms.ChoiceField(label=_("Time zone, for times that name none"), required=False, choices=_zones)
    threadId = forms.CharField(label=_("Thread, for messages that name no session"), required=False, max_length=255)


class N8nForm(Form):
    url = forms.CharField(
        label=_("n8n's address"),
        max_length=500,
        widget=forms.URLInput(attrs={"placeholder": "https://n8n.example.com"}),
    )
    key = forms.CharField(
        label=_("n8n API key"),
        help_text=_("Create one in n8n under Settings, n8n API. It only needs to list and read executions."),
        max_length=4000,
        widget=ServiceKeyInput(),
    )
    workflow_id = forms.CharField(
        label=_("Workflow id (optional)"),
        help_text=_("The last part of the workflow's address in n8n. Leave it empty for all workflows."),
        required=False,
        max_length=100,
    )
    every_minutes = forms.TypedChoiceField(
        label=_("How often"),
        required=False,
        coerce=int,
        empty_value=None,
        choices=[
            ("", _("Once, and forget the key")),
            (5, _("Every 5 minutes")),
            (15, _("Every 15 minutes")),
            (60, _("Every hour")),
            (1440, _("Every day")),
        ],
    )
