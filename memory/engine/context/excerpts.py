"""Shortening text, with a mark at every cut. A limit counts the text as a JSON string, quotes and escapes included."""

import re
from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import TypeAlias

from memory.engine.context.encoding import more
from memory.engine.values import compact, fold

# Word stems and ids to look for, without case or accents, each with its weight.
Terms: TypeAlias = Mapping[str, float]
NO_TERMS: Terms = MappingProxyType({})

# A Pix code and a boleto's line hold spaces and stops, and half of either is worse than none.
PAYMENT_CODE = r"000201[^\n]{40,500}?6304[0-9A-Fa-f]{4}|\d{5}\.\d{5} \d{5}\.\d{6} \d{5}\.\d{6} \d \d{14}"
_PASSAGE = re.compile(rf"(?=.)(?:{PAYMENT_CODE}|[^\n.!?;|\d]++|\d|[.!?;|](?=\S))*+[.!?;|]?\s*", re.DOTALL)
# Scripts from U+2E80 up are written without spaces, so they may be cut anywhere.
_WORD = re.compile(rf"\s*(?:\S{{0,3}}?(?:{PAYMENT_CODE})|[^\s\u2e80-\ud7ff]{{1,2000}}|\S)")
AMOUNT = re.compile(r"[$€£] ?\d|\d ?(?:€|reais|euros)")
_DIGIT = re.compile(r"\d")
_LEAST_PASSAGE = 18
_READ_CHARS = 30_000


def relevance(texts: Sequence[str], terms: Terms) -> list[float]:
    """How much each text bears on the terms. A term's weight is shared among the texts that hold it."""
    scores = [0.0] * len(texts)
    folded = list(map(fold, texts)) if terms else []
    everything = "\n".join(folded)
    for term, weight in terms.items():
        holders = [at for at, text in enumerate(folded) if term in text] if term in everything else []
        for at in holders if len(holders) < max(len(texts), 2) else ():
            scores[at] += weight / len(holders)
    return scores


def passages_of(text: str) -> list[str]:
    """Its sentences and lines, each with the space that follows."""
    passages = [""]
    for passage in _PASSAGE.findall(text[:_READ_CHARS]):
        # One that is hardly longer than a mark is not worth cutting alone.
        if len(passages[-1]) < _LEAST_PASSAGE:
            passages[-1] += passage
        else:
            passages.append(passage)
    return passages


def telling(passage: str) -> float:
    """Figures, ids and links are what gets asked about later, and a question gives the next answer its meaning."""
    return (
        0.3 * bool(AMOUNT.search(passage))
        + 0.4 * bool(_DIGIT.search(passage) or "://" in passage)
        + 0.5 * ("?" in passage[-8:])
    )


def shorten_text(text: str, limit: int, terms: Terms = NO_TERMS) -> str:
    """Keeps the passages that hold a term, a question or a figure, and then the start."""
    if len(text) <= limit and _size(text) + 2 <= limit:
        return text
    passages, mark = passages_of(text), len(more(len(text), "chars"))
    worths = [score + telling(passage) for score, passage in zip(relevance(passages, terms), passages, strict=True)]
    room, chosen = limit - 2 - mark, {-1: ""}
    for at in sorted(range(len(passages)), key=lambda at: -worths[at]):
        # A passage splits the cut that it stands in, or shortens it, or closes it.
        room -= mark * (at - 1 not in chosen)
        room_if_whole = room + mark * (at + 1 in chosen or at + 1 == len(passages) and len(text) <= _READ_CHARS)
        if _size(passages[at]) > room_if_whole:
            words = _first_words(passages[at], room)
            chosen[at] = words if len(words) >= _LEAST_PASSAGE else ""
            break
        chosen[at], room = passages[at], room_if_whole - _size(passages[at])
    return _joined(passages, chosen, len(text))


def keep_ends(text: str, limit: int) -> str:
    """For a message that is too long to store for loads. The question is usually at its start or at its end."""
    if len(text) <= limit:
        return text
    head, tail = _first_words(text, limit * 3 // 5), text[-limit // 3 :]
    tail = tail[tail.find(" ", 0, 200) + 1 :]
    return head + more(len(text) - len(head) - len(tail), "chars") + tail


def _size(text: str) -> int:
    return len(compact(text)) - 2


def _first_words(text: str, room: int) -> str:
    end = 0
    for word in _WORD.finditer(text):
        room -= _size(word[0])
        if room < 0:
            break
        end = word.end()
    return text[:end]


def _joined(passages: list[str], chosen: dict[int, str], length: int) -> str:
    parts, skipped = [], 0
    for at, passage in enumerate(passages):
        if sent := chosen.get(at, ""):
            parts += [more(skipped, "chars"), sent] if skipped else [sent]
            skipped = 0
        skipped += len(passage) - len(sent)
        length -= len(passage)
    return "".join(parts) + (more(skipped + length, "chars") if skipped + length else "")
