"""The part of a long text that bears on a query."""

import re

from memory.engine.search.query import Query
from memory.engine.search.words import MAX_INDEXED_CHARS
from memory.engine.values import clip, fold

_SENTENCE_END = re.compile(r"(?<=[.!?…])\s|\n")


def sentences_of(text: str, limit: int) -> list[str]:
    """Sentences and lines, those longer than `limit` cut between words."""
    sentences = []
    for sentence in _SENTENCE_END.split(text):
        rest = " ".join(sentence.split())
        start = 0
        while len(rest) - start > limit:
            space = rest.rfind(" ", start + 1, start + limit + 1)
            end = space if space > 0 else start + limit
            sentences.append(rest[start:end])
            start = end + (space > 0)
        if rest[start:]:
            sentences.append(rest[start:])
    return sentences


def overlap(query: Query, text: str) -> int:
    """How many of the query's terms the text holds."""
    folded = fold(text[:MAX_INDEXED_CHARS])
    return sum(term.is_in(folded) for term in query.terms)


def excerpt(query: Query, text: str, limit: int) -> str:
    """The whole text if it fits; else its best sentence and what follows."""
    if len(text) <= limit:
        return text
    sentences = sentences_of(text[:MAX_INDEXED_CHARS], limit - 2)
    best = max(range(len(sentences)), key=lambda position: overlap(query, sentences[position]), default=0)
    return clip(("…" if best else "") + " ".join(sentences[best:]), limit)
