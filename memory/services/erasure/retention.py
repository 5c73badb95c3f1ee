"""Deleting what is older than a project's `retentionDays`."""

import time
from dataclasses import dataclass
from datetime import datetime, timedelta

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from memory.engine.values import gettext_noop
from memory.models.executions import Execution
from memory.models.jobs import Job
from memory.models.projects import Project
from memory.models.refusals import RefusedRequest
from memory.models.threads import Thread
from memory.services.audit import SERVER, Area, audit
from memory.services.erased import unless_erased
from memory.services.erasure.deleting import BATCH, delete_some_executions, delete_thread, delete_unused_contacts
from memory.services.jobs import enqueue, handler, periodic
from memory.services.search.index import reindex_thread
from memory.services.summaries.active import queue_rewrite
from memory.services.summaries.finished import queue_conversation_summary, watch_for_quiet
from memory.services.threads import relocked_thread
from memory.services.transactions import write_transaction

MAX_DAYS = 36_500
_SECONDS_A_JOB = 20


@dataclass(frozen=True, slots=True)
class Outlook:
    """What a retention period would delete now."""

    cutoff: datetime
    executions: int
    of_executions: int
    threads: int
    refusals: int


def outlook(project: Project, days: int) -> Outlook:
    cutoff = _cutoff(days)
    executions = Execution.objects.filter(project=project)
    return Outlook(
        cutoff=cutoff,
        executions=executions.filter(at__lt=cutoff).count(),
        of_executions=executions.count(),
        threads=_idle_threads(project, cutoff).count(),
        refusals=project.refused_requests.filter(at__lt=cutoff).count(),
    )


def set_retention(*, project: Project, days: int | None, actor: str) -> None:
    project.retention_days = days
    with write_transaction():
        project.save(update_fields=["retention_days"])
        if days is None:
            audit(project, actor, Area.SETTINGS, gettext_noop("Turned retention off: nothing is deleted by age"))
        else:
            audit(project, actor, Area.SETTINGS, gettext_noop("Set retention to %(days)s days"), days=days)
            enqueue("retention", key=project.pk, project=project)


@periodic(seconds=600)
def queue_retention() -> None:
    for project in Project.objects.exclude(retention_days=None):
        enqueue("retention", key=project.pk, project=project)


@handler("retention")
def apply_retention(job: Job) -> None:
    """Works for a short while and queues itself again, so a change to the setting soon takes effect."""
    project = job.project
    if project is None or project.retention_days is None:
        return
    cutoff, deadline, deleted = _cutoff(project.retention_days), time.monotonic() + _SECONDS_A_JOB, 0
    with write_transaction():
        RefusedRequest.objects.filter(project=project, at__lt=cutoff).delete()
    while thread_pk := _next_thread(project, cutoff):
        with unless_erased():
            deleted += _age_thread(thread_pk, cutoff)
        if time.monotonic() > deadline:
            enqueue("retention", key=project.pk, project=project, delay=1)
            break
    if deleted:
        action = gettext_noop("Deleted executions older than %(days)s days: %(count)s")
        audit(project, SERVER, Area.ERASURE, action, days=project.retention_days, count=deleted)


def _cutoff(days: int) -> datetime:
    return timezone.now() - timedelta(days=min(days, MAX_DAYS))


def _idle_threads(project: Project, cutoff: datetime) -> QuerySet[Thread]:
    recent = Execution.objects.filter(thread=OuterRef("pk"), at__gte=cutoff)
    return project.threads.filter(last_active_at__lt=cutoff).exclude(Exists(recent))


def _next_thread(project: Project, cutoff: datetime) -> int | None:
    oldest = Execution.objects.filter(project=project, at__lt=cutoff).order_by("at").values_list("thread", flat=True)
    return (
        oldest.first() or _idle_threads(project, cutoff).order_by("last_active_at").values_list("pk", flat=True).first()
    )


def _age_thread(thread_pk: int, cutoff: datetime) -> int:
    with relocked_thread(thread_pk) as thread:
        speakers = set(
            thread.executions.filter(at__lt=cutoff).order_by("turn").values_list("contact", flat=True)[:BATCH]
        )
        deleted = delete_some_executions(thread, Q(at__lt=cutoff))
        if not thread.executions.filter(at__lt=cutoff).exists():
            _drop_what_was_derived(thread, cutoff)
    delete_unused_contacts([pk for pk in {*speakers, thread.contact_id} if pk])
    return deleted


def _drop_what_was_derived(thread: Thread, cutoff: datetime) -> None:
    first_kept = thread.executions.order_by("turn").values_list("turn", flat=True).first()
    if first_kept is None and thread.last_active_at < cutoff:
        delete_thread(thread)
        return
    first_kept = first_kept or thread.last_turn + 1
    ended = thread.conversations.filter(last_turn__lt=first_kept)
    thread.closed_conversations = max(thread.closed_conversations - ended.count(), 0)
    ended.delete()
    reindex_thread(thread)
    thread.summary_requests.all().delete()
    # Each version of the active summary continues the one before, so all of that conversation's may quote what went.
    begun = thread.conversations.filter(first_turn__lt=first_kept).first()
    quoting = first_kept - 1 if begun is None else begun.last_turn or thread.last_turn
    thread.summaries.filter(covers_turn__lte=quoting).delete()
    if begun and begun.last_turn:
        queue_conversation_summary(thread, begun.pk, use_model=False)
    elif begun:
        queue_rewrite(thread)
        watch_for_quiet(thread, use_model=False)
