"""From text to the terms that are indexed."""

import re
import threading
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache

from Stemmer import Stemmer  # type: ignore[import-not-found]

from memory.engine.search.lexicon import ABBREVIATIONS, ENGLISH_BASE_FORMS, STOP_WORDS, Language
from memory.engine.values import fold

MAX_INDEXED_CHARS = 20_000
MAX_WORD_CHARS = 40
_MAX_TURN_CHARS = 100_000

_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[^\W_{_UNSPACED}]+")
_WHOLE_WORD = re.compile(rf"(?<![^\W_{_UNSPACED}])[^\W_{_UNSPACED}]{{1,{MAX_WORD_CHARS}}}")
_UNSPACED_RUN = re.compile(f"[{_UNSPACED}]+")
_STEMMERS = {language: Stemmer(language, 0) for language in STOP_WORDS}
_STEMMERS_LOCK = threading.Lock()
# People often type without accents, so words are folded first. The stemmers need these endings' accents back.
_ENDINGS: dict[Language, tuple[tuple[str, str], ...]] = {
    "pt": (("coes", "ção"), ("cao", "ção"), ("oes", "ão"), ("ao", "ão"), ("avel", "ável"), ("aveis", "ável")),
    "es": (("cion", "ción"),),
}


@dataclass(frozen=True, slots=True)
class Indexed:
    """A text's stems in order, with a space on both sides of each, so that a substring test finds one."""

    language: Language
    terms: str
    # The words that no stem spells, stop words among them.
    other_words: frozenset[str] = frozenset()


def words_of(text: str) -> list[str]:
    """Folded words. Scripts written without spaces are cut into overlapping pairs."""
    folded = fold(text)
    words = [word for word in _WORD.findall(folded) if len(word) <= MAX_WORD_CHARS]
    if not folded.isascii():
        for run in _UNSPACED_RUN.findall(folded):
            words += [run[start : start + 2] for start in range(max(len(run) - 1, 1))]
    return words


def language_of(words: Sequence[str]) -> Language:
    """The language with most stop words among these; English when nothing tells."""
    distinct = set(words)
    return max(STOP_WORDS, key=lambda language: len(distinct & STOP_WORDS[language]))


@lru_cache(maxsize=50_000)
def stem(word: str, language: Language) -> str:
    if not word.isalpha():
        return word
    if language == "en":
        word = ENGLISH_BASE_FORMS.get(word, word)
    for plain, accented in _ENDINGS.get(language, ()):
        if word.endswith(plain):
            word = word.removesuffix(plain) + accented
            break
    with _STEMMERS_LOCK:
        return fold(_STEMMERS[language].stemWord(word))


def index_text(*texts: str) -> Indexed:
    words = words_of("\n".join(text[:MAX_INDEXED_CHARS] for text in texts)[:_MAX_TURN_CHARS])[:MAX_INDEXED_CHARS]
    language = language_of(words)
    stop_words = STOP_WORDS[language]
    stems = [stem(word, language) for word in words if word not in stop_words]
    return Indexed(language, f" {' '.join(stems)} ", frozenset(words).difference(stems))


def spellings_of(word: str) -> list[str]:
    """The word, its abbreviations and their stems: an indexed text that holds any of them holds the word."""
    words = [word, *other_forms(word)]
    return list(dict.fromkeys([*words, *(stem(form, language) for form in words for language in STOP_WORDS)]))


def other_forms(word: str) -> list[str]:
    """The word that an abbreviation stands for, and that word's other abbreviations."""
    whole = ABBREVIATIONS.get(word, word)
    return [
        form for form in _forms().get(stem(whole, "pt"), ()) if form != word and stem(form, "pt") != stem(word, "pt")
    ]


def beginnings_of(stems: Iterable[str]) -> frozenset[str]:
    """How the words that have these stems may start."""
    starts: set[str] = set()
    for text in stems:
        starts.update([text if len(text) <= 3 else text[:-1][:4]], _irregular_forms().get(text, ()))
    return frozenset(starts)


def words_starting(start: str, folded: str) -> Iterator[str]:
    """Finds words without cutting up the whole text, which is most of the cost of `index_text`."""
    at = folded.find(start)
    while at >= 0:
        if _UNSPACED_RUN.match(start):
            yield start
        elif word := _WHOLE_WORD.match(folded, at):
            yield word[0]
        at = folded.find(start, at + len(start))


@cache
def _forms() -> dict[str, list[str]]:
    forms: dict[str, list[str]] = {}
    for short, whole in ABBREVIATIONS.items():
        forms.setdefault(stem(whole, "pt"), [whole]).append(short)
    return forms


@cache
def _irregular_forms() -> dict[str, list[str]]:
    forms: dict[str, list[str]] = {}
    for form in {*ENGLISH_BASE_FORMS, *ENGLISH_BASE_FORMS.values()}:
        forms.setdefault(stem(form, "en"), []).append(form)
    return forms
