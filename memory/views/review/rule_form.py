"""The form for one of a project's own rules. Each kind has its own fields."""

from dataclasses import dataclass
from typing import Any

from django import forms
from django.utils.functional import Promise
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from memory.engine.review.rules import MAX_HOURS, MAX_TEXT_CHARS, Rule, RuleKind, is_same_tool, looks_like_a_list
from memory.views.forms import Form, TextField


def _text(label: Promise, help_text: Promise) -> TextField:
    widget = forms.Textarea({"rows": 3})
    return TextField(label=label, help_text=help_text, required=True, max_length=MAX_TEXT_CHARS, widget=widget)


def _tool(label: Promise, help_text: Promise | str = "") -> TextField:
    widget = forms.TextInput({"list": "known-tools", "autocomplete": "off"})
    return TextField(label=label, help_text=help_text, required=True, max_length=255, widget=widget)


class _HoursForm(Form):
    hours = forms.IntegerField(
        label=gettext_lazy("Look back this many hours"),
        help_text=gettext_lazy(
            "Leave it empty for the whole conversation, which lasts until it is closed. "
            "If a customer's chat runs for months, try 24."
        ),
        required=False,
        min_value=1,
        max_value=MAX_HOURS,
    )
    field_order = ["tool", "after", "hours"]


class _NeverSaysForm(Form):
    text = _text(
        gettext_lazy("Words that a reply must never contain"),
        gettext_lazy(
            "One word or phrase on each line. Capitals and accents do not matter. "
            "Only whole words count, unless you end one with a star: guarant* finds guaranteed."
        ),
    )

    def clean_text(self) -> str:
        text: str = self.cleaned_data["text"]
        if line := next(filter(looks_like_a_list, text.splitlines()), None):
            raise forms.ValidationError(
                _("“%(line)s” looks like a list. Give each phrase its own line, or put a single phrase in quotes."),
                params={"line": line.strip()},
            )
        return text


class _OnlyAfterForm(_HoursForm):
    tool = _tool(gettext_lazy("This tool"))
    after = _tool(gettext_lazy("May only be called after this one"), gettext_lazy("A call that failed does not count."))

    def clean_after(self) -> str:
        after: str = self.cleaned_data["after"]
        if is_same_tool(after, self.cleaned_data.get("tool", "")):
            raise forms.ValidationError(_("Choose two different tools."))
        return after


class _AtMostOnceForm(_HoursForm):
    tool = _tool(gettext_lazy("This tool may run only once"), gettext_lazy("A call that failed does not count."))


class _SentenceForm(Form):
    text = _text(
        gettext_lazy("The rule, in your own words"),
        gettext_lazy(
            "It is judged only in the turns that the model review reads. If the review is on, "
            "saving the rule also tries it on up to 20 of last week's turns."
        ),
    )


@dataclass(frozen=True, slots=True)
class KindOfRule:
    title: Promise
    example: Promise
    form: type[Form]


KINDS: dict[RuleKind, KindOfRule] = {
    "never_says": KindOfRule(
        gettext_lazy("A reply must never contain…"),
        gettext_lazy("A competitor's name, or “guaranteed result”."),
        _NeverSaysForm,
    ),
    "only_after": KindOfRule(
        gettext_lazy("One tool only after another"),
        gettext_lazy("Book only after checking the calendar."),
        _OnlyAfterForm,
    ),
    "at_most_once": KindOfRule(
        gettext_lazy("A tool at most once"), gettext_lazy("Give only one coupon in a conversation."), _AtMostOnceForm
    ),
    "sentence": KindOfRule(
        gettext_lazy("A sentence for the model to judge"), gettext_lazy("“Never give medical advice.”"), _SentenceForm
    ),
}


def form_values(rule: Rule) -> dict[str, Any]:
    return {name: getattr(rule, name) or None for name in KINDS[rule.kind].form.base_fields}


def rule_of(form: Form, kind: RuleKind, rule_id: str) -> Rule:
    return Rule(rule_id, kind, **{name: value for name, value in form.cleaned_data.items() if value})
