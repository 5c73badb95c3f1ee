from datetime import date
from typing import Any

from django import forms
from django.core.validators import MaxValueValidator, MinValueValidator
from django.utils.translation import gettext_lazy as _


class DayField(forms.DateField):
    """An optional day, from the browser's date picker."""

    default_validators = [MinValueValidator(date(1970, 1, 2)), MaxValueValidator(date(8999, 1, 1))]

    def __init__(self, **options: Any) -> None:
        widget = forms.DateInput({"type": "date"}, format="%Y-%m-%d")
        super().__init__(required=False, input_formats=["%Y-%m-%d"], widget=widget, **options)


class ExportFilters(forms.Form):
    """Named as the API's filters are, but for the days, which are the viewer's own."""

    threadId = forms.CharField(label=_("Thread id"), required=False, max_length=255)
    contactId = forms.CharField(label=_("Contact id"), required=False, max_length=255)
    tag = forms.CharField(label=_("Tag"), required=False, max_length=100)
    tool = forms.CharField(label=_("Tool"), required=False, max_length=255)
    first_day = DayField(label=_("From"))
    last_day = DayField(label=_("To"))

    def clean(self) -> None:
        first, last = self.cleaned_data.get("first_day"), self.cleaned_data.get("last_day")
        if first and last and first > last:
            self.add_error("last_day", _("This day is before the one in From."))
