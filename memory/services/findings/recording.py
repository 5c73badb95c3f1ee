"""Recording findings: at a save, from the summary job, and when a save never comes."""

from collections.abc import Sequence
from datetime import datetime
from typing import cast

import msgspec
from django.utils import timezone

from memory.engine import records
from memory.engine.findings import MadeCall, Turn, detect, finding
from memory.engine.snapshot import CallMemo, Kind, PastCall, Status
from memory.engine.values import JsonObject, compact
from memory.models.executions import Execution, SaveStatus
from memory.models.findings import Finding
from memory.models.storage import sql
from memory.models.tool_events import ToolEvent
from memory.services.findings.history import StoredHistory
from memory.services.findings.webhooks import queue_delivery
from memory.services.findings.wording import finding_json
from memory.services.jobs.queue import periodic
from memory.services.store.transactions import write_transaction
from memory.services.threads.matching import SAVE_WINDOW

__all__ = ["finding_json", "mark_missing_saves", "raise_finding", "record_findings"]

# These come from the summary job, so a save neither raises nor withdraws them.
_NOT_FROM_SAVE = ("summary_failed", "summary_ungrounded")
_MISSING_PER_BATCH = 100
_BATCHES_PER_RUN = 50


def record_findings(execution: Execution, events: Sequence[ToolEvent], *, announce: bool, again: bool) -> list[Finding]:
    """Works out a saved execution's findings, inside its thread's lock. `events` are all of its calls.

    With `again`, findings that still hold keep their row and its status, and the others are withdrawn.
    """
    detected = detect(_as_turn(execution, events), StoredHistory(execution))
    stored = sql.select(Finding, "execution_id=%s ORDER BY id", [execution.pk]) if again else []
    outdated = [row for row in stored if row.code not in _NOT_FROM_SAVE]
    rows = []
    for fault in detected:
        if row := next((row for row in outdated if _identity(row.as_record()) == _identity(fault)), None):
            outdated.remove(row)
            _restate(row, fault)
        rows.append(row or _new_row(execution, fault, announce=announce))
    if outdated:
        Finding.objects.filter(pk__in=[row.pk for row in outdated]).delete()
    _insert([row for row in rows if row.pk is None])
    return rows + [row for row in stored if row.code in _NOT_FROM_SAVE]


def raise_finding(execution: Execution, code: str, details: JsonObject) -> Finding:
    """Adds a finding that no save detects, once per execution: summary_failed takes `error`, the other `values`."""
    fault = finding(code, "", details, {"turn": execution.turn, "role": "summary"})
    with write_transaction():
        if row := Finding.objects.filter(execution=execution, code=code).first():
            _restate(row, fault)
            return row
        _insert([row := _new_row(execution, fault, announce=True)])
        Execution.objects.filter(pk=execution.pk).update(needs_counting=True)
    return row


@periodic(seconds=30)
def mark_missing_saves(now: datetime | None = None) -> int:
    """Raises never_saved on loads that have waited 15 minutes for their save. Returns how many there were."""
    overdue = Execution.objects.filter(save_status=SaveStatus.PENDING, at__lte=(now or timezone.now()) - SAVE_WINDOW)
    marked = 0
    while marked < _MISSING_PER_BATCH * _BATCHES_PER_RUN and overdue.exists():
        with write_transaction():
            # Locking the thread too keeps a save that is under way from missing the new finding.
            locked = overdue.select_related("thread").select_for_update(skip_locked=True, no_key=True)
            batch = list(locked.prefetch_related("thread__project")[:_MISSING_PER_BATCH])
            Execution.objects.filter(pk__in=[execution.pk for execution in batch]).update(
                save_status=SaveStatus.MISSING, needs_counting=True
            )
            _insert([_new_row(execution, _never_saved(execution), announce=True) for execution in batch])
        if not batch:
            break
        marked += len(batch)
    return marked


def _as_turn(execution: Execution, events: Sequence[ToolEvent]) -> Turn:
    messages = execution.messages
    return Turn(
        number=execution.turn,
        input="\n".join(message.text for message in messages if message.role != "assistant"),
        reply="\n".join(message.text for message in messages if message.role == "assistant"),
        calls=tuple(_as_made_call(event) for event in sorted(events, key=lambda event: event.position)),
        tools_captured=execution.tools_captured,
        overlaps_turn=execution.overlaps_turn,
    )


def _as_made_call(event: ToolEvent) -> MadeCall:
    memo = event.memo if isinstance(event.memo, CallMemo) else msgspec.convert(event.memo, CallMemo)
    kind, status = cast(Kind, event.kind), cast(Status, event.status)
    past = PastCall(
        event.turn, event.position, event.at, event.name, kind, status, event.input_hash, memo, event.evidence
    )
    return MadeCall(past, event.input, event.output, event.input_stripped)


def _never_saved(execution: Execution) -> records.Finding:
    return finding("never_saved", "", {}, {"turn": execution.turn, "role": "save"})


def _identity(fault: records.Finding) -> str:
    """What stays the same when a merge moves calls about or words an error better."""
    return compact([fault.code, "" if fault.code == "unbacked_claim" else fault.tool, fault.details.get("value")])


def _restate(row: Finding, fault: records.Finding) -> None:
    if row.as_record() != fault:
        row.tool, row.details, row.evidence = fault.tool, fault.details, list(fault.evidence)
        sql.update(row, "tool", "details", "evidence")


def _new_row(execution: Execution, fault: records.Finding, *, announce: bool) -> Finding:
    project = execution.thread.project
    muted = [fault.code, fault.tool] in project.muted_findings
    return Finding(
        project=project,
        thread=execution.thread,
        execution=execution,
        at=execution.at,
        code=fault.code,
        severity=fault.severity,
        tool=fault.tool,
        status=Finding.Status.MUTED if muted else Finding.Status.OPEN,
        awaits_webhook=announce and not muted and bool(project.webhook_url),
        details=fault.details,
        evidence=list(fault.evidence),
    )


def _insert(rows: Sequence[Finding]) -> None:
    sql.insert(*rows)
    for project in {row.project for row in rows if row.awaits_webhook}:
        queue_delivery(project)
