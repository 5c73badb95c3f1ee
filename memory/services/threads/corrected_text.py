"""Words as the agent may be given them: with an operator's corrections applied, as a load applies them."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from django.utils import timezone

from memory.engine.context.corrections import corrected
from memory.engine.context.encoding import without_binaries
from memory.engine.snapshot import ActiveSummary, Message, PastTurn, Snapshot, TurnMemo
from memory.models.threads import Thread
from memory.services.threads.snapshots import Span, corrections_in, span_as_of


def whole_thread(thread: Thread) -> Span:
    """Every conversation of the thread, back to its latest reset."""
    return span_as_of(thread, thread.last_turn + 1, revision=thread.revision, conversation_start=1)


def corrected_snapshot(span: Span, **parts: Any) -> Snapshot:
    """`parts` are a snapshot's turns, calls or summary."""
    return corrected(replace(Snapshot(timezone.now(), span.turn, corrections=corrections_in(span)), **parts))


def corrected_messages(span: Span, turns: Mapping[int, Sequence[Message]]) -> dict[int, tuple[Message, ...]]:
    now = timezone.now()
    past = tuple(
        PastTurn(turn, now, "saved", TurnMemo(tuple(Message(m.role, without_binaries(m.text)) for m in messages)))
        for turn, messages in turns.items()
        if turn >= span.first_turn
    )
    return {turn.turn: turn.memo.messages for turn in corrected_snapshot(span, turns=past).turns}


def corrected_summary(span: Span, text: str) -> str:
    summary = corrected_snapshot(span, summary=ActiveSummary(text, "model", span.turn)).summary
    return summary.text if summary else ""
