"""Taking forgotten values out of everything that a context is built from."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

import msgspec

from memory.engine.snapshot import Correction, Fact, Message, Outside, PastCall, PastTurn, Snapshot
from memory.engine.values import Json, as_text, compact

FORGOTTEN = "[forgotten]"


def whole_value_pattern(values: Iterable[str]) -> re.Pattern[str]:
    """Matches any of the values in any case, but not inside a longer word: `svc_1` is not in `svc_10`."""
    choices = (
        (r"(?<![^\W_])" if value[0].isalnum() else "")
        + re.escape(value)
        + (r"(?![^\W_])" if value[-1].isalnum() else "")
        for value in sorted(values, key=lambda value: (-len(value), value))
    )
    return re.compile("|".join(choices), re.IGNORECASE)


class Eraser:
    def __init__(self, values: set[str]) -> None:
        self.pattern = whole_value_pattern(values)
        self.encoded = [compact(value)[1:-1].lower() for value in values]

    def snapshot(self, snapshot: Snapshot) -> Snapshot:
        kept = (c for c in snapshot.corrections if c.action == "forget" or not self._is_about(c))
        return replace(
            snapshot,
            turns=tuple(map(self._turn, snapshot.turns)),
            calls=tuple(map(self._call, snapshot.calls)),
            summary=snapshot.summary and replace(snapshot.summary, text=self._text(snapshot.summary.text)),
            corrections=tuple(c if c.action == "forget" else replace(c, value=self._text(c.value)) for c in kept),
            outside=self._outside(snapshot.outside),
        )

    def _is_about(self, correction: Correction) -> bool:
        shown = correction.replacement if correction.action == "correct" else correction.value
        return correction.target == "fact" and self.pattern.search(shown) is not None

    def _may_hold(self, encoded: str) -> bool:
        lowered = encoded.lower()
        return any(value in lowered for value in self.encoded)

    def _text(self, text: str) -> str:
        return self.pattern.sub(FORGOTTEN, text)

    def _value(self, value: Json) -> Json:
        if isinstance(value, dict):
            return {self._text(key): self._value(child) for key, child in value.items()}
        if isinstance(value, list):
            return [self._value(child) for child in value]
        return self._text(as_text(value)) if self.pattern.search(as_text(value)) else value

    def _facts(self, facts: Sequence[Fact]) -> tuple[Fact, ...]:
        return tuple(
            replace(fact, key=self._text(fact.key), path=self._text(fact.path), label=self._text(fact.label))
            for fact in facts
            if not self.pattern.search(fact.value)
        )

    def _turn(self, turn: PastTurn) -> PastTurn:
        if not self._may_hold(compact([turn.memo, turn.error])):
            return turn
        messages = tuple(Message(message.role, self._text(message.text)) for message in turn.memo.messages)
        memo = replace(turn.memo, messages=messages, facts=self._facts(turn.memo.facts))
        return replace(turn, memo=memo, error=self._text(turn.error))

    def _call(self, call: PastCall) -> PastCall:
        if self._may_hold(compact(memo := call.memo)):
            memo = replace(
                memo,
                input=self._value(memo.input),
                facts=self._facts(memo.facts),
                error=self._text(memo.error),
                key_values=self._value(memo.key_values),
            )
            call = replace(call, memo=memo)
        if call.evidence and self._may_hold(call.evidence):
            call = replace(call, evidence=compact(self._value(msgspec.json.decode(call.evidence))))
        return call

    def _outside(self, outside: Outside) -> Outside:
        profile = {key: self._value(value) for key, value in outside.profile.items()}
        return replace(
            outside,
            profile={key: value for key, value in profile.items() if value != FORGOTTEN},
            highlights=tuple(replace(found, text=self._text(found.text)) for found in outside.highlights),
            knowledge=tuple(
                replace(note, title=self._text(note.title), text=self._text(note.text)) for note in outside.knowledge
            ),
        )
