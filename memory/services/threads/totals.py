"""Keeps the running totals. An execution remembers what it added, so that a change moves only the difference.

The same pass over the changed turns writes the search box's keys.
"""

import contextlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from typing import Any

from django.db import connection
from django.db.models import Count, Q, QuerySet
from django.utils import timezone

from memory.engine import measures
from memory.engine.errors import Refusal
from memory.engine.measures import Cell
from memory.models.executions import Execution, Tag
from memory.models.findings import Finding
from memory.models.rollups import Rollup
from memory.models.storage import sql
from memory.models.storage.packing import pack
from memory.models.tool_events import ToolEvent
from memory.services.jobs.queue import periodic
from memory.services.store.transactions import write_transaction
from memory.services.threads.lookup_index import index_contacts, index_turns

EVER = datetime(1970, 1, 1, tzinfo=UTC)
# Saves wait while a batch is written, so batches are small.
_BATCH = 100
_BATCHES_PER_RUN = 100
_BATCHES_PER_VIEW = 5
_ROWS_PER_UPSERT = 500
_MEASURED = ("duration_ms", "context_chars", "max_chars", "intent", "rating")
_Key = tuple[int, str, str, datetime, str]


class _Changes:
    def __init__(self) -> None:
        self.counts: Counter[_Key] = Counter()
        self.totals: Counter[_Key] = Counter()

    def add(self, project_pk: int, at: datetime, cells: Iterable[Cell], sign: int = 1) -> None:
        hour = ("hour", _hour(at))
        for metric, label, count, total in cells:
            for span, start in (hour, ("ever", EVER)) if metric.startswith(measures.FINDING) else (hour,):
                self.counts[project_pk, span, metric, start, label] += sign * count
                self.totals[project_pk, span, metric, start, label] += sign * total

    def take_back(self, project_pk: int, counted: list[Any]) -> None:
        if counted:
            self.add(project_pk, datetime.fromtimestamp(counted[0], UTC), counted[1:], -1)

    def write(self) -> None:
        # In one order, so that two writers cannot deadlock.
        keys = sorted(key for key, count in self.counts.items() if count or self.totals[key])
        for start in range(0, len(keys), _ROWS_PER_UPSERT):
            batch = keys[start : start + _ROWS_PER_UPSERT]
            written = sql.rows(
                'INSERT INTO memory_rollup (project_id, span, metric, start, label, "count", total) VALUES '
                + ",".join(["(%s,%s,%s,%s,%s,%s,%s)"] * len(batch))
                + " ON CONFLICT (project_id, span, metric, start, label) DO UPDATE SET "
                '"count"=memory_rollup."count"+excluded."count", total=memory_rollup.total+excluded.total '
                'RETURNING id, "count"',
                [value for key in batch for value in self._row(key)],
            )
            # An erased tag must leave no trace, not even a zero.
            if emptied := [pk for pk, count in written if count == 0]:
                Rollup.objects.filter(pk__in=emptied).delete()

    def _row(self, key: _Key) -> tuple[object, ...]:
        project_pk, span, metric, start, label = key
        return project_pk, span, metric, sql.stored(Rollup, "start", start), label, self.counts[key], self.totals[key]


@periodic(seconds=5)
def count_executions(batches: int = _BATCHES_PER_RUN) -> None:
    waiting = Execution.objects.filter(needs_counting=True).order_by("-pk")
    for _ in range(batches):
        ids = list(waiting.values_list("pk", flat=True)[:_BATCH])
        more_contacts = index_contacts()
        if (not ids or count(ids) < _BATCH) and not more_contacts:
            return


def catch_up() -> bool:
    """For a page that is about to read the totals. Says whether they are now whole."""
    with contextlib.suppress(Refusal):
        count_executions(_BATCHES_PER_VIEW)
    return not Execution.objects.filter(needs_counting=True)[_BATCH:].exists()


def count(execution_ids: Sequence[int]) -> int:
    """Brings the totals up to date with these executions, but for those in use, and says how many it did."""
    with write_transaction():
        # The join locks the thread too. A save in flight would otherwise not mark the turn again after this count.
        locked = Execution.objects.filter(pk__in=execution_ids).select_for_update(skip_locked=True, no_key=True)
        rows: list[Any] = list(locked.values("pk", "project_id", "thread__revision", "at", "counted", *_MEASURED))
        related = _related_cells([row["pk"] for row in rows])
        changes, updates = _Changes(), []
        for row in rows:
            cells = [*measures.execution_cells(**{name: row[name] for name in _MEASURED}), *related[row["pk"]]]
            changes.take_back(row["project_id"], row["counted"])
            changes.add(row["project_id"], row["at"], cells)
            updates.append((pack([int(_hour(row["at"]).timestamp()), *cells]), row["pk"]))
        index_turns([row["pk"] for row in rows])
        with connection.cursor() as cursor:
            cursor.executemany("UPDATE memory_execution SET counted=%s, needs_counting=FALSE WHERE id=%s", updates)
        changes.write()
    return len(rows)


def update_findings(findings: QuerySet[Finding], **fields: object) -> None:
    """Changes findings of any number of threads, and their totals with them."""
    executions = sorted(set(findings.values_list("execution", flat=True)))
    # Executions before findings, the order in which a save locks them.
    Execution.objects.filter(pk__in=executions).update(needs_counting=True)
    findings.update(**fields)
    count(executions)


def uncount(executions: QuerySet[Execution]) -> None:
    """For the writer, which is about to delete them."""
    changes = _Changes()
    for project_pk, counted in executions.select_for_update(of=["self"]).values_list("project_id", "counted"):
        changes.take_back(project_pk, counted)
    changes.write()


def count_summary_tokens(project_pk: int, tokens: int) -> None:
    """Adds a call to the summary model, usable or not. What was spent stays counted after an erasure."""
    changes = _Changes()
    changes.add(project_pk, timezone.now(), [Cell(measures.SUMMARY_TOKENS, total=tokens)])
    with write_transaction():
        changes.write()


def _related_cells(ids: list[int]) -> dict[int, list[Cell]]:
    cells: dict[int, list[Cell]] = defaultdict(list)
    for pk, key in Tag.objects.filter(execution__in=ids).values_list("execution", "key").distinct():
        cells[pk].append(Cell(measures.TAG, key))
    calls = ToolEvent.objects.filter(execution__in=ids).order_by().values_list("execution", "name")
    for pk, name, made, failed in calls.annotate(made=Count("pk"), failed=Count("pk", filter=Q(status="error"))):
        cells[pk].append(Cell(measures.TOOL, name, made, failed))
    findings = Finding.objects.filter(execution__in=ids).values_list("execution", "status", "code", "tool")
    for pk, status, code, tool, found in findings.annotate(found=Count("pk")):
        cells[pk].append(Cell(measures.finding_metric(status, code), tool, found))
    return cells


def _hour(moment: datetime) -> datetime:
    return moment.astimezone(UTC).replace(minute=0, second=0, microsecond=0)
