"""The profile that the caller sends with a load or a save."""

from collections.abc import Iterator

from memory.engine.values import Json, clip, compact, embedded_json

_MAX_FIELDS = 50
_KEY_CHARS = 80
_VALUE_CHARS = 500
_MAX_DEPTH = 4


def given_profile(value: Json) -> dict[str, Json]:
    """The caller's `profile` as flat fields (`address.city`), capped in number and size, without empty ones."""
    profile = embedded_json(value) if isinstance(value, str) else value
    fields: dict[str, Json] = {}
    for key, field in _flat(profile, "", _MAX_DEPTH) if isinstance(profile, dict) else ():
        fields[clip(key, _KEY_CHARS)] = field
        if len(fields) == _MAX_FIELDS:
            break
    return fields


def _flat(record: dict[str, Json], prefix: str, depth: int) -> Iterator[tuple[str, Json]]:
    for name, value in record.items():
        key = prefix + name.strip()
        if isinstance(value, str):
            value = clip(value.strip(), _VALUE_CHARS)
        if not key or value in (None, "", [], {}):
            continue
        if isinstance(value, dict) and depth:
            yield from _flat(value, f"{key}.", depth - 1)
        elif isinstance(value, str) or len(text := compact(value)) <= _VALUE_CHARS:
            yield key, value
        else:
            yield key, clip(text, _VALUE_CHARS)
