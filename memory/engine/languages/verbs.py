"""Every form of the verbs of action, made from each language's infinitives and endings."""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from memory.engine.languages import LANGUAGES, entries, pattern

# The action of a verb that could stand for any other, such as "processed", and of a tool whose name says nothing.
ANY = "any"


class Verb(NamedTuple):
    action: str
    # ask: "cancela". own: "cancelei". we: "cancelamos". impersonal: "se canceló". participle: "cancelado".
    form: str


@cache
def verbs() -> dict[str, Verb]:
    """Where two languages spell a word alike, the first has it, except that "resume" is seldom Portuguese."""
    forms = [
        (word, Verb(action, form))
        for code, language in LANGUAGES.items()
        for action in language["verbs"]
        for entry in entries(f"verbs.{action}", code)
        for word, form in _conjugate(entry, code)
    ]
    return dict(reversed(forms)) | {"resume": Verb("change", "ask")}


def _conjugate(entry: str, code: str) -> Iterator[tuple[str, str]]:
    infinitive, *irregular = entry.split("/")
    stem = re.sub(f"(?:{'|'.join(entries('endings.infinitive', code))})$", "", infinitive)
    for root in (*irregular[:1], *(stem + ending for ending in entries("endings.participle", code))):
        yield from ((root + ending, "participle") for ending in entries("endings.gender", code) or [""])
    yield from ((word, "own") for word in irregular[1:])
    yield infinitive, "ask"
    # Marcar gives marquei, and pagar paguei.
    for root in {stem, re.sub("g$", "gu", re.sub("c$", "qu", stem))} if len(stem) > 2 else ():
        for form in ("ask", "own", "we", "impersonal"):
            # "Inclui" is "it includes". Only "incluí" is "I included".
            yield from ((root + end, form) for end in entries(f"endings.{form}", code) if (root[-1], end) != ("u", "i"))


def noun_action(text: str) -> str:
    """The action that the first noun of a `plain` text stands for: "book" for "a reserva". Empty if there is none."""
    found = (
        (pattern(f"nouns.{action}").search(text), action)
        for action in LANGUAGES["pt"]["nouns"]
        if action not in ("read", "write", "silent", "cart")
    )
    return min(((match.start(), action) for match, action in found if match), default=(0, ""))[1]
