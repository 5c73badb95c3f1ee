"""Keeps the running totals. An execution remembers what it added, so that a change moves only the difference.

The same pass over the changed turns writes the search box's keys.
"""

import contextlib
from collections.abc import Sequence

from django.db import connection
from django.db.models import QuerySet
from django.utils import timezone

from memory.engine import measures
from memory.engine.errors import Refusal
from memory.engine.measures import Cell
from memory.models.executions import Execution
from memory.models.findings import Finding
from memory.models.jobs import Job
from memory.models.projects import Project
from memory.models.storage.packing import pack
from memory.services.jobs.queue import RetryLater, handler, periodic, report_progress
from memory.services.projects.settings import RECOUNT_JOB
from memory.services.store.transactions import write_transaction
from memory.services.threads.lookup_index import index_contacts, index_turns
from memory.services.threads.rollup_changes import RollupChanges, hour_of
from memory.services.threads.turn_cells import cells_of_turns

RECOUNT_CONTACTS_JOB = "recount_contacts"
# Saves wait while a batch is written, so batches are small.
_BATCH = 100
_BATCHES_PER_RUN = 100
_BATCHES_PER_VIEW = 5
_MARKED_AT_ONCE = 2000
# Turns that are being saved, or came in while a page was catching up.
_IN_FLIGHT = 10


@periodic(seconds=5)
def count_executions(batches: int = _BATCHES_PER_RUN, project: Project | None = None) -> None:
    waiting = _uncounted(project).order_by("-pk")
    for _ in range(batches):
        ids = list(waiting.values_list("pk", flat=True)[:_BATCH])
        more_contacts = index_contacts()
        if (not ids or count(ids) < _BATCH) and not more_contacts:
            return


def catch_up(project: Project, batches: int = _BATCHES_PER_VIEW) -> bool:
    """For a page that is about to read the totals. Says whether they are now whole, but for turns of this moment."""
    with contextlib.suppress(Refusal):
        count_executions(batches, project)
    moving = Job.objects.filter(kind=RECOUNT_JOB, project=project, status__in=(Job.Status.PENDING, Job.Status.RUNNING))
    return not (moving.exists() or _uncounted(project)[_IN_FLIGHT:].exists())


def count(execution_ids: Sequence[int]) -> int:
    """Brings the totals up to date with these executions, but for those in use, and says how many it did."""
    with write_transaction():
        # The join locks the thread too. A save in flight would otherwise not mark the turn again after this count.
        locked = Execution.objects.filter(pk__in=execution_ids).select_for_update(skip_locked=True, no_key=True)
        rows = list(locked.values_list("pk", "project", "at", "counted", "thread__revision"))
        pks = [row[0] for row in rows]
        cells, changes, updates = cells_of_turns(pks), RollupChanges(), []
        for pk, project_pk, at, counted, _ in rows:
            changes.take_back(project_pk, counted)
            changes.add(project_pk, at, cells[pk])
            updates.append((pack([int(hour_of(at).timestamp()), *cells[pk]]), pk))
        index_turns(pks)
        with connection.cursor() as cursor:
            cursor.executemany("UPDATE memory_execution SET counted=%s, needs_counting=FALSE WHERE id=%s", updates)
        changes.write()
    return len(rows)


def count_again(executions: QuerySet[Execution]) -> None:
    """For a change that reaches turns from outside their threads, such as a new price."""
    # In one order, so that two such changes cannot deadlock.
    locked = list(executions.order_by("pk").select_for_update(no_key=True).values_list("pk", flat=True))
    Execution.objects.filter(pk__in=locked).update(needs_counting=True)


@handler(RECOUNT_JOB)
@handler(RECOUNT_CONTACTS_JOB)
def count_again_in_steps(job: Job) -> None:
    """The turns of the payload's `contacts`, or with none the project's."""
    turns = Execution.objects.filter(pk__gt=job.progress.get("after", 0)).order_by("pk")
    # Naming the project would have every step sort all of its turns.
    turns = turns.filter(contact__in=job.payload["contacts"]) if job.payload else turns
    batch = list(turns.values_list("pk", "project")[:_MARKED_AT_ONCE])
    with write_transaction():
        count_again(Execution.objects.filter(pk__in=[pk for pk, project_pk in batch if project_pk == job.project_id]))
    if len(batch) == _MARKED_AT_ONCE:
        report_progress(job, after=batch[-1][0])
        raise RetryLater(0)


def update_findings(findings: QuerySet[Finding], **fields: object) -> None:
    """Changes findings of any number of threads, and their totals with them."""
    executions = sorted(set(findings.values_list("execution", flat=True)))
    # Executions before findings, the order in which a save locks them.
    count_again(Execution.objects.filter(pk__in=executions))
    findings.update(**fields)
    count(executions)


def uncount(executions: QuerySet[Execution]) -> None:
    """For the writer, which is about to delete them."""
    changes = RollupChanges()
    for project_pk, counted in executions.select_for_update(of=["self"]).values_list("project_id", "counted"):
        changes.take_back(project_pk, counted)
    changes.write()


def count_summary_tokens(project_pk: int, tokens: int) -> None:
    """Adds a call to the summary model, usable or not. What was spent stays counted after an erasure."""
    changes = RollupChanges()
    changes.add(project_pk, timezone.now(), [Cell(measures.SUMMARY_TOKENS, total=tokens)])
    with write_transaction():
        changes.write()


def _uncounted(project: Project | None) -> QuerySet[Execution]:
    waiting = Execution.objects.filter(needs_counting=True)
    return waiting.filter(project=project) if project else waiting
