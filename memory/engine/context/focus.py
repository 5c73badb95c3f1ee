"""What the turn is about: the words and ids that decide what is worth its space."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TypeAlias

from memory.engine.context.state import State
from memory.engine.values import word_set

# Lower-case word stems and ids to look for in results, each with its weight.
Terms: TypeAlias = Mapping[str, float]

_READ_CHARS = 1_000
_MAX_TERMS = 16
_MAX_EARLIER_TERMS = 10
_STEM_CHARS = 6
_TOKEN = re.compile(r"#?\w(?:[\w@.-]*\w)?")
_COMMON = word_set(
    "about after again also been before could does from have help here just know like make more much need okay only "
    "please really should some sure than thank thanks that them then there these they this those want were what when "
    "where which will with would your agora ainda como esse essa está este isso mais muito obrigada obrigado para pode "
    "porque qual quero queria sobre também você favor gracias puede quiero tengo anche della grazie posso questo sono "
    "vorrei a i o e y an as at be by do if in is it me my no of on or so to we and are but can for how not one the "
    "was yes you da de em eu na os um com não por que sim uma el en la lo si un con del los una di il che non per"
)


@dataclass(frozen=True, slots=True)
class Focus:
    terms: Terms
    # How lately each id was spoken of: 1 for the input, less for each turn back.
    mentions: dict[str, float]


def read_focus(state: State, user_input: str) -> Focus:
    """The user's last message counts for half, as "yes, that one" says little. With no input it counts in full."""
    mentions: dict[str, float] = {}
    for age, turn in reversed(list(enumerate(reversed(state.turns[-6:]), 1))):
        mentions |= {fact.value: 0.8**age for fact in turn.memo.facts}
    before = next((m.text for turn in reversed(state.turns) for m in turn.memo.messages if m.role == "user"), "")
    codes, terms = _read((user_input or before)[:_READ_CHARS], ())
    mentions |= dict.fromkeys(codes, 1.0)
    latest_ids = tuple([fact.value for turn in state.turns[-1:] for fact in turn.memo.facts[:4]])
    _, earlier = _read(before[:_READ_CHARS], latest_ids)
    return Focus(dict.fromkeys(earlier[:_MAX_EARLIER_TERMS], 0.5) | dict.fromkeys(terms[:_MAX_TERMS], 1.0), mentions)


def _read(text: str, ids: tuple[str, ...]) -> tuple[list[str], list[str]]:
    """The codes among these ids and the text's words, and the terms of all."""
    tokens = [*ids, *_TOKEN.findall(text)]
    codes = list(filter(_is_code, tokens))
    return codes, _terms(tokens, codes)


def _is_code(token: str) -> bool:
    return not token.isalpha() or (token.isupper() and len(token) > 2)


def _terms(tokens: list[str], codes: list[str]) -> list[str]:
    """Codes first. A short word such as "red" or "XL" counts only as a whole JSON string."""
    long_codes = [code.lower() for code in codes if len(code) > 2]
    words = [word for token in tokens if token.isalpha() and (word := token.lower()) not in _COMMON]
    stems = [word.removesuffix("s")[:_STEM_CHARS] for word in words if len(word) > 3]
    return list(dict.fromkeys([*long_codes, *stems, *(f'"{word}"' for word in words if len(word) <= 3)]))
