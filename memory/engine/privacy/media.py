"""Files inside a payload, replaced by what tells one from another."""

import hashlib

from memory.engine.context.encoding import without_binaries
from memory.engine.values import Json


def without_media(value: Json) -> Json:
    if isinstance(value, dict):
        return {key: without_media(child) for key, child in value.items()}
    if isinstance(value, list):
        return [without_media(child) for child in value]
    return without_binaries(value, note=_hash) if isinstance(value, str) else value


def _hash(encoded: str) -> str:
    return f", sha256 {hashlib.sha256(encoded.encode()).hexdigest()[:16]}"
