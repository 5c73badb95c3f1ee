"""What every form shares: how it is read and drawn, and the fields that several use."""

from typing import Any, Self

from django import forms
from django.forms.renderers import TemplatesSetting
from django.http import HttpRequest, QueryDict

from memory.engine.errors import Refusal
from memory.engine.values import clean_text


class Renderer(TemplatesSetting):
    form_template_name = "forms/form.html"
    field_template_name = "forms/field.html"


def posted(request: HttpRequest) -> QueryDict | None:
    """The data to bind a form to, or None when the page is only being opened."""
    return request.POST if request.method == "POST" else None


class Form(forms.Form):
    @classmethod
    def of(cls, request: HttpRequest, **options: Any) -> Self:
        """Bound if the request sends a form. For a form that is drawn again with its errors."""
        return cls(data=posted(request), files=request.FILES or None, **options)

    @classmethod
    def read(cls, request: HttpRequest) -> dict[str, Any]:
        """The cleaned values, or a refusal. For a button or a small form that has no page of its own."""
        form = cls(request.POST)
        for field, errors in form.errors.items():
            raise Refusal(" ".join(map(str, errors)), field=field)
        return form.cleaned_data


class TextField(forms.CharField):
    """Text that any database can store, with a browser's line endings made plain. It is optional by default."""

    def __init__(self, *, required: bool = False, **options: Any) -> None:
        super().__init__(required=required, **options)

    def to_python(self, value: Any) -> str:
        return clean_text(super().to_python(value) or "").replace("\r\n", "\n")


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
