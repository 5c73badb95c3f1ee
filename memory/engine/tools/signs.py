"""Small signs in a call and its result, from which its status is judged."""

import re

from memory.engine.facts import call_facts
from memory.engine.languages import plain, says
from memory.engine.records import ToolCall
from memory.engine.values import Json, JsonObject, word_set

_CONFIRM_KEYS = word_set("confirm confirmed commit confirmar confirmado conferma")
_ASKS_FIRST = re.compile(
    r"(?:is)?preview|previa|dryrun|(?:requ|need|await|pending|richiede)\w*(?:conf|appro)\w+|confirmationrequired"
)


def is_waiting(text: str) -> bool:
    return says("states.consent", plain(text))


def asks_first(fields: JsonObject, *, given: bool = False) -> bool:
    flags = [
        (key, value)
        for key, value in fields.items()
        if isinstance(value, bool) or (isinstance(value, dict) and not given)
    ]
    return any(_ASKS_FIRST.fullmatch(key) if value else given and key in _CONFIRM_KEYS for key, value in flags)


def new_ids(call: ToolCall, value: Json) -> bool:
    facts = call_facts("", call.input, value)
    return bool({fact.value for fact in facts} - {fact.value for fact in facts if fact.origin == "input"})


def arguments(call: ToolCall) -> list[Json]:
    return list(call.input.values()) if isinstance(call.input, dict) else []


def was_asked_for(word: str, call: ToolCall) -> bool:
    """`reject_claim` has done its job when the result says "rejected"."""
    return len(word) > 4 and plain(call.name).startswith("den" if word == "denied" else word[:5])
