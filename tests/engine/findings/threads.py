"""A thread kept in memory, for playing turns against the rules."""

from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

from memory.engine.facts import text_facts
from memory.engine.findings import MadeCall, Turn, detect
from memory.engine.precompute import call_evidence, call_memo, turn_memo
from memory.engine.snapshot import Message, PastCall, PastTurn
from memory.engine.values import as_text
from tests.engine.saves import judged

# A Monday.
START = datetime(2026, 3, 2, 10, tzinfo=ZoneInfo("America/Sao_Paulo"))


class Thread:
    def __init__(self):
        self.played, self.past, self.now = [], [], START

    def wait(self, **span):
        self.now += timedelta(**span)

    def play(self, said, reply, *calls, speaker="assistant"):
        """The findings of a turn. Each call is (name, input, output)."""
        number = len(self.played) + 1
        made = tuple(self._made(number, position, *call) for position, call in enumerate(calls))
        turn = Turn(number, self.now, said, reply, made, tools_captured=True)
        found = detect(turn, self) if speaker == "assistant" else []
        self.played.append(turn)
        memo = turn_memo([Message("user", said), Message(speaker, reply)])
        self.past.append(PastTurn(number, self.now, "saved", memo, tools_captured=True))
        return found

    def codes(self, said, reply, *calls):
        return [fault.code for fault in self.play(said, reply, *calls)]

    def turns(self):
        return self.past

    def calls(self):
        return [call.past for turn in self.played for call in turn.calls]

    def whole_calls(self):
        calls = [call for turn in self.played for call in turn.calls]
        return [call for call in calls if call.past.status == "success" and not call.is_models_own][-12:]

    def calls_with_input(self, calls):
        hashes = {call.input_hash for call in calls}
        return [call for call in self.calls() if call.input_hash in hashes and call.status == "success"]

    def closed_actions(self):
        return []

    def known_ids(self, values):
        facts = [fact for call in self.calls() for fact in call.memo.facts]
        facts += [fact for turn in self.played for fact in text_facts(f"{turn.input}\n{turn.reply}", "user")]
        return {fact.value for fact in facts} & set(values)

    def texts(self):
        results = [as_text(call.output) for turn in self.played for call in turn.calls if not call.is_models_own]
        return [*results, *(f"{turn.input}\n{turn.reply}" for turn in self.played)]

    def sent(self):
        return None

    def _made(self, turn, position, name, given, output):
        call = judged(name, given, output)
        memo, evidence = call_memo(given, call.facts, call.error, call.parsed, name), call_evidence(call.parsed)
        past = PastCall(turn, position, self.now, name, call.kind, call.status, call.input_hash, memo, evidence)
        is_guess = "guess" in (call.kind_basis, call.status_basis)
        return MadeCall(past, given, output, is_guess=is_guess, is_models_own=call.status_basis == "model")
