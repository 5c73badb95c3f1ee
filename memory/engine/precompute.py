"""What a load will need of a turn or a call, worked out once, at save."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import Literal

from memory.engine.context.blocks.tool_evidence import SHORT_INPUT_CHARS
from memory.engine.context.encoding import tidy, without_binaries
from memory.engine.context.excerpts import keep_ends, shorten_text
from memory.engine.context.fields import own_fields, role_of
from memory.engine.context.open_items import WAITING
from memory.engine.context.shortening import shorten
from memory.engine.facts import text_facts
from memory.engine.facts.payloads import is_keyed_by_id
from memory.engine.facts.shapes import key_words, names_an_id
from memory.engine.payloads.broken import broken_reply
from memory.engine.snapshot import CallMemo, Fact, Message, TurnMemo
from memory.engine.values import Json, JsonObject, as_text, clip, compact, fold

MAX_MESSAGE_CHARS = 20_000
MAX_TURN_CHARS = 40_000
MAX_MESSAGES = 20
MAX_TURN_FACTS = 40
MAX_INPUT_CHARS = 1_200
MAX_EVIDENCE_CHARS = 24_000
MAX_ERROR_CHARS = 300
_MAX_KEY_VALUES = 12
_KEY_VALUE_CHARS = 1_000
_ANSWER_CHARS = 200
_NAME_CHARS = 40
_MAX_OPTIONS = 3
_RECORDS_READ = 400
_TOLD = ("name", "date", "amount", "state", "link", "place", "stamp")
_ABOUT_A_STATE = re.compile(
    r"status|situacao|estado|stato|pag(?:[oa]\b|amento)|pa(?:id|yment)|pix\b|cobranca|pedido|order|rastre|track|saldo|"
    r"balance|estoque|stock"
)
_ABOUT_TIMES = re.compile(r"\d{4}-\d\d-\d\d|\d(?::\d\d|h)|availab|dispon|slot|horario|agenda|calendar|event|vaga")
_ISO_TAIL = re.compile(r"(?<=\d)T(\d\d:\d\d)[\d:.]*")


def turn_memo(messages: Sequence[Message]) -> TurnMemo:
    spoken = [
        message
        for message in messages
        if message.text.strip() and not (message.role == "assistant" and broken_reply(message.text))
    ]
    if len(spoken) > MAX_MESSAGES:
        spoken = [spoken[0], *spoken[1 - MAX_MESSAGES :]]
    texts = [without_binaries(message.text.strip()) for message in spoken]
    fits = sum(map(len, texts)) <= MAX_TURN_CHARS
    limit = MAX_MESSAGE_CHARS if fits else min(MAX_MESSAGE_CHARS, MAX_TURN_CHARS // len(texts))
    kept = tuple(Message(message.role, keep_ends(text, limit)) for message, text in zip(spoken, texts, strict=True))
    facts: dict[str, Fact] = {}
    for message in kept:
        for fact in text_facts(message.text, message.role):
            facts.setdefault(fact.value, fact)
    return TurnMemo(kept, tuple(facts.values())[:MAX_TURN_FACTS])


def call_memo(input: Json, facts: Sequence[Fact], error: str, parsed: Json = None, name: str = "") -> CallMemo:
    """With `parsed`, the memo also says what the result's ids stand for."""
    return CallMemo(
        input=shorten(tidy(input, tables=False), MAX_INPUT_CHARS),
        facts=_described(facts, parsed),
        error=clip(without_binaries(error), MAX_ERROR_CHARS),
        key_values=_key_values(parsed),
        tells=_tells(name, input, parsed),
    )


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
    """What a person would note of one record. An answer in prose, such as a sub-agent's, is its `text`."""
    fields = [("text", parsed)] if isinstance(parsed, str) else list(islice(own_fields(parsed), 200))
    if len(fields) == 1 and isinstance(answer := fields[0][1], str) and answer.count(" ") > 2:
        return {"text": shorten_text(without_binaries(answer[:4_000]), _ANSWER_CHARS)}
    roles = {key: role_of(key, value) for key, value in fields if len(key) <= 60}
    # Any other number may be what the record is about: points, seats, a discount.
    ranks = {role: at for at, role in enumerate(_TOLD)}
    ranked = [
        (ranks.get(roles[key], len(ranks)), at)
        for at, (key, value) in enumerate(fields)
        if roles.get(key) in ranks
        or (roles.get(key) == "plain" and not isinstance(value, str))
        or key.endswith("fromMe")
    ]
    room, chosen = _KEY_VALUE_CHARS, []
    for _, at in sorted(ranked)[:_MAX_KEY_VALUES]:
        if (size := len(compact(fields[at]))) <= room:
            room -= size
            chosen.append(at)
    return dict(fields[at] for at in sorted(chosen))


