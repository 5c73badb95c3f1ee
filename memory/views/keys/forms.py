from datetime import date
from typing import Any

from django import forms
from django.conf import settings
from django.utils import timezone
from django.utils.html import format_html
from django.utils.translation import gettext_lazy as _

from memory.models.keys import Permission
from memory.views.forms import Form
from memory.views.lists import DayField


class KeyForm(Form):
    name = forms.CharField(
        label=_("Name"), max_length=100, widget=forms.TextInput({"placeholder": _("n8n in production")})
    )
    rate_limit = forms.IntegerField(label=_("Requests a minute"), required=False, min_value=1, max_value=10**9)

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["rate_limit"].widget.attrs["placeholder"] = str(settings.RATE_LIMIT)


class EditKeyForm(KeyForm):
    last_day = DayField(label=_("Last day on which it works"), help_text=_("Leave it empty for no end."))

    def clean_last_day(self) -> date | None:
        day: date | None = self.cleaned_data["last_day"]
        if day and day < timezone.localdate() and day != self.initial["last_day"]:
            raise forms.ValidationError(_("This day has passed. To stop the key now, revoke it."))
        return day


class NewKeyForm(KeyForm):
    permissions = forms.MultipleChoiceField(
        label=_("Permissions"),
        choices=lambda: [
            (name, format_html("<span><code>{}</code> {}</span>", name, label)) for name, label in Permission.choices
        ],
        initial=[Permission.MEMORY],
        widget=forms.CheckboxSelectMultiple,
        error_messages={"required": _("Choose at least one permission.")},
    )
    days = forms.TypedChoiceField(
        label=_("Expires"),
        required=False,
        coerce=int,
        empty_value=None,
        choices=[
            ("", _("Never")),
            (7, _("In 7 days")),
            (30, _("In 30 days")),
            (90, _("In 90 days")),
            (365, _("In a year")),
        ],
    )


class RotationForm(Form):
    hours = forms.TypedChoiceField(
        label=_("The old key stops working"),
        coerce=int,
        initial=24,
        error_messages=dict.fromkeys(("required", "invalid_choice"), _("Choose when the old key stops working.")),
        choices=[(0, _("At once")), (1, _("In an hour")), (24, _("In a day")), (168, _("In 7 days"))],
    )
