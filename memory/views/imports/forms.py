from functools import cache
from typing import Any
from zoneinfo import available_timezones

from django import forms
from django.utils.translation import gettext_lazy as _

from memory.services.imports.workflows import ALL_WORKFLOWS
from memory.views.forms import Form, ServiceKeyInput


@cache
def _zones() -> list[tuple[str, Any]]:
    places = sorted(name for name in available_timezones() if "/" in name and not name.startswith("Etc/"))
    return [("", _("The project's")), ("UTC", "UTC"), *((name, name.replace("_", " ")) for name in places)]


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
    # The digest of what the preview showed.
    shown = forms.CharField(required=False)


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
        label=_("Workflow"),
        help_text=_("Its name, its id or its address in n8n. Leave it empty to choose from a list."),
        required=False,
        max_length=500,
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

    def offer(self, workflows: dict[str, str]) -> None:
        everything = (ALL_WORKFLOWS, _("All workflows, present and future. They all serve this project's client."))
        field = self.fields["workflow_id"]
        field.widget, field.help_text = forms.RadioSelect(choices=[*workflows.items(), everything]), ""
