"""Which ids a fresher tool result has replaced. When two values may be different things, neither is replaced."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from msgspec import Struct

from memory.engine.facts.payloads import tool_subject
from memory.engine.facts.shapes import key_stem, key_words
from memory.engine.languages import says
from memory.engine.snapshot import Fact, PastCall
from memory.engine.values import Json, fold

_Stated: TypeAlias = tuple[PastCall, Fact]


@dataclass(frozen=True, slots=True)
class Replacement:
    """`turn`, `tool` and `path` say where the new value came from; the `old_` fields, the old one."""

    key: str
    old: str
    new: str
    turn: int
    tool: str
    path: str
    old_turn: int
    old_tool: str
    old_path: str


def replacements(calls: Sequence[PastCall]) -> tuple[Replacement, ...]:
    """The values that stand replaced after `calls`, oldest first.

    A read's one value for a key replaces a document's, and the answer that the same question had before.
    A value that a tool returns again, without having been given it, is current again.
    """
    replaced: dict[str, Replacement] = {}
    documented: dict[str, dict[str, _Stated]] = defaultdict(dict)
    answered: dict[tuple[str, str], _Stated] = {}
    returned: set[str] = set()
    successes = [call for call in calls if call.status == "success"]
    statements = list(map(_statements, successes))
    has_documents = any(said.documented for said in statements)
    for call, said in zip(successes, statements, strict=True):
        if has_documents:
            returned |= said.vouched
            for fact in said.documented:
                documented[key_stem(fact.key)][fact.value] = (call, fact)
        if moved := _moved_to_a_new_id(call):
            old, new = moved
            source = next(
                (c for c in reversed(successes) if c.place < call.place and old.value in _statements(c).vouched), call
            )
            replaced[old.value] = Replacement(
                new.key, old.value, new.value, call.turn, call.name, new.path, source.turn, source.name, old.path
            )
            replaced.pop(new.value, None)
            continue
        for value in said.vouched.intersection(replaced) if replaced else ():
            del replaced[value]
        for stem, fact, question in said.answers:
            older = _documents_about(call, fact, documented[stem], returned) if stem and stem in documented else []
            if question:
                slot = (question, stem or fact.path)
                if slot in answered and answered[slot][1].value not in said.values:
                    older.append(answered[slot])
                answered[slot] = (call, fact)
            for old_call, old in older:
                replaced[old.value] = Replacement(
                    fact.key, old.value, fact.value, call.turn, call.name, fact.path,
                    old_call.turn, old_call.name, old.path,
                )  # fmt: skip
    return tuple(replaced.values())


def _moved_to_a_new_id(call: PastCall) -> tuple[Fact, Fact] | None:
    """Some calendars answer a rescheduling with a new record, and the id that it was given is then dead."""
    if call.kind != "side_effect" or not says("talk.rescheduling", " ".join(key_words(call.name))):
        return None
    given = [fact for fact in call.memo.facts if fact.origin == "input"]
    made = [fact for fact in call.memo.facts if fact.origin == "output" and "[" not in fact.path]
    for new in made:
        ending = key_words(new.path)[-1:]
        for old in given:
            is_kept = any(
                fact.value == old.value
                and key_words(fact.path)[-1:] == ending
                and fact.path.count(".") <= new.path.count(".")
                and len(key_words(fact.path)) <= len(key_words(new.path))
                for fact in made
            )
            is_same_sort = key_words(old.key)[-1:] == ending and key_stem(old.key) in (
                key_stem(new.key),
                tool_subject(call.name),
            )
            if (
                is_same_sort
                and key_stem(new.key) in ("", key_stem(old.key))
                and new.value not in _given(call)
                and not is_kept
            ):
                return old, new
    return None


class _Statements(Struct):
    documented: list[Fact]
    values: frozenset[str]
    # The values that the call returned without having been given them.
    vouched: frozenset[str]
    # A read's sole values: the key's stem, the fact, and what was asked ("" for a member of a list).
    answers: list[tuple[str, Fact, str]]


def _statements(call: PastCall) -> _Statements:
    outputs = [fact for fact in call.memo.facts if fact.origin == "output"]
    values = frozenset(fact.value for fact in outputs)
    sole = _sole_answers(call, outputs) if call.kind == "read" else ()
    answers = [(stem, fact, "" if "[" in fact.path else _question(call, stem)) for stem, fact in sole]
    return _Statements([f for f in call.memo.facts if f.origin == "document"], values, values - _given(call), answers)


def _given(call: PastCall) -> set[str]:
    return {fact.value for fact in call.memo.facts if fact.origin == "input"}


def _sole_answers(call: PastCall, outputs: list[Fact]) -> Iterator[tuple[str, Fact]]:
    """The ids that are alone under their key, and that the call was not given."""
    by_stem: dict[str, Fact | None] = {}
    for fact in outputs:
        stem = key_stem(fact.key)
        by_stem[stem] = None if stem in by_stem else fact
    given = _given(call)
    return ((stem, fact) for stem, fact in by_stem.items() if fact and fact.value not in given)


def _documents_about(call: PastCall, fact: Fact, stated: dict[str, _Stated], returned: set[str]) -> list[_Stated]:
    if fact.value in stated:
        return []
    candidates = list(stated.values())
    if len(candidates) > 1:
        asked = {word for text in (fact.label, *_scalars(call.memo.input)) for word in key_words(text) if len(word) > 3}
        asked -= set(key_words(fact.key))
        candidates = [(c, old) for c, old in candidates if not asked.isdisjoint(key_words(old.label))]
    return candidates if len(candidates) == 1 and candidates[0][1].value not in returned else []


def _question(call: PastCall, stem: str) -> str:
    """What a read asked, or "" when that cannot be told."""
    values = _scalars(call.memo.input)
    if not values:
        # n8n strips an argument named `id`, so two lookups of different records can both arrive with no input.
        subject = tool_subject(call.name)
        records = [f.value for f in call.memo.facts if f.origin == "output" and key_stem(f.key) in (subject, "")]
        return "" if stem in (subject, "") or not subject else f"{call.name} {records}"
    if any(fact.origin == "input" for fact in call.memo.facts) or not any(map(str.isalpha, values[0])):
        return f"{call.name} {call.input_hash}"
    # The same words ask for the same thing, whichever tool is asked.
    return fold("\n".join(values))


def _scalars(value: Json) -> list[str]:
    if isinstance(value, dict):
        value = [value[key] for key in sorted(value)]
    if isinstance(value, list):
        return [scalar for child in value for scalar in _scalars(child)]
    return [] if value is None or value == "" else [str(value)]
