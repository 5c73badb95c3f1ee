"""Shortening text, with a mark at every cut. A limit counts the text as a JSON string, quotes and escapes included."""

import re
from collections.abc import Mapping

from memory.engine.context.encoding import more
from memory.engine.values import compact

_PASSAGE = re.compile(r"[^\n]{1,240}?(?:[.!?;](?: |$)|\n+|$)|[^\n]{1,240} |[^\n]{1,240}|\n+")
_DIGIT = re.compile(r"\d")
_LEAST_FOR_PASSAGES = 200
_READ_CHARS = 30_000
_MARK_CHARS = 16


def relevance(text: str, terms: Mapping[str, float]) -> float:
    lowered = text.lower()
    return sum([weight for term, weight in terms.items() if term in lowered])


def shorten_message(text: str, limit: int) -> str:
    """Keeps the start and the end, where the question usually is."""
    return _ends(text, limit, tail_share=0.35)


def shorten_text(text: str, limit: int, terms: Mapping[str, float]) -> str:
    """Keeps the passages that hold a term or a figure, and then the start."""
    if not terms or limit < _LEAST_FOR_PASSAGES or _fits(text, limit):
        return _ends(text, limit, tail_share=0)
    passages = _PASSAGE.findall(text[:_READ_CHARS])
    present = {term: weight for term, weight in terms.items() if term in text[:_READ_CHARS].lower()}
    worth = [relevance(passage, present) + 0.4 * bool(_DIGIT.search(passage)) for passage in passages]
    room, chosen = limit - 2 - _MARK_CHARS, set()
    for at in sorted(range(len(passages)), key=lambda at: -worth[at]):
        cost = len(compact(passages[at])) - 2 + (0 if at == 0 or at - 1 in chosen else _MARK_CHARS)
        if cost <= room and (worth[at] or at == 0 or at - 1 in chosen):
            chosen.add(at)
            room -= cost
        if room < _MARK_CHARS:
            break
    return _joined(passages, chosen, len(text)) if room < limit // 2 else _ends(text, limit, tail_share=0)


def _joined(passages: list[str], chosen: set[int], length: int) -> str:
    parts, skipped = [], 0
    for at, passage in enumerate(passages[: max(chosen) + 1]):
        length -= len(passage)
        if at in chosen:
            parts += [more(skipped, "chars"), passage] if skipped else [passage]
        skipped = 0 if at in chosen else skipped + len(passage)
    return "".join(parts) + (more(length, "chars") if length else "")


def _fits(text: str, limit: int) -> bool:
    return len(text) <= limit and len(compact(text)) <= limit


def _ends(text: str, limit: int, tail_share: float) -> str:
    if _fits(text, limit):
        return text
    keep = min(limit - len(more(len(text), "chars")) - 2, len(text) - 1)
    while keep > 0:
        tail_chars = int(keep * tail_share)
        head, tail = _whole_words(text, keep - tail_chars, len(text) - tail_chars)
        short = f"{head}{more(len(text) - len(head) - len(tail), 'chars')}{tail}"
        size = len(compact(short))
        if size <= limit:
            return short
        keep = min(keep - 1, keep * limit // size)
    return more(len(text), "chars")


def _whole_words(text: str, head_end: int, tail_start: int) -> tuple[str, str]:
    """Cuts at spaces where there are any near: half an id or half a price is worse than none."""
    space_before = text.rfind(" ", max(head_end - 40, 0), head_end + 1)
    space_after = text.find(" ", tail_start - 1, tail_start + 40)
    head = text[: space_before if space_before > 0 else head_end]
    return head, text[max(space_after, tail_start) :]
