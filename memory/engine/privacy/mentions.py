"""A person's ids, phones, emails and name inside other people's data: finding them quickly, and blanking them."""

import re
from collections.abc import Iterable
from urllib.parse import quote

from memory.engine.privacy.detection import find_personal_data
from memory.engine.spellings import Spellings, canonical
from memory.engine.values import Json, as_text, compact, embedded_json, fold

# Stands where an erasure took a value out of text that stays.
ERASED = "[erased]"
# Digits, and the letters that take no accent in Portuguese, Spanish or Italian. All of a value's spellings share them.
_STEADY = b"0123456789bdfghjklmpqrstvwxz"
_UNSTEADY = bytes(set(range(256)) - set(_STEADY + _STEADY.upper()))
# A regular expression holds every other thread of the process until it ends, so it is given short pieces.
_PIECE_BYTES = 32 * 1024
_OVERLAP_BYTES = 1024
_OPAQUE_ID = re.compile(r"(?=.*\d)\S{12,}")
_NAME_WORD = re.compile(r"[^\W\d_]{3,}")


class Mentions:
    def __init__(self, values: Iterable[str]) -> None:
        values = set(values)
        self._spellings = Spellings(values | {quote(value) for value in values if "@" in value})
        self._skeletons = {skeleton for value in values for skeleton in _skeletons(value)}

    def are_in(self, stored: bytes) -> bool:
        """For UTF-8 text or JSON. Nearly all of it is ruled out by its skeleton, at hundreds of megabytes a second."""
        for start in range(0, len(stored), _PIECE_BYTES):
            piece = stored[start : start + _PIECE_BYTES + _OVERLAP_BYTES].replace(b"\\n", b" ")
            skeleton = _skeleton(piece)
            if any(wanted in skeleton for wanted in self._skeletons) and self._spellings.found_in(
                piece.decode(errors="ignore")
            ):
                return True
        return False

    def blanked(self, value: Json) -> Json:
        """A number that is blanked becomes text, and JSON inside a string stays JSON."""
        if not self.are_in(as_text(value).encode()):
            return value
        if isinstance(value, dict):
            return {self.blanked(key): self.blanked(child) for key, child in value.items()}
        if isinstance(value, list):
            return [self.blanked(child) for child in value]
        if isinstance(value, str) and (inner := embedded_json(value)) is not value:
            return compact(self.blanked(inner))
        return self._spellings.replace(as_text(value), ERASED)


def identifiers_in(text: str) -> set[str]:
    """The phones, documents, cards and emails in a profile's value or in an id."""
    return {found.value for found in find_personal_data(text)}


def identifiers_of_id(external_id: str) -> set[str]:
    """A short id such as `ana` or `42` may be anything elsewhere, so it gives none."""
    return identifiers_in(external_id) or ({external_id} if _OPAQUE_ID.fullmatch(external_id) else set())


def name_length(name: str) -> int:
    """In words that tell people apart, which `da` and initials do not."""
    return len(_NAME_WORD.findall(name))


def _skeleton(text: bytes) -> bytes:
    return text.translate(None, _UNSTEADY).lower()


def _skeletons(value: str) -> set[bytes]:
    if (key := canonical(value)).isdecimal():
        # A phone may come without its country or its ninth digit.
        return {key[-8:].encode()}
    # A link writes @ as %40. Other alphabets' accents, as in Ś, are on letters that are otherwise steady.
    head = value.partition("@")[0]
    return {_skeleton(head.encode()), _skeleton(fold(head).encode())}
