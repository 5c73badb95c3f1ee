"""Answers the rules' questions about a thread. Each answer is one bounded query, made when first asked for."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import cached_property

import msgspec

from memory.engine.context.state import with_kinds
from memory.engine.findings import MadeCall, Sent
from memory.engine.snapshot import PastCall, PastTurn
from memory.engine.values import compact
from memory.models.executions import Execution, Load
from memory.models.storage import sql
from memory.models.storage.packing import unpack
from memory.models.threads import Conversation
from memory.models.tool_events import FactEntry
from memory.services.threads.snapshots import (
    CALL_COLUMNS,
    NEWEST_CALLS,
    TURN_COLUMNS,
    Span,
    past_call,
    past_turn,
    read_calls,
    span_as_of,
)

_COMPARED_INPUTS = 200
_RECENT_CALLS = 200
_RECENT_RESULTS = 12
_RECENT_TURNS = 40
_CLOSED_ACTIONS = 20
# A very long result is read in the capped form that a load would send.
_OUTPUT = "CASE WHEN length(output)<=50000 THEN output ELSE evidence END"
_IS_EVIDENCE = "status='success' AND status_basis<>'model'"
_SEARCHED_BYTES = 2_000_000
_EARLIER = "FROM memory_toolevent WHERE thread_id=%s AND turn>=%s AND turn<%s"


class StoredHistory:
    """The `History` of an execution whose thread is locked."""

    def __init__(self, execution: Execution) -> None:
        self.execution = execution
        self.thread = execution.thread

    def calls(self) -> Sequence[PastCall]:
        return self._calls

    def calls_with_input(self, calls: Sequence[PastCall]) -> Sequence[PastCall]:
        hashes = list(dict.fromkeys(call.input_hash for call in calls))[:_COMPARED_INPUTS]
        if calls[0].kind == "side_effect":
            return self._side_effects_with(hashes)
        if self.execution.loaded_at is None:
            return ()
        same = f"input_hash IN ({sql.marks(hashes)}) AND status='success'"
        recent = f"SELECT id {_EARLIER} {NEWEST_CALLS}"
        query = f"SELECT {CALL_COLUMNS}, evidence FROM memory_toolevent WHERE id IN ({recent}) AND {same}"
        return self._read(f"{query} {NEWEST_CALLS}", _RECENT_CALLS, *hashes, _RECENT_RESULTS)

    def closed_actions(self) -> Sequence[PastCall]:
        return self._closed_actions

    def turns(self) -> Sequence[PastTurn]:
        return [turn for turn in self._turns if turn.turn >= self._span.first_turn]

    def whole_calls(self) -> Sequence[MadeCall]:
        return self._whole_calls

    def known_ids(self, values: Collection[str]) -> Collection[str]:
        if self.execution.turn == 1:
            return ()
        listed = " UNION ALL ".join(["SELECT CAST(%s AS TEXT) AS wanted"] * len(values))
        found = sql.rows(
            f"SELECT wanted FROM ({listed}) listed WHERE EXISTS (SELECT 1 FROM memory_factentry "
            "WHERE project_id=%s AND value=wanted AND thread_id=%s AND turn<%s)",
            [*map(FactEntry.indexed, values), self.thread.project_id, self.thread.pk, self.execution.turn],
        )
        known = {value for (value,) in found}
        return {value for value in values if FactEntry.indexed(value) in known}

    def texts(self) -> Sequence[str]:
        return self._texts

    def sent(self) -> Sent | None:
        return self._sent

    @cached_property
    def _span(self) -> Span:
        thread, turn = self.thread, self.execution.turn
        start = thread.conversation_start
        if turn < start:
            starts = Conversation.objects.filter(thread=thread, first_turn__lte=turn).order_by("-first_turn")
            start = starts.values_list("first_turn", flat=True).first() or 1
        return span_as_of(thread, turn, revision=thread.revision, conversation_start=start)

    @cached_property
    def _calls(self) -> Sequence[PastCall]:
        return with_kinds(read_calls(self._span, with_evidence=0), self.thread.project.tool_kinds)

    @cached_property
    def _closed_actions(self) -> Sequence[PastCall]:
        if self._span.first_turn == 1:
            return ()
        query = f"SELECT {CALL_COLUMNS}, NULL {_EARLIER} AND kind='side_effect' {NEWEST_CALLS}"
        found = sql.rows(query, [self.thread.pk, 1, self._span.first_turn, _CLOSED_ACTIONS])
        return [past_call(*row) for row in reversed(found)]

    @cached_property
    def _whole_calls(self) -> Sequence[MadeCall]:
        span, zone = self._span, self.execution.zone
        query = f"SELECT {CALL_COLUMNS}, evidence, {_OUTPUT} {_EARLIER} AND {_IS_EVIDENCE} {NEWEST_CALLS}"
        found = sql.rows(query, [self.thread.pk, span.first_turn, span.turn, _RECENT_RESULTS])
        calls = [(past_call(*row), msgspec.json.decode(unpack(output))) for *row, output in reversed(found)]
        return [MadeCall(replace(call, at=call.at.astimezone(zone)), call.memo.input, output) for call, output in calls]

    @cached_property
    def _turns(self) -> list[PastTurn]:
        found = sql.rows(
            f"SELECT {TURN_COLUMNS} FROM memory_execution WHERE thread_id=%s AND turn<%s AND saved_at IS NOT NULL "
            "ORDER BY turn DESC LIMIT %s",
            [self.thread.pk, self.execution.turn, _RECENT_TURNS],
        )
        return [past_turn(*row) for row in reversed(found)]

    @cached_property
    def _texts(self) -> Sequence[str]:
        execution = self.execution
        # A context retells what the model wrote too, but only that of earlier turns, which were judged then.
        texts = [self.thread.external_id, execution.contact.external_id if execution.contact else ""]
        texts += [message.text for turn in reversed(self._turns) for message in turn.memo.messages]
        texts += [compact(execution.extras.get(name, "")) for name in ("metadata", "recordedPrompt")]
        if version := execution.agent_version:
            texts += [version.prompt, version.template, compact(execution.extras.get("promptLines", ""))]
        texts += [self._sent.context if self._sent else ""]
        query = f"SELECT {_OUTPUT} {_EARLIER} AND status_basis<>'model' {NEWEST_CALLS}"
        room = _SEARCHED_BYTES
        for (packed,) in sql.rows(query, [self.thread.pk, 1, execution.turn, _RECENT_TURNS]):
            if room > 0:
                texts.append(unpack(packed)[:room].decode(errors="ignore"))
                room -= len(texts[-1])
        return texts

    @cached_property
    def _sent(self) -> Sent | None:
        if self.execution.loaded_at is None:
            return None
        loads = sql.select(Load, "execution_id=%s", [self.execution.pk])
        return Sent(loads[0].context, loads[0].manifest.get("leftOut", [])) if loads else None

    def _side_effects_with(self, hashes: list[str]) -> Sequence[PastCall]:
        """One look-up for each input. Asked for all at once, the planner walks the whole thread in turn order."""
        span = self._span
        if span.first_turn >= span.turn:
            return ()
        one = (
            f"SELECT {CALL_COLUMNS}, NULL {_EARLIER} AND kind='side_effect' AND input_hash=%s AND status='success' "
            "AND NOT input_stripped ORDER BY turn DESC LIMIT 4"
        )
        union = " UNION ALL ".join(f"SELECT * FROM ({one}) same{index}" for index in range(len(hashes)))
        params = [value for digest in hashes for value in (self.thread.pk, span.first_turn, span.turn, digest)]
        return [past_call(*row) for row in sql.rows(f"{union} ORDER BY turn, position", params)]

    def _read(self, query: str, *params: object) -> Sequence[PastCall]:
        span = self._span
        if span.first_turn >= span.turn:
            return ()
        found = sql.rows(query, [self.thread.pk, span.first_turn, span.turn, *params])
        return [past_call(*row) for row in reversed(found)]
