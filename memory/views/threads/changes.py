"""A diff of two contexts in an operator's words. The API's diff keeps the context's own names."""

from collections.abc import Iterator

from django.utils.translation import gettext, gettext_noop

from memory.engine.context.registry import BLOCKS
from memory.engine.debugger.diff import CHANGES
from memory.engine.values import Json, JsonObject, as_text, embedded_json
from memory.views.wording import call_outcome, intent_name, origin_name

_FIELDS = {
    "toolReuseGuard": {
        "doNotRepeatTools": gettext_noop("Tools not to call again"),
        "reusableTurns": gettext_noop("Turns with reusable results"),
    },
    "workingMemory": {
        "intent": gettext_noop("Intent"),
        "lastError": gettext_noop("Last error"),
        "activeIds": gettext_noop("Ids in use"),
        "goal": gettext_noop("Goal"),
        "nextAction": gettext_noop("Next step"),
        "previousTurn": gettext_noop("The previous turn"),
    },
    "decisionState": {
        "awaitingConfirmation": gettext_noop("Waiting for confirmation"),
        "conflicts": gettext_noop("Values that were replaced"),
    },
    "freshness": {
        "now": gettext_noop("The current time"),
        "outdatedInTurns": gettext_noop("Turns with outdated results"),
        "expiredResults": gettext_noop("Expired results"),
    },
    "toolCapture": {
        "captured": gettext_noop("Tool calls reach memory"),
        "notCapturedInTurns": gettext_noop("Turns whose tool calls are missing"),
        "previousTurn": gettext_noop("The previous turn"),
    },
    "budget": {"shortened": gettext_noop("Items shortened"), "leftOut": gettext_noop("Items left out")},
}
# The blocks whose fields the engine names. In the others, the names are the user's own.
STATE_BLOCKS = (*_FIELDS, "operationalState")
_ANSWERS = {"yes": gettext_noop("yes"), "no": gettext_noop("no")}


def field_name(block: str, name: str) -> str:
    if block == "operationalState":
        return call_outcome(name)
    if block == "conversationFrame":
        return origin_name(name)
    return gettext(_FIELDS[block][name]) if name in _FIELDS.get(block, ()) else name


def changed_blocks(diff: JsonObject) -> list[JsonObject]:
    return [
        block
        | {change: [_worded(item) for item in block[change]] for change in CHANGES}
        | {"note": gettext(BLOCKS[block["block"]].purpose)}
        for block in diff["blocks"]
        if any(block[change] for change in CHANGES)
    ]


def changed_settings(diff: JsonObject) -> Iterator[tuple[str, str, str]]:
    """Each name with its value before and after. A block that was switched counts as a setting of its own."""
    for setting in diff["settings"]:
        name, before, after = setting["name"], setting["before"], setting["after"]
        old, new = (before or {}, after) if name == "blocks" else ({name: before}, {name: after})
        yield from (
            (key, setting_value(old.get(key)), setting_value(new[key])) for key in new if old.get(key) != new[key]
        )


def _worded(item: JsonObject) -> JsonObject:
    block, name = item["block"], item["label"]
    worded = item | {"label": field_name(block, name)}
    if block in STATE_BLOCKS:
        worded |= {side: _state_value(name, item[side]) for side in ("value", "before", "after") if side in item}
    return worded


def _state_value(name: str, text: str) -> str:
    if name == "intent":
        return intent_name(text)
    if name == "captured":
        return gettext(_ANSWERS.get(text, text))
    if name == "conflicts":
        return "; ".join(gettext("%(key)s is %(use)s, not %(not)s") % conflict for conflict in embedded_json(text))
    return _plain(embedded_json(text))


def _plain(value: Json) -> str:
    if isinstance(value, dict):
        return " · ".join(f"{key}: {_plain(child)}" for key, child in value.items())
    if isinstance(value, list):
        return ("; " if any(isinstance(child, dict) for child in value) else ", ").join(map(_plain, value))
    return as_text(value)


def setting_value(value: Json) -> str:
    if isinstance(value, bool):
        return gettext("on") if value else gettext("off")
    return gettext("none") if value is None else as_text(value)
