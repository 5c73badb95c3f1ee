"""BM25 over whole turns, with statistics from the documents searched and credit for what was said nearby."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import pairwise
from typing import TypeAlias

from memory.engine.search.lexicon import STOP_WORDS, TIME_WORDS, Language
from memory.engine.search.periods import Period
from memory.engine.search.query import Query, Term
from memory.engine.search.words import stem

Scores: TypeAlias = dict[int, float]

_SATURATION = 1.2
# Lower than BM25's usual 0.75: in a chat, the long turns are the ones that tell something.
_LENGTH_PENALTY = 0.45
# How much of a word counts for the turn this far after it. An answer follows its question, so later turns get more.
_NEIGHBOURS = {1: 0.24, -1: 0.16, 2: 0.08, -2: 0.06}
_SITTING_GAP = timedelta(hours=6)
_SITTING_SHARE = 0.2
_PREFIX_CHARS = 5
_PREFIX_SHARE = 0.25
_PERIOD_WEIGHT = 1.3
_TELLS_WHEN_BONUS = 1.25
_FUSION_DAMPING = 20
_TIME_STEMS = {language: frozenset(stem(word, language) for word in TIME_WORDS) for language in STOP_WORDS}


@dataclass(frozen=True, slots=True)
class Document:
    """A turn, a summary or a piece of a note. Only turns have a `thread`, and so neighbours."""

    id: int
    language: Language
    terms: str
    thread: int | None = None
    at: datetime | None = None
    weight: float = 1.0


def rarity(matches: int, total: int) -> float:
    return math.log(1 + (max(total - matches, 0) + 0.5) / (matches + 0.5))


def saturated(frequency: float) -> float:
    return frequency * (_SATURATION + 1) / (frequency + _SATURATION)


def length_norm(document: Document, average: float) -> float:
    return 1 - _LENGTH_PENALTY + _LENGTH_PENALTY * document.terms.count(" ") / max(average, 1)


def rank(query: Query, documents: Sequence[Document]) -> Scores:
    """Scores by document id, best first. Each thread's turns must be adjacent and in order."""
    if not documents:
        return {}
    corpus = _Corpus(documents)
    scores: Scores = defaultdict(float)
    topics: Scores = defaultdict(float)
    for term in query.terms:
        corpus.add_term(term, scores, topics)
    for phrase in query.phrases:
        corpus.add_phrase(phrase, scores)
    if query.period:
        corpus.add_period(query.period, scores)
    final = {}
    for position, score in scores.items():
        document = documents[position]
        bonus = _TELLS_WHEN_BONUS if query.asks_when and _tells_when(document) else 1
        final[document.id] = (score + topics[corpus.sittings[position]]) * bonus * document.weight
    return best_first(final)


def fuse(*rankings: Iterable[int]) -> Scores:
    """Reciprocal rank fusion, which needs no common scale between keyword scores and cosines."""
    scores: Scores = defaultdict(float)
    for ranking in rankings:
        for place, key in enumerate(ranking, 1):
            scores[key] += 1 / (_FUSION_DAMPING + place)
    return best_first(scores)


def best_first(scores: Mapping[int, float]) -> Scores:
    """Ties go to the newer document."""
    return dict(sorted(scores.items(), key=lambda item: (-item[1], -item[0])))


class _Corpus:
    """Scores here are by position in `documents`."""

    def __init__(self, documents: Sequence[Document]) -> None:
        self.documents = documents
        self.sittings = _sittings(documents)
        average = sum(document.terms.count(" ") for document in documents) / len(documents)
        self.norms = [length_norm(document, average) for document in documents]

    def add_term(self, term: Term, scores: Scores, topics: Scores) -> None:
        exact = self._counts({language: f" {text} " for language, text in term.stems.items()})
        # Stemmers keep "photo" and "photography" apart, and a short text may be stemmed in the wrong language.
        akin = self._counts(_prefixes(term))
        counts = dict.fromkeys(akin, _PREFIX_SHARE) | exact
        weight = term.weight * rarity(len(exact) or len(akin), len(self.documents))
        for position, frequency in self._with_neighbours(counts).items():
            scores[position] += weight * saturated(frequency)
        discussed = {self.sittings[position] for position in exact}
        for sitting in discussed:
            topics[sitting] += _SITTING_SHARE * term.weight * rarity(len(discussed), self.sittings[-1] + 1)

    def add_phrase(self, phrase: Term, scores: Scores) -> None:
        counts = self._counts({language: f" {text} " for language, text in phrase.stems.items()})
        for position in counts:
            scores[position] += phrase.weight * rarity(len(counts), len(self.documents))

    def add_period(self, period: Period, scores: Scores) -> None:
        days = {position: document.at.date() for position, document in enumerate(self.documents) if document.at}
        closeness = {day: period.closeness(day) for day in set(days.values())}
        near = {position: closeness[day] for position, day in days.items() if closeness[day]}
        for position, share in near.items():
            scores[position] += _PERIOD_WEIGHT * share * rarity(len(near), len(self.documents))

    def _counts(self, needles: Mapping[Language, str]) -> Scores:
        return {
            position: document.terms.count(needle)
            for position, document in enumerate(self.documents)
            if (needle := needles.get(document.language)) and needle in document.terms
        }

    def _with_neighbours(self, counts: Scores) -> Scores:
        frequencies: Scores = defaultdict(float)
        for position, count in counts.items():
            frequencies[position] += count / self.norms[position]
            for distance, share in _NEIGHBOURS.items():
                other = position + distance
                if 0 <= other < len(self.sittings) and self.sittings[other] == self.sittings[position]:
                    frequencies[other] += share * min(count, 1) / max(self.norms[position], 1)
        return frequencies


def _prefixes(term: Term) -> dict[Language, str]:
    stems = term.stems.items()
    return {key: f" {text[:_PREFIX_CHARS]}" for key, text in stems if len(text) >= _PREFIX_CHARS and text.isalpha()}


def _sittings(documents: Sequence[Document]) -> list[int]:
    """Numbers the stretches of talk: turns of one thread with no long pause between them."""
    numbers = [0]
    for before, after in pairwise(documents):
        paused = before.at and after.at and abs(after.at - before.at) > _SITTING_GAP
        continues = after.thread is not None and after.thread == before.thread and not paused
        numbers.append(numbers[-1] + (not continues))
    return numbers


def _tells_when(document: Document) -> bool:
    return not _TIME_STEMS[document.language].isdisjoint(document.terms.split())
