"""A structured reply, such as {"mensagens": ["Oi!", "Tudo bem?"], "etapa": "saudacao"}, as the text in it."""

import re
from collections.abc import Iterator

from memory.engine.values import Json, as_text, embedded_json

_FENCE = re.compile(r"\A\s*```(?:json)?|```\s*\Z")
_SENTENCE = re.compile(r"\S\s+\S|[.!?…]\Z|[^\x00-\u024f]")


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
