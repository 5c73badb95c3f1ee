"""One wrong, missing, extra or swapped letter in a long word, in the query or in what is searched."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from string import ascii_lowercase

from memory.engine.search.lexicon import Language
from memory.engine.search.query import Query, Term
from memory.engine.search.words import beginnings_of, stem

_LONG_WORD = 6
_HEAD_CHARS = 4
# For a word that is found nowhere, and so is probably mistyped.
_STAND_IN_WEIGHT = 0.7
# A word that is found may be mistyped elsewhere, but "marcado" is also one letter from "mercado".
_NEIGHBOUR_WEIGHT = 0.25
_LONG_ENOUGH_FOR_NEIGHBOURS = 8


class Vocabulary:
    """The stems of the documents searched."""

    def __init__(self, stems: Iterable[tuple[Language, str]]) -> None:
        self._stems = set(stems)
        self._languages = sorted({language for language, _ in self._stems})
        self._heads = {text[:_HEAD_CHARS] for _, text in self._stems}

    def stand_ins(self, term: Term) -> list[Term]:
        is_found = not self._stems.isdisjoint(term.stems.items())
        if not term.word.isalpha() or len(term.word) < (_LONG_ENOUGH_FOR_NEIGHBOURS if is_found else _LONG_WORD):
            return []
        # Stemming is the slow part, so only a word that starts like a known stem is tried.
        words = {word for word in _one_letter_away(term.word) if word[:_HEAD_CHARS] in self._heads}
        near = {(language, stem(word, language)) for word in words for language in self._languages}
        weight = term.weight * (_NEIGHBOUR_WEIGHT if is_found else _STAND_IN_WEIGHT)
        return [
            Term({language: text}, weight, beginnings_of([text]))
            for language, text in sorted(near.intersection(self._stems).difference(term.stems.items()))
        ]


def forgiving(query: Query, vocabularies: Iterable[Vocabulary]) -> Query:
    stand_ins = (near for vocabulary in vocabularies for term in query.terms for near in vocabulary.stand_ins(term))
    distinct = {tuple(term.stems.items()): term for term in stand_ins}
    return replace(query, terms=(*query.terms, *distinct.values()))


def _one_letter_away(word: str) -> Iterator[str]:
    for at in range(len(word) + 1):
        before, after = word[:at], word[at:]
        yield before + after[1:]
        yield before + after[1:2] + after[:1] + after[2:]
        for letter in ascii_lowercase:
            yield before + letter + after
            yield before + letter + after[1:]
