"""Taking forgotten values, in every spelling, out of everything that a context is built from."""

import re
from dataclasses import fields, is_dataclass, replace
from typing import Any, Literal, TypeVar, get_origin

import msgspec

from memory.engine.profile import PREFERENCES, added_up, split_preferences
from memory.engine.snapshot import Correction, Fact, PastCall, PastTurn, Snapshot
from memory.engine.spellings import Spellings, canonical
from memory.engine.values import Json, as_text, compact

T = TypeVar("T")
FORGOTTEN = "[forgotten]"
# These, and fields with a fixed set of values, are no one's words. Every other text in a snapshot may be a customer's.
_NOT_WORDS = frozenset({"name", "input_hash", "tool_kinds", "older_turns", "corrected"})
_LINE_ESCAPE = re.compile(r"\\[nrt]")
_LOCAL_MOBILE = re.compile(r"9\d{8}")
_AREA_CODES = [f"{tens}{units}" for tens in range(1, 10) for units in range(1, 10)]
_LEAST_FRAGMENT_CHARS = 5


class Eraser:
    def __init__(self, values: set[str]) -> None:
        self._keys = [canonical(value) for value in values]
        wanted = values.union(*map(_with_and_without_area_code, self._keys))
        self._spellings = Spellings(wanted)
        self._in_json = Spellings(wanted | {compact(value)[1:-1] for value in values})

    def snapshot(self, snapshot: Snapshot) -> Snapshot:
        staying = (c for c in snapshot.corrections if c.action == "forget" or not self._is_about(c))
        corrections = tuple(c if c.action == "forget" else replace(c, value=self._text(c.value)) for c in staying)
        erased = self._record(replace(snapshot, corrections=(), input=""))
        profile = {key: _without_forgotten(key, value) for key, value in erased.outside.profile.items()}
        outside = replace(erased.outside, profile={key: value for key, value in profile.items() if value != ""})
        return replace(erased, corrections=corrections, input=snapshot.input, outside=outside)

    def _is_about(self, correction: Correction) -> bool:
        shown = correction.replacement if correction.action == "correct" else correction.value
        return correction.target == "fact" and self._spellings.found_in(shown)

    def _may_hold(self, value: object) -> bool:
        """One look at the whole spares most turns and calls the walk through their parts."""
        text = f"{compact(value)} {value.evidence}" if isinstance(value, PastCall) else compact(value)
        return self._in_json.found_in(text) or self._in_json.found_in(_LINE_ESCAPE.sub(" ", text))

    def _text(self, text: str) -> str:
        return self._spellings.replace(text, FORGOTTEN)

    def _record(self, value: T) -> T:
        """It follows the records' own fields, so that a new one is covered without being named here."""
        found: Any = value
        if isinstance(found, PastTurn | PastCall) and not self._may_hold(found):
            return value
        if isinstance(found, tuple):
            found = tuple(self._record(part) for part in found if not self._is_forgotten_fact(part))
        elif is_dataclass(found) and not isinstance(found, type):
            names = [
                field.name
                for field in fields(found)
                if field.name not in _NOT_WORDS and get_origin(field.type) is not Literal
            ]
            found = replace(found, **{name: self._field(name, getattr(found, name)) for name in names})
        elif isinstance(found, str | dict | list):
            found = self._json(found)
        result: T = found
        return result

    def _field(self, name: str, value: object) -> object:
        if name == "evidence" and isinstance(value, str):
            return compact(self._json(msgspec.json.decode(value)))
        return self._record(value)

    def _json(self, value: Json) -> Json:
        if isinstance(value, dict):
            return {self._text(key): self._json(child) for key, child in value.items()}
        if isinstance(value, list):
            return [self._json(child) for child in value]
        return self._text(as_text(value)) if self._spellings.found_in(as_text(value)) else value

    def _is_forgotten_fact(self, part: object) -> bool:
        """Reading ids from prose can cut a punctuated value in pieces, and those go with it."""
        if not isinstance(part, Fact):
            return False
        key = canonical(part.value)
        is_number_in_prose = part.origin not in ("input", "output") and key.isdecimal()
        is_piece = (
            is_number_in_prose and len(key) >= _LEAST_FRAGMENT_CHARS and any(key in whole for whole in self._keys)
        )
        return is_piece or self._spellings.found_in(part.value)


def _with_and_without_area_code(key: str) -> set[str]:
    """A Brazilian phone is typed with or without its area code, and tools are given it whole."""
    if _LOCAL_MOBILE.fullmatch(key):
        return {key[1:], *(area + key for area in _AREA_CODES)}
    is_phone = len(key) == 10 and key.isdecimal() and key[:2] in _AREA_CODES
    return {key[2:], f"9{key[2:]}"} if is_phone else set()


def _without_forgotten(key: str, value: Json) -> Json:
    if key == PREFERENCES and isinstance(value, str):
        return added_up(part for part in split_preferences(value) if part != FORGOTTEN)
    return "" if value == FORGOTTEN else value
