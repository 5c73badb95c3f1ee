"""Filters that have no control on a page, in words and each with a way to remove it."""

from collections.abc import Collection
from urllib.parse import urlencode

from django.utils import timezone
from django.utils.translation import gettext, gettext_noop

from memory.engine.findings import TITLES
from memory.engine.requests.filters import ANY, Filters, read_filters
from memory.engine.values import JsonObject
from memory.models.findings import Finding
from memory.views.tags import when
from memory.views.wording import call_outcome, intent_name

_LABELS = {
    "since": gettext_noop("From"),
    "until": gettext_noop("Until"),
    "toolStatus": gettext_noop("Tool outcome"),
    "intent": gettext_noop("Intent"),
    "threadId": gettext_noop("Thread"),
    "contactId": gettext_noop("Contact"),
    "finding": gettext_noop("Finding"),
    "findingStatus": gettext_noop("Finding"),
    "saveStatus": gettext_noop("Saving"),
    "rating": gettext_noop("Feedback"),
    "namespace": gettext_noop("Namespace"),
    "workflowId": gettext_noop("Workflow"),
    "runId": gettext_noop("n8n execution"),
    "state": gettext_noop("Who has it"),
    "gate": gettext_noop("Gate"),
    "agentVersion": gettext_noop("Agent version"),
    "q": gettext_noop("Search"),
}
CHOICES = {
    "finding": {ANY: gettext_noop("Any open finding"), **TITLES},
    "state": {"waiting": gettext_noop("Customer waiting"), "attendant": gettext_noop("With an attendant")},
    "gate": {"withheld": gettext_noop("Reply withheld"), "handoff": gettext_noop("Handed to an attendant")},
    "toolStatus": {ANY: gettext_noop("Any")},
    "rating": {ANY: gettext_noop("Any rating"), "1": gettext_noop("Rated good"), "-1": gettext_noop("Rated bad")},
    "saveStatus": {
        "refused": gettext_noop("Save refused"),
        "missing": gettext_noop("Never saved"),
        "pending": gettext_noop("Waiting for the save"),
    },
}


def filter_chips(given: dict[str, str], controlled: Collection[str]) -> list[JsonObject]:
    """For parts/filter_chips.html."""
    filters = read_filters(given).in_zone(timezone.get_current_timezone())
    return [
        {
            "name": name,
            "label": gettext(_LABELS.get(name, name)),
            "value": value,
            "words": _words(name, value, filters),
            "without": urlencode({other: text for other, text in given.items() if other != name}),
        }
        for name, value in given.items()
        if name not in controlled
    ]


def _words(name: str, value: str, filters: Filters) -> str:
    match name:
        case "since" | "until":
            return when(getattr(filters, name))
        case "toolStatus" if value != ANY:
            return call_outcome(value)
        case "intent":
            return intent_name(value)
        case "findingStatus":
            labels = dict(Finding.Status.choices)
            return ", ".join(str(labels.get(status, status)) for status in filters.finding_statuses)
    return gettext(CHOICES[name][value]) if value in CHOICES.get(name, ()) else value
