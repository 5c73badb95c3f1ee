"""A question, read as things to look for."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import pairwise

from memory.engine.search.lexicon import ABBREVIATIONS, PLEASANTRIES, QUESTION_FRAMING, STOP_WORDS, WHEN_WORDS, Language
from memory.engine.search.periods import Period, period_in
from memory.engine.search.words import beginnings_of, language_of, other_forms, stem, words_of, words_starting

MAX_QUERY_CHARS = 2_000
_FRAMING_WEIGHT = 0.35
_PHRASE_WEIGHT = 0.3
_SAYING_LITTLE = PLEASANTRIES | STOP_WORDS["pt"]


@dataclass(frozen=True, slots=True)
class Term:
    """A word's stem in each language where it is no stop word: a short query does not tell its language."""

    stems: Mapping[Language, str]
    weight: float = 1.0
    beginnings: frozenset[str] = frozenset()
    # As it was typed. Empty for a term that only stands in for another.
    word: str = ""

    def is_in(self, folded: str) -> bool:
        for start in self.beginnings:
            if start in folded:
                for word in words_starting(start, folded):
                    if any(stem(word, language) == wanted for language, wanted in self.stems.items()):
                        return True
        return False


@dataclass(frozen=True, slots=True)
class Query:
    terms: tuple[Term, ...]
    phrases: tuple[Term, ...] = ()
    period: Period | None = None
    asks_when: bool = False


def read_question(text: str) -> Query:
    text = text[:MAX_QUERY_CHARS]
    words = _spelt_out(text)
    language = language_of(words)
    terms = _terms(_telling(words, language), language, limit=32)
    phrases = tuple(_phrase(first, second) for first, second in pairwise(terms))
    is_english = language == "en" and not STOP_WORDS["en"].isdisjoint(words)
    return Query(
        _with_other_forms(terms),
        phrases,
        period_in(text, month_first=is_english),
        asks_when=not WHEN_WORDS.isdisjoint(words[:2]),
    )


def read_message(text: str) -> Query:
    """What a customer's message is about, for a load: few terms, and none for small talk."""
    words = _spelt_out(text[:MAX_QUERY_CHARS])
    language = language_of(words)
    subjects = [word for word in words if word not in PLEASANTRIES and word not in STOP_WORDS[language]]
    return Query(_with_other_forms(_terms(subjects, language, limit=12)))


def _spelt_out(text: str) -> list[str]:
    """Abbreviated stop words and small talk are written in full, so that they are known for what they are."""
    return [whole if (whole := ABBREVIATIONS.get(word)) in _SAYING_LITTLE else word for word in words_of(text)]


def _with_other_forms(terms: tuple[Term, ...]) -> tuple[Term, ...]:
    forms = dict.fromkeys(form for term in terms for form in other_forms(term.word))
    return (*terms, *(replace(_term(form), word="") for form in forms))


def _telling(words: list[str], language: Language) -> list[str]:
    """One stop word proves little: "son" is Spanish for "are"."""
    stop_words = STOP_WORDS[language].intersection(words)
    return words if len(stop_words) < 2 else [word for word in words if word not in stop_words]


def _terms(wanted: list[str], language: Language, *, limit: int) -> tuple[Term, ...]:
    distinct = list({stem(word, language): word for word in wanted}.values())
    rarest = set(sorted(distinct, key=_rarity, reverse=True)[:limit])
    terms = (_term(word) for word in distinct if word in rarest)
    return tuple(term for term in terms if term.stems)


def _rarity(word: str) -> tuple[bool, int]:
    """A guess, for when there are too many words: ids first, then long words."""
    return not word.isalpha() and len(word) > 2, len(word)


@lru_cache(maxsize=10_000)
def _term(word: str) -> Term:
    stems = {language: stem(word, language) for language, stop_words in STOP_WORDS.items() if word not in stop_words}
    return Term(stems, _FRAMING_WEIGHT if word in QUESTION_FRAMING else 1.0, beginnings_of(stems.values()), word)


def _phrase(first: Term, second: Term) -> Term:
    shared = [language for language in first.stems if language in second.stems]
    stems = {language: f"{first.stems[language]} {second.stems[language]}" for language in shared}
    return Term(stems, _PHRASE_WEIGHT * min(first.weight, second.weight))
