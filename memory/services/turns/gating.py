"""The gate: what goes out once a turn is saved."""

from collections.abc import Sequence
from datetime import datetime, timedelta

import msgspec

from memory.engine.channels.gate import Decision, decide, safe_reply, stopping
from memory.engine.channels.settings import ChannelSettings, channel_settings
from memory.engine.requests.turns import SaveRequest
from memory.models.executions import Execution
from memory.models.findings import Finding
from memory.models.tool_events import ToolEvent
from memory.services.findings.recording import raise_finding
from memory.services.threads.writer import ThreadWriter
from memory.services.turns.rewording import replace_reply


def settle_reply(
    writer: ThreadWriter,
    execution: Execution,
    request: SaveRequest,
    events: Sequence[ToolEvent],
    findings: Sequence[Finding],
    *,
    now: datetime,
    was_visible: bool,
) -> None:
    """Decides once for a gated save, and makes memory hold what went out."""
    thread, had_reply = writer.thread, was_visible and bool(execution.output)
    if request.gate and not execution.gate:
        settings = channel_settings(thread.project.channel, request.settings)
        decision = _decide(writer, execution, settings, events, findings, now)
        writer.update_turn(execution, gate=msgspec.to_builtins(decision), was_stopped=decision.reason == "finding")
        if decision.reason:
            is_sent = decision.next == "send"
            sent = safe_reply(settings, _in_what_language(execution, decision)) if is_sent else ""
            replace_reply(writer, execution, sent, was_visible=was_visible)
            if is_sent and settings.hand_off_on_stop:
                writer.hand_to_attendant(execution.at + timedelta(minutes=settings.attendant_idle_minutes), execution)
                raise_finding(writer, execution, "handed_off", {}, role="reply")
    if request.delivered is not None:
        replace_reply(writer, execution, request.delivered, was_visible=was_visible)
    if execution.received_count == thread.received_count and not execution.taken_by_turn:
        if execution.was_stopped and execution.handed_off and execution.received_count:
            # The safe reply promised a person, so the customer waits until one writes.
            thread.answer_due_at = None
        elif execution.output:
            thread.stop_waiting()
        elif had_reply and execution.received_count:
            thread.start_waiting(execution.at, now)


def _decide(
    writer: ThreadWriter,
    execution: Execution,
    settings: ChannelSettings,
    events: Sequence[ToolEvent],
    findings: Sequence[Finding],
    now: datetime,
) -> Decision:
    thread = writer.thread
    # Muting only quiets the inbox. What the gate stops is chosen in its own settings.
    standing = (row.as_record() for row in findings if row.status in (Finding.Status.OPEN, Finding.Status.MUTED))
    only_read = execution.tools_captured and not any(event.may_have_acted for event in events)
    return decide(
        draft=execution.output,
        codes=stopping(standing, settings.gate_on),
        # The turn that asked for the attendant still gets to tell the customer so.
        has_attendant=thread.has_attendant(execution.at) and thread.handoff_turn != execution.turn,
        is_superseded=bool(execution.taken_by_turn) or _is_passed(execution),
        may_retry=only_read and execution.retry_of_turn is None,
    )


def _in_what_language(execution: Execution, decision: Decision) -> str:
    """n8n words its own failures in English, whatever the customer speaks."""
    return execution.input if "agent_failed" in decision.findings else f"{execution.input}\n{execution.output}"


def _is_passed(execution: Execution) -> bool:
    """A turn that took no received message is not part of any burst."""
    return execution.received_count is not None and execution.received_count < execution.thread.received_count
