"""How a project treats attendants and what its gate stops. A request's `settings` may override each."""

from collections.abc import Mapping
from typing import Annotated

import msgspec

from memory.engine.errors import Refusal
from memory.engine.findings.catalog import CHECKS
from memory.engine.requests.readers import read_labels
from memory.engine.values import Json, JsonObject

MAX_MINUTES = 43_200
MAX_SAFE_REPLY_CHARS = 1_000
MAX_PHRASE_CHARS = 200
# Only what a save itself finds can stop a draft.
STOPPABLE = tuple(code for code, check in CHECKS.items() if check.rule or code == "rule_broken")


class ChannelSettings(msgspec.Struct, frozen=True, rename="camel", omit_defaults=True):
    attendant_idle_minutes: Annotated[int, msgspec.Meta(ge=1, le=MAX_MINUTES)] = 60
    hand_back_phrase: Annotated[str, msgspec.Meta(max_length=MAX_PHRASE_CHARS)] = "#bot"
    gate_on: tuple[str, ...] = ("unbacked_claim", "mismatched_value", "unsourced_value", "agent_failed")
    # When empty, a default in the language of the conversation is sent.
    safe_reply: Annotated[str, msgspec.Meta(max_length=MAX_SAFE_REPLY_CHARS)] = ""
    hand_off_on_stop: bool = False


def channel_settings(stored: Mapping[str, Json], given: Mapping[str, Json]) -> ChannelSettings:
    layer: JsonObject = {name: value for name, value in given.items() if value not in (None, "")}
    if "gateOn" in layer:
        layer["gateOn"] = read_labels(layer["gateOn"], "settings.gateOn")
        if unknown := [code for code in layer["gateOn"] if code not in STOPPABLE]:
            raise Refusal(f"gateOn takes {', '.join(STOPPABLE)}, and not {unknown[0]}.", field="settings.gateOn")
    try:
        return msgspec.convert({**stored, **layer}, ChannelSettings, strict=False)
    except msgspec.ValidationError as error:
        raise Refusal(f"A setting cannot be read: {error}.", field="settings") from None
