"""Carrying out an accepted erasure. Every step can be repeated, by the request, by a worker, or by the next reader.

Until it ends, `Project.is_erasing` is set. Pages and exports then wait for it, the project's other jobs do not start,
and a turn first has its own thread cleared.
"""

import threading
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal, NamedTuple

import msgspec
from django.db.models import Q, QuerySet

from memory.engine.errors import Refusal
from memory.engine.privacy.mentions import Mentions
from memory.engine.values import gettext_noop
from memory.models.collections import Note
from memory.models.contacts import Contact
from memory.models.jobs import Job
from memory.models.projects import Project
from memory.models.threads import Thread
from memory.services.agents.versions import delete_unused_versions
from memory.services.erasure.clearing import queue_clearing
from memory.services.erasure.deleting import delete_executions, delete_unused_contacts
from memory.services.erasure.groups import clear_group
from memory.services.erasure.plans import Plan
from memory.services.erasure.quotes import blank_profile_copies, drop_carried_actions, ever_linked
from memory.services.erasure.searching import blank_in_prompts, blank_in_thread, rows_holding, threads_holding
from memory.services.jobs.queue import RetryLater, after_failure, enqueue, handler
from memory.services.projects.audit import SERVER, Area, audit
from memory.services.store.transactions import write_transaction
from memory.services.threads.locking import lock_thread_by_id, unless_erased

Reason = Literal["same_id", "perhaps_someone_else", "contact_stays", "written_by_operator"]
_MOST_NAMED = 200
_WAIT_SECONDS = 0.5
_at_work = defaultdict[int, threading.Lock](threading.Lock)


class Leftover(NamedTuple):
    """Something that an erasure found and did not erase."""

    reason: Reason
    row: Thread | Contact | Note


@contextmanager
def working_on(project_pk: int) -> Iterator[bool]:
    """False if this process is already erasing in the project. Waiting would use up the threads that turns need."""
    is_free = _at_work[project_pk].acquire(timeout=_WAIT_SECONDS)
    try:
        yield is_free
    finally:
        if is_free:
            _at_work[project_pk].release()


def finish_erasures(project: Project) -> None:
    """Call it before showing anything of the project."""
    if not project.is_erasing:
        return
    with working_on(project.pk) as is_free:
        if not is_free:
            detail = gettext_noop(
                "An erasure is being finished, and nothing is shown until then. Try again in a moment."
            )
            raise Refusal(detail, code="erasing", status=503, retry_after=2)
        while job := _unfinished(project.pk).first():
            finish(job)
        _note_if_all_finished(project.pk)
    project.is_erasing = False


def clear_ahead(project: Project, threads: QuerySet[Thread]) -> None:
    """Does the unfinished erasures' work in these threads only, so that a turn need not wait for the rest."""
    thread_pks = list(threads.values_list("pk", flat=True))
    for job in _unfinished(project.pk):
        plan = msgspec.convert(job.payload, Plan)
        _clear_staying(plan, [group for group in plan.groups if group[0] in thread_pks], Q(pk__in=thread_pks))


def finish(job: Job) -> list[Leftover]:
    plan = msgspec.convert(job.payload, Plan)
    doubtful = _clear_staying(plan, plan.groups, Q())
    blank_profile_copies(plan.lost_profile, Q(contact__in=plan.profile_readers) & ~Q(thread__in=plan.threads))
    drop_carried_actions(Q(contact__in=ever_linked(plan.project, plan.perhaps_unused)) & ~Q(thread__in=plan.threads))
    for thread_pk in plan.threads:
        with unless_erased():
            delete_executions(thread_pk, Q())
            with lock_thread_by_id(thread_pk) as writer:
                writer.delete_thread()
    with write_transaction():
        Contact.objects.filter(pk__in=plan.contacts).delete()
    delete_unused_contacts(plan.perhaps_unused)
    delete_unused_versions(plan.project)
    blank_in_prompts(plan.project, Mentions(plan.identity.own))
    leftovers = _leftovers(plan, doubtful)
    with write_transaction():
        # The plan holds the person's phone and name, so its row goes before the files are cleared.
        if Job.objects.filter(pk=job.pk).delete()[0] and leftovers:
            places = ", ".join(f"{row._meta.model_name} #{row.pk}" for _, row in leftovers)
            action = gettext_noop("The erasure found these and left them: %(places)s")
            audit(job.project, plan.actor or SERVER, Area.ERASURE, action, places=places)
        queue_clearing(after_erasure=True)
        _note_if_all_finished(plan.project)
    return leftovers


@handler("erase")
def finish_in_background(job: Job) -> None:
    with working_on(job.payload["project"]) as is_free:
        if not is_free:
            raise RetryLater(2)
        finish(job)


@after_failure("erase")
def never_give_up(job: Job) -> None:
    with write_transaction():
        if Job.objects.filter(pk=job.pk).delete()[0]:
            enqueue("erase", project=job.project, payload=job.payload, delay=600)


def _unfinished(project_pk: int) -> QuerySet[Job]:
    return Job.objects.filter(kind="erase", project=project_pk, status__in=[Job.Status.PENDING, Job.Status.RUNNING])


def _note_if_all_finished(project_pk: int) -> None:
    with write_transaction():
        project = Project.objects.filter(pk=project_pk)
        list(project.select_for_update(no_key=True))
        project.update(is_erasing=_unfinished(project_pk).exists())


def _clear_staying(plan: Plan, groups: list[tuple[int, int]], among: Q) -> set[int]:
    """Takes the person out of threads that stay. Gives the threads that hold a doubtful value."""
    for thread_pk, first_turn in groups:
        with unless_erased():
            clear_group(thread_pk, first_turn, plan.contacts)
    if not (plan.identity.own or plan.identity.doubtful):
        return set()
    own = Mentions(plan.identity.own)
    mentioning, doubtful = threads_holding(plan.other_threads().filter(among), own, Mentions(plan.identity.doubtful))
    for thread_pk in mentioning:
        blank_in_thread(thread_pk, own)
    return doubtful


def _leftovers(plan: Plan, doubtful: set[int]) -> list[Leftover]:
    contacts, notes = (
        Contact.objects.filter(project=plan.project),
        Note.objects.filter(collection__project=plan.project),
    )
    values = [*plan.identity.own, *plan.identity.doubtful]
    of_contacts, of_notes = (rows_holding(rows, Mentions(values)) if values else [] for rows in (contacts, notes))
    found: list[tuple[Reason, QuerySet[Thread] | QuerySet[Contact] | QuerySet[Note]]] = [
        ("contact_stays", contacts.filter(pk__in=plan.perhaps_unused)),
        ("same_id", Thread.objects.filter(pk__in=plan.namesakes)),
        ("written_by_operator", contacts.filter(pk__in=of_contacts[:_MOST_NAMED]).exclude(pk__in=plan.perhaps_unused)),
        ("written_by_operator", notes.filter(pk__in=of_notes[:_MOST_NAMED])),
        ("perhaps_someone_else", Thread.objects.filter(pk__in=sorted(doubtful - {*plan.namesakes})[-_MOST_NAMED:])),
    ]
    return [Leftover(reason, row) for reason, rows in found for row in rows.order_by("pk")]
