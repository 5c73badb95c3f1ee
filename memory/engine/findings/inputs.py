"""What several checks read from the inputs of a turn's calls."""

import re
from collections.abc import Iterator, Sequence

from memory.engine.facts.shapes import key_words
from memory.engine.findings.review import MadeCall, Turn
from memory.engine.snapshot import Fact, Kind, PastCall
from memory.engine.values import Json, word_set

# Ids that the caller is meant to make up.
_MINTED = word_set("idempotency idempotencia nonce correlation trace dedupe")
_INPUT_CHARS = 20_000


def ids_used(call: MadeCall, turn: Turn) -> list[Fact]:
    """The ids that are whole arguments, less those that the user has just typed."""
    given = [fact for fact in call.past.memo.facts if fact.origin == "input"]
    arguments = set(_scalars(call.input)) if given else set()
    return [
        fact
        for fact in given
        if fact.value in arguments
        and _MINTED.isdisjoint(key_words(fact.key))
        and not stands_alone(fact.value, turn.input[:_INPUT_CHARS])
    ]


def _scalars(value: Json) -> Iterator[str]:
    if isinstance(value, dict | list):
        for child in value.values() if isinstance(value, dict) else value:
            yield from _scalars(child)
    elif isinstance(value, str | int):
        yield str(value).strip()


def stands_alone(value: str, text: str) -> bool:
    """`prv_48` is not in `prv_481`."""
    return value in text and bool(re.search(rf"(?:(?<![^\W_])|(?<=\\[nt])){re.escape(value)}(?![^\W_])", text))


def with_known_input(turn: Turn, kind: Kind) -> Sequence[PastCall]:
    return [
        call.past
        for call in turn.calls
        if call.past.kind == kind and not call.input_stripped and (call.input not in (None, {}, "") or kind == "read")
    ]
