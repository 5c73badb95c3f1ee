"""A message from any channel, and the labels that stand for what has no words."""

import re
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from memory.engine.values import Json, JsonObject, clip

MEDIA_KINDS = ("audio", "image", "video", "document", "sticker", "location", "contact", "other")
DELETED = "[deleted message]"
_LABEL_CHARS = 300
# Brazil's mobiles gained a ninth digit, and WhatsApp still gives older accounts without it.
_BRAZILIAN_MOBILE = re.compile(r"55([1-9]{2})9?([6-9][0-9]{7})")


@dataclass(frozen=True, slots=True)
class Customer:
    """Whose chat a message is in. WhatsApp gives a phone, an id that hides the phone, or both."""

    instance: str
    phone: str
    hidden_id: str
    reply_to: str

    @property
    def ids(self) -> tuple[str, ...]:
        mobile = _BRAZILIAN_MOBILE.fullmatch(self.phone)
        return tuple(filter(None, (f"55{mobile[1]}9{mobile[2]}" if mobile else self.phone, self.hidden_id)))


@dataclass(frozen=True, slots=True)
class Incoming:
    message_id: str
    role: Literal["user", "attendant"] = "user"
    # The words, a caption or a transcript.
    text: str = ""
    media: str = ""
    # What the model is told beside the words, such as `[photo]`.
    label: str = ""
    at: datetime | None = None
    profile: JsonObject = field(default_factory=dict)
    # The ids of the message that this one answers, and of the one that it edits or, with no text, deletes.
    quotes: str = ""
    replaces: str = ""
    # None when the caller names the thread itself.
    customer: Customer | None = None


@dataclass(frozen=True, slots=True)
class Skipped:
    """An event that is no message to store."""

    reason: Literal["ignored", "echo"]


def labelled(name: str, *details: str) -> str:
    """One line in brackets, so that nothing inside is taken for the sender's own words."""
    detail = " ".join(", ".join(filter(None, details)).translate({91: "(", 93: ")"}).split())
    return f"[{name}: {clip(detail, _LABEL_CHARS)}]" if detail else f"[{name}]"


def joined(*parts: str) -> str:
    return " ".join(filter(None, parts))


def as_read(label: str, media: str, text: str) -> str:
    """What the model reads. It is never empty."""
    unheard = "[audio, not transcribed]" if media == "audio" and not text else ""
    return joined(label, unheard, text) or "[message with no text]"


def inside(value: Json, *keys: str) -> JsonObject:
    """The object under these keys. A webhook may hold anything, and what is no object counts as an empty one."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, dict) else {}


def objects(value: Json) -> list[JsonObject]:
    return [item for item in (value if isinstance(value, list) else [value]) if isinstance(item, dict)]


def text_in(record: JsonObject, *keys: str) -> str:
    """The first of these keys that holds text or a number."""
    values = (record.get(key) for key in keys)
    texts = (str(value).strip() for value in values if isinstance(value, str | int | float) and value is not False)
    return next(filter(None, texts), "")
