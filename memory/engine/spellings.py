"""One value in all its spellings: any case, with or without accents, and however its punctuation was typed.

`canonical` gives the key to index and compare by. `Spellings` finds given values inside text.
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from itertools import accumulate

from memory.engine.values import fold

# What people put between the digits of a phone, a document or a card. A comma or a colon would make it another number.
SEPARATOR = r"[ \t.()/_\-\u2010-\u2015\u2212]"
_GAP = rf"{SEPARATOR}{{0,4}}"
_WORD_GAP = r"[\W_]{0,4}"
_LEAST_CODE_DIGITS = 5
# A number this long is itself even when it touches a word, as in `tel11987654321`.
_LEAST_UNMISTAKABLE_DIGITS = 8
_TOKEN = re.compile(r"[^\W\d_]+|\d+(?:[.,:/-]\d+)*")
# In an amount, an hour or a date the punctuation carries meaning: 125,50 is not 12550.
_MEASURE = re.compile(r"\d[,:]\d|(?<![\d.])\d+\.\d\d?(?![\d.-])|(?<![\d.])\d\d?([/.-])\d\d?\1(?:\d\d){1,2}(?![\d.-])")
_WHATSAPP_ADDRESS = re.compile(r"^(?:whatsapp:)?(\+?\d+)(?:(?::\d+)?@(?:s\.whatsapp\.net|c\.us))?$")
# Country, trunk zero, area code, then a mobile with or without its ninth digit, or any other line.
BRAZILIAN_PHONE = re.compile(r"(?:(?:00)?55)?0?(?P<area>[1-9]{2})(?:9?(?P<mobile>[6-9]\d{7})|(?P<line>9?[1-5]\d{7}))")
# Thai, Chinese and Japanese put no space between words.
_FIRST_UNSPACED_SCRIPT = "\u0e00"


def canonical(value: str) -> str:
    """Equal for two spellings of one value. A Brazilian phone's is its area code and number, with no ninth digit."""
    text = _plain(value)
    if _is_literal(text):
        return text
    if not _is_code(text):
        return " ".join(_TOKEN.findall(text)).replace(",", ".")
    code = "".join(filter(str.isalnum, text))
    phone = BRAZILIAN_PHONE.fullmatch(code)
    return phone["area"] + (phone["mobile"] or phone["line"]) if phone else code


class Spellings:
    """Finds any of some values in text, never inside a longer word or number: `svc_1` is not in `svc_10`.

    Every gap in the pattern is bounded, so for given values the time is linear in the text.
    """

    def __init__(self, values: Iterable[str]) -> None:
        # The longest first, so that a value wins over one that it starts with.
        wanted = sorted({_plain(value) for value in values} - {""}, key=lambda value: (-len(canonical(value)), value))
        self._pattern = re.compile("|".join(map(_pattern, wanted)) or "(?!)")

    def found_in(self, text: str) -> bool:
        return self._pattern.search(fold(text)) is not None

    def spans(self, text: str) -> Iterator[tuple[int, int]]:
        """The start and end in `text` of each spelling, in order."""
        spans = [match.span() for match in self._pattern.finditer(fold(text))]
        if not spans or text.isascii():
            return iter(spans)
        # Folding drops accents and widens ligatures. This is where each character starts in the folded text.
        widths = {character: len(fold(character)) for character in set(text)}
        starts = list(accumulate(map(widths.__getitem__, text), initial=0))
        return (
            (bisect_right(starts, start) - 1, max(bisect_left(starts, end), bisect_right(starts, end) - 1))
            for start, end in spans
        )

    def replace(self, text: str, replacement: str) -> str:
        parts, done = [], 0
        for start, end in self.spans(text):
            parts += [text[done:start], replacement]
            done = end
        return "".join([*parts, text[done:]])


def _plain(value: str) -> str:
    return _WHATSAPP_ADDRESS.sub(r"\1", fold(value).strip())


def _is_literal(text: str) -> bool:
    """In an email, a blood type such as `A+` or a negative number, every sign counts."""
    return "@" in text or text.startswith("-") or text.endswith(("+", "-", "#")) or not _TOKEN.search(text)


def _is_code(text: str) -> bool:
    return sum(map(str.isdecimal, text)) >= _LEAST_CODE_DIGITS and not _MEASURE.search(text)


def _pattern(text: str) -> str:
    """A value that is punctuated beyond what the patterns allow is still found as it was given."""
    if not _is_literal(text) and re.search(pattern := _any_spelling(text), text):
        return pattern
    return _whole(re.escape(text), text)


def _any_spelling(text: str) -> str:
    key = canonical(text)
    if not _is_code(text):
        return _whole(_WORD_GAP.join(re.escape(token).replace(r"\.", "[.,]") for token in key.split(" ")), key)
    if not key.isdecimal():
        return _whole(_WORD_GAP.join(map(re.escape, key)), key)
    if len(key) < _LEAST_UNMISTAKABLE_DIGITS:
        return _whole(_GAP.join(key), key)
    phone = BRAZILIAN_PHONE.fullmatch(key)
    number = _phone_pattern(phone) if phone else rf"\+?{_GAP.join(key)}"
    return rf"(?<!\d){number}(?!\d)"


def _phone_pattern(phone: re.Match[str]) -> str:
    country, area = rf"(?:(?:\+ ?|00)?5{_GAP}5{_GAP})?", f"(?:0{_GAP})?{_GAP.join(phone['area'])}"
    line = f"(?:9{_GAP})?{_GAP.join(phone['mobile'])}" if phone["mobile"] else _GAP.join(phone["line"])
    return rf"{country}(?:\({area}\)|{area}){_GAP}{line}"


def _whole(pattern: str, key: str) -> str:
    first, last = (edge.isalnum() and edge < _FIRST_UNSPACED_SCRIPT for edge in (key[0], key[-1]))
    # Inside JSON that is itself a string, a line ends with the letter of its escape.
    before = r"(?:(?<![^\W_])|(?<=\\[nrt]))" if first else ""
    return before + pattern + (r"(?![^\W_])" if last else "")
