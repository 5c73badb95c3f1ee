"""Recording findings: at a save, from a job or an operator, and when a save never comes."""

from collections.abc import Sequence
from datetime import datetime
from typing import cast

import msgspec
from django.utils import timezone

from memory.engine import records
from memory.engine.findings import MadeCall, Turn, detect, finding
from memory.engine.findings.check import EvidenceRole, at_turn
from memory.engine.review.rules import broken_rules, read_rules
from memory.engine.snapshot import CallMemo, Kind, PastCall, Status
from memory.engine.values import JsonObject, compact
from memory.models.executions import Execution, SaveStatus
from memory.models.findings import Finding
from memory.models.tool_events import ToolEvent
from memory.services.findings.history import StoredHistory
from memory.services.findings.review_queue import review_if_due
from memory.services.findings.webhooks import queue_delivery
from memory.services.findings.wording import finding_json
from memory.services.jobs.queue import periodic
from memory.services.threads.locking import lock_thread_by_id, unless_erased
from memory.services.threads.matching import SAVE_WINDOW
from memory.services.threads.writer import ThreadWriter

__all__ = ["add_findings", "finding_json", "mark_missing_saves", "raise_finding", "record_findings"]

# These come from jobs and from the gate, so a save neither raises nor withdraws them.
_NOT_FROM_SAVE = ("summary_failed", "summary_ungrounded", "handed_off")
_MISSING_PER_RUN = 2_000


def record_findings(
    writer: ThreadWriter, execution: Execution, events: Sequence[ToolEvent], *, announce: bool, replace_existing: bool
) -> list[Finding]:
    """Works out a saved execution's findings. `events` are all of its calls.

    With `replace_existing`, findings that still hold keep their row and its status, and the others are withdrawn.
    Only a live turn is announced: to the webhook, and to the model review.
    """
    turn, history = as_turn(execution, events), StoredHistory(execution)
    detected = detect(turn, history)
    if rules := execution.thread.project.rules:
        calls = [call.past for call in turn.calls]
        detected += broken_rules(
            read_rules(rules), turn=turn.number, reply=turn.reply, calls=calls, earlier=history.calls
        )
    stored = list(execution.findings.order_by("pk")) if replace_existing else []
    outdated = [row for row in stored if _is_from_save(row)]
    rows = []
    for fault in detected:
        if row := next((row for row in outdated if _identity(row.as_record()) == _identity(fault)), None):
            outdated.remove(row)
        rows.append(_restated(row, fault) if row else _new_row(execution, fault, announce=announce))
    _store(writer, execution, rows, withdraw=outdated)
    if announce:
        review_if_due(execution)
    return rows + [row for row in stored if not _is_from_save(row)]


def add_findings(
    writer: ThreadWriter, execution: Execution, faults: Sequence[records.Finding], *, source: Finding.Source
) -> None:
    """For a model's or an operator's. One of a kind that the turn already has would tell nothing new."""
    known = {(row.code, row.details.get("rule")) for row in execution.findings.all()}
    new = [fault for fault in faults if (fault.code, fault.details.get("rule")) not in known]
    _store(writer, execution, [_new_row(execution, fault, announce=True, source=source) for fault in new])


def raise_finding(
    writer: ThreadWriter, execution: Execution, code: str, details: JsonObject, *, role: EvidenceRole = "summary"
) -> Finding:
    """Adds a finding that no save detects, once per execution. `role` is the part of the turn that it points at."""
    fault = finding(code, "", details, at_turn(execution.turn, role))
    known = execution.findings.filter(code=code).first()
    row = _restated(known, fault) if known else _new_row(execution, fault, announce=True)
    _store(writer, execution, [row])
    return row


@periodic(seconds=30)
def mark_missing_saves(now: datetime | None = None) -> int:
    """Raises never_saved on loads that have waited 15 minutes for their save. Returns how many there were."""
    overdue = Execution.objects.filter(
        save_status=SaveStatus.PENDING, loaded_at__lte=(now or timezone.now()) - SAVE_WINDOW
    )
    marked = 0
    for execution_pk, thread_pk in list(overdue.values_list("pk", "thread")[:_MISSING_PER_RUN]):
        with unless_erased(), lock_thread_by_id(thread_pk) as writer:
            # Its save may have come since.
            for execution in overdue.filter(pk=execution_pk).select_related("thread__project"):
                writer.update_turn(execution, save_status=SaveStatus.MISSING)
                _store(writer, execution, [_new_row(execution, _never_saved(execution), announce=True)])
                marked += 1
    return marked


def as_turn(execution: Execution, events: Sequence[ToolEvent]) -> Turn:
    messages, at = execution.messages, execution.at.astimezone(execution.zone)
    return Turn(
        number=execution.turn,
        at=at,
        error=execution.error,
        input="\n".join(message.text for message in messages if message.role != "assistant") or execution.input,
        reply=execution.withheld_output
        or "\n".join(message.text for message in messages if message.role == "assistant"),
        calls=tuple(_as_made_call(event, at) for event in sorted(events, key=lambda event: event.position)),
        tools_captured=execution.tools_captured,
        overlaps_turn=execution.overlaps_turn,
    )


def _as_made_call(event: ToolEvent, at: datetime) -> MadeCall:
    memo = event.memo if isinstance(event.memo, CallMemo) else msgspec.convert(event.memo, CallMemo)
    kind, status = cast(Kind, event.kind), cast(Status, event.status)
    past = PastCall(event.turn, event.position, at, event.name, kind, status, event.input_hash, memo, event.evidence)
    return MadeCall(
        past,
        event.input,
        event.output,
        event.input_stripped,
        "guess" in (event.kind_basis, event.status_basis),
        event.status_basis == "model",
    )


def _never_saved(execution: Execution) -> records.Finding:
    return finding("never_saved", "", {}, at_turn(execution.turn, "save"))


def _is_from_save(row: Finding) -> bool:
    return row.source == Finding.Source.RULE and row.code not in _NOT_FROM_SAVE


def _identity(fault: records.Finding) -> str:
    """What stays the same when a merge moves calls about or words an error better."""
    tool = "" if fault.code == "unbacked_claim" else fault.tool
    return compact([fault.code, tool, fault.details.get("value"), fault.details.get("rule")])


def _restated(row: Finding, fault: records.Finding) -> Finding:
    row.tool, row.details, row.evidence, row.severity = fault.tool, fault.details, list(fault.evidence), fault.severity
    return row


def _new_row(
    execution: Execution, fault: records.Finding, *, announce: bool, source: str = Finding.Source.RULE
) -> Finding:
    project = execution.thread.project
    muted = [fault.code, fault.tool] in project.muted_findings
    return Finding(
        project=project,
        thread=execution.thread,
        execution=execution,
        at=execution.at,
        code=fault.code,
        severity=fault.severity,
        source=source,
        tool=fault.tool,
        status=Finding.Status.MUTED if muted else Finding.Status.OPEN,
        awaits_webhook=announce and not muted and bool(project.webhook_url),
        details=fault.details,
        evidence=list(fault.evidence),
    )


def _store(
    writer: ThreadWriter, execution: Execution, rows: Sequence[Finding], withdraw: Sequence[Finding] = ()
) -> None:
    is_news = any(row.pk is None and row.awaits_webhook for row in rows)
    writer.change_findings(execution, store=rows, withdraw=withdraw)
    if is_news:
        queue_delivery(writer.thread.project)
