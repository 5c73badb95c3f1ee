"""The keys under which ids, names and codes are indexed, so that each is found however it is typed."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice

from memory.engine.search.words import words_of
from memory.engine.spellings import canonical
from memory.engine.values import fold

MAX_KEY_CHARS = 100
_MOST_WORDS = 100
_MOST_CODES = 100
_READ_CHARS = 20_000
_LEAST_DIGITS = 4
_PHONE_DIGITS = range(10, 17)
# "+55 (11) 9 8765 - 0001" is six pieces.
_MOST_PIECES = 6
_NOT_ALPHANUMERIC = re.compile(r"[\W_]+")
_LONG_NUMBER = re.compile(r"(?<!\d)\d{8,15}(?!\d)")
_MOBILE = re.compile(r"([1-9]{2})([6-9]\d{7})")
# A word with its inner punctuation, such as BK-9001, 529.982.247-25 or an email.
_CHUNK = re.compile(r"[^\W_](?:[^\s,;\"']*[^\W_])?")
_SPACED_NUMBER = re.compile(r"\d(?:[ .()/\-\u2010-\u2015]{0,3}\d){9,}")


def tag_key(tag: str) -> str:
    return canonical(tag)[:MAX_KEY_CHARS]


def typed_keys(text: str) -> set[str]:
    """A whole value as it is and as its canonical form, both without case, accents or punctuation."""
    return {_bare(fold(text)), _bare(canonical(text))} - {""}


def word_keys(text: str) -> list[str]:
    return list(dict.fromkeys(words_of(text[:_READ_CHARS])))[:_MOST_WORDS]


def name_keys(name: str) -> set[str]:
    """For an id or a person's name. They are looked up by their start, so a phone's endings are keys too."""
    keys = typed_keys(name) | {word for word in word_keys(name) if word.isalpha() and "@" not in name}
    for number in _LONG_NUMBER.findall(name) or _LONG_NUMBER.findall(_bare(name)):
        keys.add(key := canonical(number))
        mobile = _MOBILE.fullmatch(key)
        for whole in {number, f"55{mobile[1]}9{mobile[2]}" if mobile else number}:
            keys.update(whole[start:] for start in range(len(whole) - _LEAST_DIGITS + 1))
    return keys


def code_keys(texts: Iterable[str]) -> set[str]:
    """The phones, documents, order numbers and emails in some texts."""
    codes = (code for text in texts for code in _codes(text[:_READ_CHARS]))
    return {_bare(canonical(code)) for code in islice(codes, _MOST_CODES)}


def _codes(text: str) -> Iterator[str]:
    for chunk in _CHUNK.findall(text):
        if len(chunk) <= MAX_KEY_CHARS and ("@" in chunk or sum(map(str.isdecimal, chunk)) >= _LEAST_DIGITS):
            yield chunk
            # People leave out the letters of BK-556677, and a label may touch its number, as in cpf:529.982.247-25.
            yield from re.findall(r"(?<=[^\d./-])[./-]?(\d[\d./-]{3,}\d)$", chunk)
    for number in _SPACED_NUMBER.findall(text):
        # Nothing says where one number ends and the next begins, so each run of pieces that could be one is a key.
        pieces = [piece for piece in map(_bare, number.split()) if piece]
        for start in range(len(pieces)):
            joined = (
                "".join(pieces[start:end]) for end in range(start + 2, min(start + _MOST_PIECES, len(pieces)) + 1)
            )
            yield from (digits for digits in joined if len(digits) in _PHONE_DIGITS)


def _bare(text: str) -> str:
    return _NOT_ALPHANUMERIC.sub("", text)[:MAX_KEY_CHARS]
