"""Saving over someone else's newer edit shows both and asks.

Each field that starts from a stored value carries a hash of that value, in a hidden `seen_…` input. When the form
comes back, the hash says whether the stored value has changed meanwhile.
"""

import hashlib
from dataclasses import dataclass
from typing import Any

from django import forms
from django.http import QueryDict
from django.utils.translation import gettext as _


@dataclass(frozen=True, slots=True)
class Clash:
    name: str
    label: str
    theirs: str
    mine: str
    is_long_text: bool


class StaleEdit(Exception):
    """`project_view` answers it with a page that shows both values. Sending `data` again saves the user's own."""

    def __init__(self, clashes: list[Clash], data: QueryDict) -> None:
        super().__init__()
        self.clashes, self.data = clashes, data


def seen_name(field: forms.BoundField) -> str:
    return f"seen_{field.html_name}"


def value_hash(field: forms.BoundField, value: Any) -> str:
    return hashlib.sha256(ascii(_comparable(field, value)).encode()).hexdigest()[:20]


def merge_edits(form: forms.BaseForm) -> None:
    """A field that only the other person changed takes their value. One that both changed raises StaleEdit."""
    if not isinstance(form.data, QueryDict):
        return
    form.data, clashes = form.data.copy(), []
    for field in form:
        seen, now = form.data.get(seen_name(field)), value_hash(field, field.initial)
        # With no stored value to compare, what was sent stands. Taking "nothing" for a newer edit would blank it.
        if not seen or seen == now or field.name not in form.initial:
            continue
        form.data[seen_name(field)] = now
        if value_hash(field, field.data) == seen:
            form.data.setlist(field.html_name, _comparable(field, field.initial))
        elif value_hash(field, field.data) != now:
            theirs, mine = (_in_words(field, value) for value in (field.initial, field.data))
            is_long_text = isinstance(field.field.widget, forms.Textarea)
            clashes.append(Clash(field.html_name, str(field.label), theirs, mine, is_long_text))
    if clashes:
        raise StaleEdit(clashes, form.data)


def _comparable(field: forms.BoundField, value: Any) -> list[str]:
    """A stored value and a posted one in the same form, whatever a browser does to spaces and line endings."""
    if isinstance(field.field, forms.BooleanField):
        return ["on"] if value else []
    values = value if isinstance(value, list | tuple | set | frozenset) else [value]
    texts = ("\n".join(str(item).strip().splitlines()) for item in values if item is not None)
    return sorted(text for text in texts if text)


def _in_words(field: forms.BoundField, value: Any) -> str:
    values = _comparable(field, value)
    if isinstance(field.field, forms.BooleanField):
        return _("on") if values else _("off")
    labels = {str(key): str(label) for key, label in getattr(field.field, "choices", ())}
    return ", ".join(labels.get(text, text) for text in values)