def _tells(name: str, input: Json, parsed: Json) -> Literal["state", "times", "steady"]:
    subject, text = " ".join(key_words(name)), fold(compact(parsed)[:2_000])
    own = list(islice(own_fields(parsed), 60))
    is_prose = isinstance(parsed, str) or len(own) == 1
    if _ABOUT_A_STATE.search(subject) or any(
        role_of(*field) == "state" and field[1] is not True for field in own[1:] or ()
    ):
        return "state"
    if (
        _ABOUT_A_STATE.search(text)
        and not _ABOUT_TIMES.search(subject)
        or is_prose
        and len(text) < 300
        and WAITING.search(text)
    ):
        return "state"
    return "times" if _ABOUT_TIMES.search(f"{subject} {compact(input)[:500]} {text}") else "steady"


def _described(facts: Sequence[Fact], parsed: Json) -> tuple[Fact, ...]:
    """Gives each id in a list the name, time, amount and state of its row."""
    wanted = {fact.value: fact for fact in reversed(facts) if fact.origin == "output" and "[" in fact.path}
    labels: dict[str, str] = {}
    for key, record in islice(_records(parsed), _RECORDS_READ) if wanted else ():
        fields = list(islice(own_fields(record), 40))
        ids = [wanted[text] for text in (key, *[str(value) for _, value in fields]) if text in wanted]
        # The row's other ids, such as a slot's provider, stand for something else.
        if owners := [fact for fact in ids if fact.label and fact.value not in labels] or ids[:1]:
            label = _description(fields, owners[0].label)
            labels |= {fact.value: label for fact in owners if fact.value not in labels}
    return tuple(
        replace(f, label=labels[f.value]) if labels.get(f.value) and f.origin == "output" else f for f in facts
    )


def _records(value: Json, key: str = "", is_member: bool = False) -> Iterator[tuple[str, JsonObject]]:
    """The records that stand in a list, or under an id as their key."""
    if isinstance(value, list):
        for member in value[:_RECORDS_READ]:
            yield from _records(member, "", is_member=True)
    elif isinstance(value, dict):
        if is_member:
            yield key, value
        for name, child in islice(value.items(), _RECORDS_READ):
            if isinstance(child, dict | list):
                yield from _records(child, name, is_keyed_by_id(name))


def _description(fields: list[tuple[str, Json]], name: str) -> str:
    by_role: dict[str, list[tuple[str, Json]]] = {}
    for key, value in fields:
        by_role.setdefault(role_of(key, value), []).append((key, value))
    # A row with no name, such as a product's variant, goes by its first few words.
    names, plain = ([text for _, text in by_role.get(role, ()) if isinstance(text, str)] for role in ("name", "plain"))
    parts = [clip(names[0] if names else name or ", ".join(plain[:_MAX_OPTIONS]), _NAME_CHARS)]
    # A day and an hour may stand in two fields, but an end adds little to its start.
    dates = [_ISO_TAIL.sub(r" \1", value) for _, value in by_role.get("date") or by_role.get("stamp", [])[:1]][:2]
    parts.append(" ".join(dates[: 2 if dates and 8 < len(dates[0]) <= 10 and len(dates[-1]) <= 8 else 1]))
    parts += [as_text(value) for _, value in by_role.get("amount", [])[:1]]
    for key, value in by_role.get("state", [])[:1]:
        parts.append(f"not {key}" if value is False else "" if value in (True, "available") else as_text(value))
    return clip(", ".join(filter(None, parts)), 120)
