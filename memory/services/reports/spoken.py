"""A message as a person reads it.

A structured reply, such as {"mensagens": ["Oi!", "Tudo bem?"], "etapa": "saudacao"}, is the text in it, and the labels
that stand for media are in the reader's language.
"""

import re
from collections.abc import Iterator

from django.utils.translation import pgettext_lazy

from memory.engine.values import Json, as_text, embedded_json

_FENCE = re.compile(r"\A\s*```(?:json)?|```\s*\Z")
_SENTENCE = re.compile(r"\S\s+\S|[.!?…]\Z|[^\x00-\u024f]")
_LABELS = {
    "audio, not transcribed": pgettext_lazy("label", "audio, not transcribed"),
    "transcript of an earlier audio": pgettext_lazy("label", "transcript of an earlier audio"),
    "photo": pgettext_lazy("label", "photo"),
    "image": pgettext_lazy("label", "image"),
    "video": pgettext_lazy("label", "video"),
    "document": pgettext_lazy("label", "document"),
    "sticker": pgettext_lazy("label", "sticker"),
    "location": pgettext_lazy("label", "location"),
    "contact card": pgettext_lazy("label", "contact card"),
    "contact": pgettext_lazy("label", "contact"),
    "forwarded": pgettext_lazy("label", "forwarded"),
    "replying to": pgettext_lazy("label", "replying to"),
    "deleted message": pgettext_lazy("label", "deleted message"),
    "deleted an earlier message": pgettext_lazy("label", "deleted an earlier message"),
    "edited an earlier message": pgettext_lazy("label", "edited an earlier message"),
    "unsupported message": pgettext_lazy("label", "unsupported message"),
    "message with no text": pgettext_lazy("label", "message with no text"),
}
_LABEL = re.compile(rf"(?<=\[)(?:{'|'.join(_LABELS)})(?=[]:])")


def as_shown(text: str, role: str = "user") -> str:
    return spoken(text) if role == "assistant" else _LABEL.sub(lambda label: str(_LABELS[label[0]]), text)


def structure(text: str) -> Json:
    """The reply's JSON, or None if it is plain text."""
    value = embedded_json(_FENCE.sub("", text).strip())
    return value if value and isinstance(value, dict | list) else None


def spoken(text: str) -> str:
    """The reply's sentences, without its codes and flags. Every workflow names its fields differently."""
    if (value := structure(text)) is None:
        return text
    texts = list(_texts(value))
    return "\n".join([text for text in texts if _SENTENCE.search(text)] or texts)


def _texts(value: Json) -> Iterator[str]:
    if isinstance(value, dict | list):
        for child in value.values() if isinstance(value, dict) else value:
            yield from _texts(child)
    elif value is not None and not isinstance(value, bool) and (text := as_text(value).strip()):
        yield text
