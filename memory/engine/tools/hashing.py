"""A fingerprint of a call's input."""

import hashlib

import msgspec

from memory.engine.values import Json

_encode = msgspec.json.Encoder(order="sorted").encode


def fingerprint(value: Json) -> str:
    """Equal for values that differ only in key order, or in writing 5 as 5.0. No input is the same as `{}`."""
    return hashlib.sha256(_encode(_whole_numbers({} if value is None else value))).hexdigest()[:32]


def _whole_numbers(value: Json) -> Json:
    if isinstance(value, dict):
        return {key: _whole_numbers(child) for key, child in value.items()}
    if isinstance(value, list):
        return [_whole_numbers(child) for child in value]
    return int(value) if isinstance(value, float) and value.is_integer() else value
