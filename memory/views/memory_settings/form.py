"""The memory settings as a form. Its fields bear the API's names and start at the values in effect."""

from typing import Any

from django import forms
from django.forms import BoundField
from django.http import QueryDict
from django.utils.translation import gettext, gettext_noop

from memory.engine.context.registry import BLOCKS
from memory.engine.settings import LIMITS, PRESETS, PUBLIC_NAMES, resolve_settings, time_zones
from memory.engine.values import JsonObject
from memory.models.projects import Project
from memory.views.forms import Form
from memory.views.wording import PRESET_WORDS

_YEAR = 365 * 86_400
_CONTEXT_NUMBERS = {
    "max_chars": (gettext_noop("Size limit, in characters"), gettext_noop("Empty follows the choice above.")),
    "max_tokens": (
        gettext_noop("Size limit, in tokens"),
        gettext_noop("Optional, at 4 characters a token. The tighter limit wins."),
    ),
    "last_turns": (gettext_noop("Turns sent in full"), gettext_noop("Ids from older turns are still sent.")),
    "last_tools": (gettext_noop("Tool results sent"), gettext_noop("Older calls keep their ids and outcomes.")),
    "tool_ttl_seconds": (
        gettext_noop("Tool results expire after, in seconds"),
        gettext_noop("86400 is one day. Actions and ids do not expire."),
    ),
    "active_summary_chars": (
        gettext_noop("Summary sent, in characters"),
        gettext_noop("The most of the summary that a context holds."),
    ),
}
_SUMMARY_NUMBERS = {
    "slm_input_chars": (
        gettext_noop("Text given to the summary model, in characters"),
        gettext_noop("Lower it for a model with a small window."),
    ),
    "slm_summary_chars": (
        gettext_noop("Summary written, in characters"),
        gettext_noop("The longest summary that is kept."),
    ),
    "slm_cache_seconds": (
        gettext_noop("Reuse a summary for, in seconds"),
        gettext_noop("Longer means fewer calls to the model."),
    ),
}


class MemorySettingsForm(Form):
    def __init__(self, project: Project, data: QueryDict | None = None) -> None:
        self.in_effect, _ = resolve_settings(project.settings)
        values = self.in_effect.as_json()
        extras = {"blocks": sorted(self.in_effect.blocks), "idleCloseSeconds": project.idle_close_seconds}
        super().__init__(data, initial=values | extras)
        self.fields["preset"] = forms.ChoiceField(
            label=gettext("Preset"), choices=[(name, gettext(PRESET_WORDS[name][0])) for name in PRESETS]
        )
        self.fields["blocks"] = forms.MultipleChoiceField(
            label=gettext("Blocks"), choices=[(name, name) for name in BLOCKS], required=False
        )
        for name, (label, hint) in (_CONTEXT_NUMBERS | _SUMMARY_NUMBERS).items():
            self._add_number(
                PUBLIC_NAMES[name], gettext(label), f"{gettext(hint)} ({PUBLIC_NAMES[name]})", *LIMITS[name]
            )
        self._add_number(
            "idleCloseSeconds",
            gettext("Close a conversation after this much silence, in seconds"),
            gettext("Empty never closes one. The profile and pinned items carry over to the next."),
            1,
            _YEAR,
        )
        self.fields["timeZone"] = forms.ChoiceField(
            label=gettext("Time zone"),
            help_text=gettext("Where your customers are. The agent is told the date and time there.") + " (timeZone)",
            choices=[(name, name) for name in time_zones().values()],
            required=False,
        )
        self.fields["semanticFallback"] = forms.BooleanField(
            label=gettext("Also find older messages by meaning"),
            help_text=gettext("Needs an embedding model, and can slow a load a little.") + " (semanticFallback)",
            required=False,
        )

    def context_fields(self) -> list[BoundField]:
        return [self[PUBLIC_NAMES[name]] for name in _CONTEXT_NUMBERS]

    def summary_fields(self) -> list[BoundField]:
        return [self[PUBLIC_NAMES[name]] for name in _SUMMARY_NUMBERS]

    def block_choices(self) -> list[JsonObject]:
        chosen = self["blocks"].value()
        return [{"name": name, "note": gettext(BLOCKS[name].purpose), "on": name in chosen} for name in BLOCKS]

    def layer(self) -> JsonObject:
        """What was filled in, as settings to lay over the defaults."""
        layer: dict[str, Any] = {name: self.cleaned_data[name] for name in PUBLIC_NAMES.values()}
        # The size limit is folded away: left as it was, it must not undo a newly chosen preset.
        if "preset" in self.changed_data:
            layer |= {name: None for name in ("maxChars", "maxTokens") if name not in self.changed_data}
        return layer | {"blocks": {name: name in layer["blocks"] for name in BLOCKS}}

    def _add_number(self, name: str, label: str, hint: str, least: int, most: int) -> None:
        self.fields[name] = forms.IntegerField(
            label=label, help_text=hint, min_value=least, max_value=most, required=False
        )
