from django import forms
from django.utils.translation import gettext_lazy as _

from memory.views.lists import DayRange


class ExportFilters(DayRange):
    """Named as the API's filters are."""

    threadId = forms.CharField(label=_("Thread id"), required=False, max_length=255)
    contactId = forms.CharField(label=_("Contact id"), required=False, max_length=255)
    tag = forms.CharField(label=_("Tag"), required=False, max_length=100)
    tool = forms.CharField(label=_("Tool"), required=False, max_length=255)
    field_order = ("threadId", "contactId", "tag", "tool")
