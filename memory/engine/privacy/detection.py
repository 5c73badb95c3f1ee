"""Where a text holds emails, phones, documents and cards: as typed, escaped in a link, or encoded in an id."""

import base64
import re
from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

from memory.engine.privacy.numbers import Span, personal_numbers

# The last form is an address that an excerpt has cut short.
_EMAIL = re.compile(
    r"(?<![\w.+%-])[\w.+%-]{1,256}+(?:'[\w.+%-]{1,64}+)?@"
    r"(?:(?:[^\W_][\w-]{0,62}+\.){1,8}[^\W\d_]{2,24}|[\w.-]{0,255}+(?=…))"
)
_WHATSAPP_DOMAINS = ("@s.whatsapp.net", "@c.us", "@g.us")
# The punctuation of phones and emails as a link (encoded up to three times), JSON or HTML escapes it.
_ESCAPE = re.compile(r"(?:%(?:25){0,2}|\\u00|&#x)(2[089BDEF]|3[ADF]|40|5F);?|&#(64);|\\(?=/)", re.IGNORECASE)
_LINE_ESCAPE = re.compile(r"\\[nrt]")
# A WhatsApp message's id holds the phone in base64, and a Google Calendar link holds the calendar's email.
_ENCODED = re.compile(r"wamid\.[\w+/=-]++|(?<![A-Za-z0-9])[A-Za-z0-9]{14,1000}+={0,2}")
_DECODED_DATA = re.compile(rb"\d{10}|[\w.]{3}@[a-z]")
_PRINTABLE = re.compile(rb"[ -~]{10}")


class Found(NamedTuple):
    start: int
    end: int
    # What stands there, with any escapes undone.
    value: str


def find_personal_data(text: str) -> list[Found]:
    """In order, and never overlapping."""
    plain, places = _unescaped(text)
    plain = _LINE_ESCAPE.sub("\n\n", plain)
    spans: list[Span] = []
    candidates = chain(_emails(plain), _encoded(plain), personal_numbers(plain))
    for start, end in sorted(candidates, key=lambda span: (span[0], -span[1])):
        if spans and start < spans[-1][1]:
            spans[-1] = (spans[-1][0], max(end, spans[-1][1]))
        else:
            spans.append((start, end))
    return [Found(places[start], places[end], plain[start:end]) for start, end in spans]


def _unescaped(text: str) -> tuple[str, range | list[int]]:
    """The plain text, and the place in `text` of each of its characters and of its end."""
    parts: list[str] = []
    places: list[int] = []
    done = 0
    for escape in _ESCAPE.finditer(text):
        character = chr(int(escape[1], 16)) if escape[1] else chr(int(escape[2])) if escape[2] else ""
        parts += [text[done : escape.start()], character]
        places += range(done, escape.start() + len(character))
        done = escape.end()
    if not parts:
        return text, range(len(text) + 1)
    return "".join([*parts, text[done:]]), [*places, *range(done, len(text) + 1)]


def _emails(text: str) -> Iterator[Span]:
    for email in _EMAIL.finditer(text) if "@" in text else ():
        # A WhatsApp address is a phone, and gets that phone's stand-in.
        if not email[0].endswith(_WHATSAPP_DOMAINS):
            yield email.span()


def _encoded(text: str) -> Iterator[Span]:
    for token in _ENCODED.finditer(text):
        if token[0].startswith("wamid."):
            yield token.span()
        elif len(code := token[0].rstrip("=")) % 4 != 1:
            decoded = base64.b64decode(f"{code}==")
            if _DECODED_DATA.search(decoded) and _PRINTABLE.search(decoded):
                yield token.span()
