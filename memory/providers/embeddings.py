"""Embeddings, scaled to length one so that a dot product is their cosine."""

import math
from collections.abc import Sequence

from memory.providers.endpoint import Endpoint, post, unreadable

_MAX_BYTES = 20_000_000
_MAX_DIMENSIONS = 16_000  # pgvector's limit


def embed(endpoint: Endpoint, texts: Sequence[str], *, timeout: float) -> list[list[float]]:
    """One vector for each text, in order."""
    answer = post(endpoint, "/embeddings", {"input": list(texts)}, timeout=timeout, max_bytes=_MAX_BYTES)
    try:
        items = sorted(answer["data"], key=lambda item: item.get("index") or 0)  # Gemini leaves out a zero.
        vectors = [_unit(item["embedding"]) for item in items]
    except (LookupError, TypeError, AttributeError, ArithmeticError):
        raise unreadable() from None
    if len(vectors) != len(texts) or len({len(vector) for vector in vectors}) != 1:
        raise unreadable()
    return vectors


def _unit(values: Sequence[float]) -> list[float]:
    length = math.hypot(*values)
    if not 0 < length < math.inf or len(values) > _MAX_DIMENSIONS:
        raise unreadable()
    return [round(value / length, 8) for value in values]  # PostgreSQL's `real` refuses the very tiny.
