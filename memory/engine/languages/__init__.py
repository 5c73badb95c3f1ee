"""The words that calls and replies are judged by. Each language is one TOML file in this folder.

An entry is a word, or a phrase joined by `_`. In it, `a|b` is either word, a final `*` is any ending, and `~` is up to
four words of anything. Accents count only on a word's last letter, where they tell "agendé" from "agende".
"""

import re
import tomllib
from functools import cache
from importlib.resources import files
from itertools import groupby

from memory.engine.values import Json, fold

LANGUAGES: dict[str, Json] = {
    code: tomllib.loads((files(__name__) / f"{code}.toml").read_text("utf-8")) for code in ("pt", "es", "en", "it")
}
WORD = re.compile(r"[^\W\d_]+")
_TO_FOLD = re.compile(r"(?![éíóè]\b)[^\x00-\x7f]|[*_~`]")
_SIGNS = {"’": "'", "*": " ", "_": " ", "~": " ", "`": " "}


def plain(text: str) -> str:
    """Lower case, without accents or WhatsApp's markup. Every character keeps its place, so a match can be quoted."""
    return _TO_FOLD.sub(lambda sign: _SIGNS.get(sign[0]) or fold(sign[0])[:1] or " ", text.replace("İ", "i").lower())


def entries(name: str, language: str = "") -> list[str]:
    """A list such as `money.nouns`, in one language or in all."""
    table, key = name.split(".")
    return [
        entry
        for code in ([language] if language else LANGUAGES)
        for entry in LANGUAGES[code][table].get(key, "").split()
    ]


@cache
def meanings(name: str) -> dict[str, int]:
    """Each word of an ordered list, such as the months, with its place in that list."""
    places = (pair for code in LANGUAGES for pair in enumerate(entries(name, code)))
    return {word.replace("_", " "): place for place, entry in places for word in entry.split("|")}


def either(name: str, language: str = "") -> str:
    """A regular expression for any entry of a list. Grouping by first letter spares most comparisons."""
    phrases: set[str] = set()
    for entry in entries(name, language):
        first, *rest = entry.split("_")
        tail = "".join(r"(?:\W+\w+){0,4}?" if part == "~" else rf"[ '-]+(?:{part})" for part in rest)
        phrases |= {(word + tail).replace("*", r"\w*") for word in first.split("|")}
    groups = groupby(sorted(phrases, key=lambda phrase: (phrase[0], -len(phrase), phrase)), lambda phrase: phrase[0])
    choices = "|".join(f"{first}(?:{'|'.join(one[1:] for one in group)})" for first, group in groups)
    return f"(?:{choices or '(?!)'})"


@cache
def pattern(name: str, language: str = "") -> re.Pattern[str]:
    return re.compile(rf"\b{either(name, language)}\b")


def says(name: str, text: str, language: str = "") -> bool:
    """Whether a `plain` text holds an entry of the list."""
    return pattern(name, language).search(text) is not None


@cache
def common_words(language: str = "") -> frozenset[str]:
    return frozenset(entries("grammar.common", language))


def language_of(text: str) -> str:
    """By its small words. A `plain` text that has none is taken for the first language."""
    words = WORD.findall(text)
    return max(LANGUAGES, key=lambda code: sum(map(common_words(code).__contains__, words)))


def stems(text: str) -> set[str]:
    """What a `plain` text is about: enough of each longer word to match its other forms."""
    return {word.rstrip("s")[:5] for word in WORD.findall(text) if len(word) > 2 and word not in common_words()}
