"""What a load will need of a turn or a call, worked out once, at save."""

from collections.abc import Sequence

from memory.engine.context.encoding import tidy, without_binaries
from memory.engine.context.evidence import SHORT_INPUT_CHARS
from memory.engine.context.excerpts import shorten_message
from memory.engine.context.shortening import shorten
from memory.engine.facts import text_facts
from memory.engine.facts.shapes import is_date, key_words, names_an_id
from memory.engine.snapshot import CallMemo, Fact, Message, TurnMemo
from memory.engine.values import Json, JsonObject, clip, compact, word_set

MAX_MESSAGE_CHARS = 20_000
MAX_TURN_CHARS = 40_000
MAX_MESSAGES = 20
MAX_TURN_FACTS = 40
MAX_INPUT_CHARS = 1_200
MAX_EVIDENCE_CHARS = 24_000
MAX_ERROR_CHARS = 300
_MAX_KEY_VALUES = 5
_STATE_WORDS = word_set("status state estado situacao stato")


def turn_memo(messages: Sequence[Message]) -> TurnMemo:
    spoken = [message for message in messages if message.text.strip()]
    if len(spoken) > MAX_MESSAGES:
        spoken = [spoken[0], *spoken[1 - MAX_MESSAGES :]]
    texts = [without_binaries(message.text.strip()) for message in spoken]
    fits = sum(map(len, texts)) <= MAX_TURN_CHARS
    limit = MAX_MESSAGE_CHARS if fits else min(MAX_MESSAGE_CHARS, MAX_TURN_CHARS // len(texts))
    kept = tuple(
        Message(message.role, shorten_message(text, limit)) for message, text in zip(spoken, texts, strict=True)
    )
    facts: dict[str, Fact] = {}
    for message in kept:
        for fact in text_facts(message.text, message.role):
            facts.setdefault(fact.value, fact)
    return TurnMemo(kept, tuple(facts.values())[:MAX_TURN_FACTS])


def call_memo(input: Json, facts: Sequence[Fact], error: str, parsed: Json = None) -> CallMemo:
    """With `parsed`, the memo also keeps the result's key values."""
    kept_input = shorten(tidy(input, tables=False), MAX_INPUT_CHARS)
    return CallMemo(kept_input, tuple(facts), clip(without_binaries(error), MAX_ERROR_CHARS), _key_values(parsed))


def call_evidence(parsed: Json, input: Json = None) -> str:
    """A result in the form that a context sends, as JSON text. The input is sent beside it, so its ids are not."""
    return compact(shorten(tidy(_without_echoes(parsed, input)), MAX_EVIDENCE_CHARS))


def _without_echoes(parsed: Json, input: Json) -> Json:
    if not (isinstance(parsed, dict) and isinstance(input, dict)) or len(compact(input)) > SHORT_INPUT_CHARS:
        return parsed
    echoed = {key for key, value in input.items() if names_an_id(key) and parsed.get(key) == value}
    rest = {key: value for key, value in parsed.items() if key not in echoed}
    return rest if len(rest) > 2 else parsed


def _key_values(parsed: Json) -> JsonObject:
    fields = parsed.items() if isinstance(parsed, dict) else ()
    found = [(key, value) for key, value in fields if len(key) <= 40 and _is_key_value(key, value)]
    return dict(found[:_MAX_KEY_VALUES])


def _is_key_value(key: str, value: Json) -> bool:
    if isinstance(value, str):
        return 0 < len(value) <= 30 and (is_date(value) or not _STATE_WORDS.isdisjoint(key_words(key)))
    return (
        isinstance(value, int | float)
        and not isinstance(value, bool)
        and 0 < abs(value) < 1e15
        and not names_an_id(key)
    )
