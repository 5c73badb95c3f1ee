"""What every form shares: how it is read and drawn, and the fields that several use."""

import re
from typing import Any, Self

from django import forms
from django.forms.renderers import TemplatesSetting
from django.http import HttpRequest, QueryDict
from django.utils.formats import get_format, number_format
from django.utils.html import format_html
from django.utils.translation import gettext as _

from memory.engine.errors import Refusal
from memory.engine.values import clean_text
from memory.views.stale_edits import merge_edits, seen_name, value_hash

# 3.000 in Portuguese, 3,000 in English. Nobody means 3 by either.
_THOUSANDS = re.compile(r"[1-9]\d{0,2}([., \u00a0])\d{3}(\1\d{3})*")


class Field(forms.BoundField):
    @property
    def data(self) -> Any:
        typed = super().data
        if type(self.field) is forms.IntegerField and _THOUSANDS.fullmatch(str(typed).strip()):
            return re.sub(r"\D", "", typed)
        return typed

    def seen(self) -> str:
        """The hidden input that reveals a stale edit. Put it beside a field that a template draws by hand."""
        if self.name not in self.form.initial:
            return ""
        seen = self.form.data.get(seen_name(self)) or value_hash(self, self.initial)
        return format_html('<input type="hidden" name="{}" value="{}">', seen_name(self), seen)


class Renderer(TemplatesSetting):
    bound_field_class = Field
    form_template_name = "forms/form.html"
    field_template_name = "forms/field.html"


def posted(request: HttpRequest) -> QueryDict | None:
    """The data to bind a form to, or None when the page is only being opened."""
    return request.POST if request.method == "POST" else None


class Form(forms.Form):
    """Give a form that edits something its stored values as `initial`, also when it is posted: see stale_edits."""

    def full_clean(self) -> None:
        merge_edits(self)
        super().full_clean()

    @classmethod
    def of(cls, request: HttpRequest, **options: Any) -> Self:
        """Bound if the request sends a form. For a form that is drawn again with its errors."""
        return cls(data=posted(request), files=request.FILES or None, **options)

    @classmethod
    def read(cls, request: HttpRequest, **options: Any) -> dict[str, Any]:
        """The cleaned values, or a refusal. For a button or a small form that has no page of its own."""
        form = cls(request.POST, **options)
        for field, errors in form.errors.items():
            raise Refusal(" ".join(map(str, errors)), field=field)
        return form.cleaned_data


class TextField(forms.CharField):
    """Text that any database can store, with a browser's line endings made plain. It is optional by default."""

    def __init__(self, *, required: bool = False, **options: Any) -> None:
        super().__init__(required=required, **options)

    def to_python(self, value: Any) -> str:
        return clean_text(super().to_python(value) or "").replace("\r\n", "\n")


class AmountField(forms.FloatField):
    """A small amount, such as a price, with either decimal mark."""

    widget = forms.TextInput({"inputmode": "decimal", "class": "numeric"})

    def __init__(self, **options: Any) -> None:
        super().__init__(max_value=100_000, **options)

    def prepare_value(self, value: Any) -> Any:
        return number_format(value) if isinstance(value, float) else value

    def to_python(self, value: Any) -> Any:
        grouped, point = _THOUSANDS.fullmatch(str(value).strip()), get_format("DECIMAL_SEPARATOR")
        if grouped and grouped[1] != point:
            readings = {"whole": re.sub(r"\D", "", value), "part": value.replace(grouped[1], point, 1)}
            raise forms.ValidationError(_("This can be read in two ways. Write %(whole)s or %(part)s.") % readings)
        return super().to_python(value.replace(",", ".") if isinstance(value, str) else value)


def choice(values: Any, message: Any, **options: Any) -> forms.ChoiceField:
    """One of `values`, for buttons and radios that the template draws itself."""
    errors = dict.fromkeys(("required", "invalid_choice"), message)
    return forms.ChoiceField(choices=[(value, value) for value in values], error_messages=errors, **options)


class ActionForm(Form):
    """Which of a form's buttons was pressed, and the page to go on to."""

    action = TextField()
    next = TextField()


class ServiceKeyInput(forms.PasswordInput):
    """Another service's key. As a password field, a browser would fill it with the dashboard's own password."""

    input_type = "text"

    def __init__(self) -> None:
        super().__init__({"class": "secret", "autocomplete": "off", "autocapitalize": "off", "spellcheck": "false"})
