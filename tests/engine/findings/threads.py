"""A thread kept in memory, for playing turns against the rules."""

from datetime import UTC, datetime

from memory.engine.facts import text_facts
from memory.engine.findings import MadeCall, Turn, detect
from memory.engine.precompute import call_evidence, call_memo
from memory.engine.snapshot import PastCall
from memory.engine.values import as_text
from tests.engine.saves import judged

NOW = datetime(2026, 3, 2, tzinfo=UTC)


class Thread:
    def __init__(self):
        self.turns = []

    def play(self, said, reply, *calls):
        """The findings of a turn. Each call is (name, input, output)."""
        number = len(self.turns) + 1
        made = tuple(_made(number, position, *call) for position, call in enumerate(calls))
        turn = Turn(number, said, reply, made, tools_captured=True)
        found = detect(turn, self)
        self.turns.append(turn)
        return found

    def codes(self, said, reply, *calls):
        return [fault.code for fault in self.play(said, reply, *calls)]

    def calls(self):
        return [call.past for turn in self.turns for call in turn.calls]

    def calls_with_input(self, calls):
        hashes = {call.input_hash for call in calls}
        return [call for call in self.calls() if call.input_hash in hashes and call.status == "success"]

    def closed_actions(self):
        return []

    def results(self):
        return [call.evidence for call in self.calls()[-12:] if call.kind == "read"]

    def known_ids(self, values):
        facts = [fact for call in self.calls() for fact in call.memo.facts]
        facts += [fact for turn in self.turns for fact in text_facts(f"{turn.input}\n{turn.reply}", "user")]
        return {fact.value for fact in facts} & set(values)

    def texts(self):
        results = [as_text(call.output) for turn in self.turns for call in turn.calls]
        return [*results, *(f"{turn.input}\n{turn.reply}" for turn in self.turns)]

    def may_have_acted_unseen(self):
        return False

    def sent(self):
        return None


def _made(turn, position, name, given, output):
    call = judged(name, given, output)
    memo = call_memo(given, call.facts, call.error, call.parsed)
    past = PastCall(
        turn, position, NOW, name, call.kind, call.status, call.input_hash, memo, call_evidence(call.parsed)
    )
    return MadeCall(past, given, output)
