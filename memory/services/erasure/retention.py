"""Deleting what is older than a project's `retentionDays`."""

import time
from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime, timedelta

from django.db.models import Exists, F, Max, Min, OuterRef, Q, QuerySet
from django.utils import timezone

from memory.engine.values import as_text, clip, gettext_noop
from memory.models.contacts import ProfileFact
from memory.models.executions import Execution
from memory.models.jobs import Job
from memory.models.projects import Project
from memory.models.received import ReceivedMessage
from memory.models.refusals import RefusedRequest
from memory.models.threads import Thread
from memory.models.tool_events import ToolEvent
from memory.services.agents.versions import delete_unused_versions
from memory.services.contacts.profiles import current_profile
from memory.services.erasure.clearing import queue_clearing
from memory.services.erasure.deleting import delete_executions, delete_unused_contacts
from memory.services.erasure.quotes import blank_profile_copies, drop_carried_actions, lost_profile, remove_quotes
from memory.services.jobs.queue import enqueue, handler, periodic, restart_jobs
from memory.services.projects.audit import SERVER, Area, audit
from memory.services.store.transactions import write_transaction
from memory.services.summaries.active import queue_rewrite
from memory.services.summaries.finished import queue_conversation_summary, watch_for_quiet
from memory.services.threads.locking import lock_thread_by_id, unless_erased
from memory.services.threads.writer import ThreadWriter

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
        ReceivedMessage.objects.filter(thread__project=project, execution=None, at__lt=cutoff).delete()
    while thread_pk := _next_thread(project, cutoff):
        with unless_erased():
            deleted += _age_thread(thread_pk, cutoff)
        if time.monotonic() > deadline:
            enqueue("retention", key=project.pk, project=project, delay=1)
            break
    if deleted:
        delete_unused_versions(project.pk)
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
    """What quotes the expired turns goes first, so that work which is cut off is found again."""
    turns = Execution.objects.filter(thread=thread_pk)
    expired = turns.filter(at__lt=cutoff)
    people = {
        *expired.values_list("contact", flat=True),
        *Thread.objects.filter(pk=thread_pk).values_list("contact", flat=True),
    }
    contact_pks = [pk for pk in people if pk]
    staying = turns.exclude(at__lt=cutoff)
    if span := [*filter(None, expired.aggregate(Min("turn"), Max("turn")).values())]:
        could_see = staying.filter(turn__gt=span[0]).exclude(load__conversation_start__gt=span[-1])
        remove_quotes(could_see, thread_pk, set(staying.values_list("turn", flat=True)))
    theirs = Q(thread=thread_pk) | Q(contact__in=contact_pks)
    going = ProfileFact.objects.filter(execution__in=expired)
    lost = lost_profile(going, ProfileFact.objects.filter(theirs).exclude(execution__in=expired))
    blank_profile_copies(lost, theirs & Q(at__gte=cutoff))
    if ToolEvent.objects.filter(execution__in=expired, open_until__gt=F("at")).exists():
        drop_carried_actions(theirs & Q(at__gte=cutoff))
    deleted = delete_executions(
        thread_pk, Q(at__lt=cutoff), lambda writer, gone: _drop_summaries_quoting(writer.thread, gone)
    )
    with lock_thread_by_id(thread_pk) as writer:
        _derive_again(writer, cutoff)
        queue_clearing(after_erasure=False)
    delete_unused_contacts(contact_pks)
    return deleted


def _drop_summaries_quoting(thread: Thread, turns: Collection[int]) -> None:
    """Each version continues the one before, so all of a conversation's may quote any of its turns.

    Imported turns can be older than those before them, so the turns that go need not be the thread's first.
    """
    if not turns:
        return
    # So may those that are still being written.
    restart_jobs(thread)
    thread.summary_requests.all().delete()
    overlapping = thread.conversations.filter(first_turn__lte=max(turns)).exclude(last_turn__lt=min(turns))
    for conversation in overlapping:
        first, last = conversation.first_turn, conversation.last_turn or thread.last_turn
        if any(first <= turn <= last for turn in turns):
            thread.summaries.filter(covers_turn__range=(first, last)).delete()


def _derive_again(writer: ThreadWriter, cutoff: datetime) -> None:
    """Once the last expired turn has gone."""
    thread = writer.thread
    if thread.last_active_at < cutoff and not thread.executions.exists():
        writer.delete_thread()
        return
    closed = thread.conversations.exclude(last_turn=None)
    its_turns = thread.executions.filter(turn__gte=OuterRef("first_turn"), turn__lte=OuterRef("last_turn"))
    emptied = closed.exclude(Exists(its_turns))
    thread.closed_conversations = max(thread.closed_conversations - emptied.count(), 0)
    emptied.delete()
    if thread.person_name:
        thread.person_name = clip(as_text(current_profile(thread, thread.contact).get("name") or ""), 200)
    for conversation_pk in closed.filter(summaries=None).values_list("pk", flat=True):
        queue_conversation_summary(thread, conversation_pk, use_model=False)
    is_summarized = thread.summaries.filter(covers_turn__gte=thread.conversation_start).exists()
    if thread.last_turn >= thread.conversation_start and not is_summarized:
        queue_rewrite(writer)
        watch_for_quiet(thread, use_model=False)
