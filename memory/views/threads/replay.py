"""Replaying a turn under other settings, and what applying them to the project would change."""

from typing import Any
from urllib.parse import urlencode

from django import forms
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from memory.engine.context.registry import BLOCKS
from memory.engine.settings import LIMITS, PRESETS, PUBLIC_NAMES, Settings, resolve_settings
from memory.engine.values import JsonObject
from memory.services.debugger.replay import replay
from memory.views.forms import Form
from memory.views.threads.changes import changed_blocks, setting_value
from memory.views.threads.shown import Shown
from memory.views.wording import PRESET_WORDS

_LABELS = {
    "max_chars": gettext_noop("Characters"),
    "max_tokens": gettext_noop("Tokens"),
    "last_turns": gettext_noop("Turns"),
    "last_tools": gettext_noop("Tool calls"),
    "tool_ttl_seconds": gettext_noop("Result age (s)"),
    "active_summary_chars": gettext_noop("Summary size"),
}
_VALUES = ("preset", *(PUBLIC_NAMES[name] for name in _LABELS))
REPLAY_SETTINGS = (*_VALUES, "blocks")


class ReplayForm(Form):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        presets = [(name, f"{_(PRESET_WORDS[name][0])} · {chars // 1000}k") for name, chars in PRESETS.items()]
        # A size that was typed for one preset would otherwise beat the next one chosen.
        widget = forms.Select({"data-autosubmit": "", "data-clears": "maxChars maxTokens"})
        self.fields["preset"] = forms.ChoiceField(
            label=_("Preset"), required=False, choices=[("", _("As it was")), *presets], widget=widget
        )
        for name, label in _LABELS.items():
            least, most = LIMITS[name]
            field = forms.IntegerField(label=_(label), required=False, min_value=least, max_value=most)
            self.fields[PUBLIC_NAMES[name]] = field
        # The names of blocks to switch on, with commas.
        self.fields["blocks"] = forms.CharField(required=False, widget=forms.HiddenInput)

    def clean_blocks(self) -> list[str]:
        return [name for name in self.cleaned_data["blocks"].split(",") if name in BLOCKS]


def replay_layer(base: Settings, given: JsonObject) -> JsonObject:
    """All of `base`, changed as the form says. A chosen size replaces the old one, in characters and in tokens."""
    layer = base.as_json()
    if given["preset"]:
        layer["maxChars"] = None
    if given["preset"] or given["maxChars"]:
        layer["maxTokens"] = None
    layer["blocks"] |= dict.fromkeys(given["blocks"], True)
    return layer | {name: given[name] for name in _VALUES if given[name] not in (None, "")}


def replay_query(changes: JsonObject) -> str:
    """The address of a replay under the changes that an explanation suggests."""
    blocks = {"blocks": ",".join(changes["blocks"])} if "blocks" in changes else {}
    return urlencode(changes | blocks)


def replay_context(shown: Shown) -> JsonObject:
    project = shown.execution.thread.project
    in_project = resolve_settings(project.settings)[0]
    original = resolve_settings(shown.load.settings)[0] if shown.load else in_project
    form = ReplayForm(shown.given)
    if not form.is_valid():
        return {"replay_form": form}
    result = replay(execution=shown.execution, settings=replay_layer(original, form.cleaned_data), replace=True)
    used = {name: result["settings"][name] for name in _VALUES}
    for name, value in used.items():
        form.fields[name].widget.attrs["placeholder"] = "" if value is None else value
    switched_on = form.cleaned_data["blocks"]
    before = in_project.as_json() | {name: name in in_project.blocks for name in switched_on}
    after = used | dict.fromkeys(switched_on, True)
    return {
        "replay_form": form,
        "replay": result,
        "changes": changed_blocks(result["diff"]),
        "switched_on": switched_on,
        "to_apply": {name: value for name, value in used.items() if value is not None}
        | {"blocks": ",".join(switched_on)},
        "would_change": form.has_changed()
        and [
            (name, setting_value(before[name]), setting_value(value))
            for name, value in after.items()
            if value != before[name]
        ],
    }
