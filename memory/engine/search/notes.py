"""Reference notes: cutting them into pieces, and finding the pieces that bear on a message."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

from memory.engine.search.excerpts import sentences_of
from memory.engine.search.lexicon import Language
from memory.engine.search.query import Query
from memory.engine.search.ranking import Document, Scores, best_first, length_norm, rarity, saturated
from memory.engine.search.typos import Vocabulary, forgiving

PIECE_CHARS = 700
_TABLE_RULE = re.compile(r"[|: ]*-[-|: ]*")
_MAX_PIECES = 5
_SHARE_OF_BEST = 0.5


def pieces_of(text: str) -> list[str]:
    """Whole lines packed into pieces of at most `PIECE_CHARS`; a longer line is cut between sentences.

    A piece that starts inside a Markdown table gets the table's header, without which its cells say nothing.
    """
    pieces: list[str] = []
    header = previous = ""
    for line in filter(None, map(str.strip, text.splitlines())):
        if "|" not in line:
            header = ""
        elif _TABLE_RULE.fullmatch(line) and len(previous) < PIECE_CHARS // 2:
            header = f"{previous}\n"
        previous = line
        for position, part in enumerate([line] if len(line) <= PIECE_CHARS else sentences_of(line, PIECE_CHARS)):
            if pieces and len(pieces[-1]) + len(part) < PIECE_CHARS:
                pieces[-1] += (" " if position else "\n") + part
            else:
                pieces.append(header + part if len(header) + len(part) <= PIECE_CHARS else part)
    return pieces


class NoteIndex:
    """One collection's pieces by word, so that a load reads only the pieces that share a word with its input."""

    def __init__(self, documents: Sequence[Document]) -> None:
        self.size = len(documents)
        self.weights: dict[tuple[Language, str], Scores] = defaultdict(dict)
        average = sum(document.terms.count(" ") for document in documents) / max(self.size, 1)
        for document in documents:
            norm = length_norm(document, average)
            for stem, count in Counter(document.terms.split()).items():
                self.weights[document.language, stem][document.id] = saturated(count / norm)
        self.vocabulary = Vocabulary(self.weights)


def relevant_pieces(query: Query, indexes: Iterable[NoteIndex]) -> list[int]:
    indexes = list(indexes)
    total = sum(index.size for index in indexes)
    scores: Scores = defaultdict(float)
    for term in _forgiving(query, indexes).terms:
        found = [index.weights[key] for index in indexes for key in term.stems.items() if key in index.weights]
        weight = term.weight * rarity(sum(map(len, found)), total)
        for weights in found:
            for piece, share in weights.items():
                scores[piece] += weight * share
    floor = _SHARE_OF_BEST * max(scores.values(), default=0)
    return list(best_first({piece: score for piece, score in scores.items() if score >= floor}))[:_MAX_PIECES]


def _forgiving(query: Query, indexes: list[NoteIndex]) -> Query:
    """Notes are written with care, so only a word of the message that no note holds is taken for mistyped."""
    found = [
        term for term in query.terms if any(key in index.weights for index in indexes for key in term.stems.items())
    ]
    lacking = Query(tuple(term for term in query.terms if term not in found))
    return replace(query, terms=(*found, *forgiving(lacking, [index.vocabulary for index in indexes]).terms))
