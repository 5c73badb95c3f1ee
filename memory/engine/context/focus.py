"""What the turn is about: the words and ids that decide what is worth its space."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from memory.engine.context.excerpts import Terms
from memory.engine.languages import plain, says
from memory.engine.snapshot import PastCall, PastTurn
from memory.engine.values import compact, fold, word_set

_READ_CHARS = 1_500
_RECENT_TURNS = 5
_RECENT_CALLS = 6
_TURNS_WITH_LIVE_CALLS = 4
# What the customer said long ago still counts for this much.
_LEAST_WEIGHT = 0.35
_MAX_TERMS = 24
# A word's first five letters, without a plural's s; an hour; a number.
_STEM = re.compile(r"(?<![a-z])(?:[a-z]{3,4}(?=s\b)|[a-z]{2,5})|\d+(?:[.:]\d+)?")
_HOUR = re.compile(r"(?<=\d)h(\d\d)?\b")
_CODE = re.compile(r"#?\w[\w@.-]+\w")
_COMMON = word_set(
    "about after again also been befor could doe from have help here just know like make more much need okay only "
    "pleas reall shoul some sure than thank that them then there these they thi those want were what when where which "
    "will with would your agora ainda como esse essa esta este isso mai muito obrig para pode porqu qual quero queri "
    "sobre tambe voce favor graci puede quier tengo anche della grazi posso quest sono vorre an as at be by do if in "
    "is it me my no of on or so to we and are but can for how not one the was yes you da de em eu na os um com nao "
    "por que sim uma pra pro vou tem meu dia bom boa el en la lo si un con del los una di il che non per"
)


@dataclass(frozen=True, slots=True)
class Focus:
    # Each is 1 for the input, and less for each turn back. `terms` are the customer's latest words alone.
    terms: Terms
    stems: dict[str, float]
    ids: dict[str, float]
    is_about_money: bool


def stems_of(text: str) -> list[str]:
    """In one spelling, so that "16h30" in a message meets "16:30" in a result, and "9,90" meets 9.9."""
    text = _HOUR.sub(lambda hour: f":{hour[1] or '00'}", fold(text[:_READ_CHARS]).replace(",", "."))
    return _STEM.findall(text)


def read_focus(turns: Sequence[PastTurn], calls: Sequence[PastCall], user_input: str) -> Focus:
    stems: dict[str, float] = {}
    ids: dict[str, float] = {}
    before = ""
    # What the agent has just passed to its tools, if only to think aloud or to add up, is in play too.
    recent = {turn.turn for turn in turns[-_TURNS_WITH_LIVE_CALLS:]}
    for call in calls[-_RECENT_CALLS:]:
        if call.turn in recent:
            stems |= dict.fromkeys(stems_of(compact(call.memo.input)), 0.8)
            ids |= {fact.value: 0.7 for fact in call.memo.facts if fact.origin == "input"}
    used_stems, used_ids = dict(stems), dict(ids)
    for age, turn in zip(range(len(turns), 0, -1), turns, strict=True):
        weight = max(0.9 * 0.6 ** (age - 1), _LEAST_WEIGHT)
        ids |= {fact.value: weight for fact in turn.memo.facts}
        for message in turn.memo.messages:
            before = message.text if message.role == "user" else before
            if age <= _RECENT_TURNS or message.role == "user":
                stems |= dict.fromkeys(stems_of(message.text), weight)
    stems |= {k: max(v, stems[k]) for k, v in used_stems.items()}
    ids |= {k: max(v, ids[k]) for k, v in used_ids.items()}
    said = stems_of(user_input)
    codes = [code for code in _CODE.findall(user_input[:_READ_CHARS]) if not code.isalpha() or code.isupper()]
    # The message before counts too, since "yes, that one" says little.
    terms = dict.fromkeys(_telling(stems_of(before)), 0.5) | dict.fromkeys(_telling([*map(fold, codes), *said]), 1.0)
    stems |= dict.fromkeys(said, 1.0)
    for stem in _COMMON.intersection(stems):
        del stems[stem]
    return Focus(terms, stems, ids | dict.fromkeys(codes, 1.0), says("money.asking", plain(user_input[:_READ_CHARS])))


def _telling(stems: list[str]) -> list[str]:
    return [stem for stem in dict.fromkeys(stems) if len(stem) > 2 and stem not in _COMMON][:_MAX_TERMS]
