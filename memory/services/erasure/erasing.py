"""Accepting an erasure. One transaction takes the names away and queues the rest, so one that has begun always ends."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field, replace

import msgspec
from django.db.models import CharField, Q, Value
from django.db.models.functions import Cast, Concat

from memory.engine.privacy.mentions import Mentions
from memory.engine.values import compact, gettext_noop
from memory.models.contacts import Contact, ProfileFact
from memory.models.executions import Execution
from memory.models.jobs import Job
from memory.models.projects import Project
from memory.models.refusals import RefusedRequest
from memory.models.threads import Thread
from memory.services.access.sent_forms import forget_answers
from memory.services.erasure.clearing import clear_files_if_small
from memory.services.erasure.finishing import Leftover, finish, working_on
from memory.services.erasure.plans import Identity, Plan, identity_of
from memory.services.erasure.quotes import ever_linked, lost_profile
from memory.services.erasure.searching import rows_holding
from memory.services.erasure.targets import Target
from memory.services.jobs.queue import enqueue
from memory.services.outside.queueing import queue_forgetting
from memory.services.projects.audit import Area, audit
from memory.services.store.transactions import write_transaction

# How long the request has to finish before a worker assumes that it was cut off, and helps.
_TAKE_OVER_SECONDS = 45
_NO_NAME = Concat(Value("erased:"), Cast("pk", CharField()), Value(":"))


@dataclass(frozen=True, slots=True)
class Erased:
    threads: int
    executions: int
    contacts: int
    refusals: int
    test_cases: int = 0
    # False when another erasure was at work, so that a job does the rest.
    is_finished: bool = True
    # False while the database's files may still hold bytes of it.
    is_off_the_disk: bool = True
    # True when a job goes on to delete it in Mem0, or in the chat memory that turns are written to.
    is_pending_outside: bool = False
    not_erased: list[Leftover] = field(default_factory=list)

    @property
    def anything(self) -> bool:
        return bool(self.threads or self.contacts or self.refusals or self.test_cases)


def erase(*, target: Target, actor: str) -> Erased:
    identity = identity_of(target)
    with working_on(target.project.pk) as is_free:
        erased, job = _accept(target, identity, actor, delay=_TAKE_OVER_SECONDS if is_free else 0)
        if job is None:
            return erased
        if not is_free:
            return replace(erased, is_finished=False, is_off_the_disk=False)
        not_erased = finish(job)
    return replace(erased, not_erased=not_erased, is_off_the_disk=clear_files_if_small())


def _accept(target: Target, identity: Identity, actor: str, *, delay: float) -> tuple[Erased, Job | None]:
    project, contact_pks = target.project, [contact.pk for contact in target.contacts]
    thread_ids = {target.thread_id, *target.threads.values_list("external_id", flat=True)} - {""}
    contact_ids = {target.contact_id, *(contact.external_id for contact in target.contacts)} - {""}
    refusal_pks = _refusals_naming(project, thread_ids, contact_ids, Mentions(identity.own))
    named = Q(thread_external_id__in=thread_ids) | Q(contact_external_id__in=contact_ids)
    mentioning = rows_holding(project.cases.all(), Mentions(identity.own)) if identity.own else []
    with write_transaction():
        _lock(target)
        cases = project.cases.filter(
            named
            | Q(pk__in=mentioning)
            | Q(execution__thread__in=[*target.threads, *target.in_groups.values_list("thread", flat=True)])
        ).delete()[0]
        owners = dict(target.threads.select_for_update().order_by("pk").values_list("pk", "contact"))
        refusals = RefusedRequest.objects.filter(pk__in=refusal_pks).delete()[0]
        erased = Erased(len(owners), target.count_executions(), len(contact_pks), refusals, cases)
        if not erased.anything:
            return erased, None
        going = Q(thread__in=list(owners)) | Q(contact__in=contact_pks)
        facts = ProfileFact.objects.filter(going)
        readers = ever_linked(project.pk, set(facts.exclude(contact=None).values_list("contact", flat=True)))
        namesakes = project.threads.filter(external_id__in=thread_ids | contact_ids).exclude(pk__in=list(owners))
        plan = Plan(
            project=project.pk,
            threads=list(owners),
            contacts=contact_pks,
            groups=target.groups(),
            perhaps_unused=list({pk for pk in owners.values() if pk}),
            identity=identity,
            lost_profile=lost_profile(facts, ProfileFact.objects.filter(contact__in=readers).exclude(going)),
            profile_readers=readers,
            namesakes=list(namesakes.values_list("pk", flat=True)),
            actor=actor,
        )
        going_threads = list(Thread.objects.filter(pk__in=list(owners)).select_related("contact"))
        erased = replace(erased, is_pending_outside=queue_forgetting(project, going_threads, target.contacts))
        _detach(plan)
        facts.delete()
        job_id = enqueue("erase", project=project, payload=msgspec.to_builtins(plan), delay=delay)
        _audit(project, plan, erased)
        return erased, Job.objects.get(pk=job_id)


def _lock(target: Target) -> None:
    """The project as a link does, then threads before contacts as a save does: another order would deadlock."""
    Project.objects.select_for_update(no_key=True).get(pk=target.project.pk)
    if target.contacts:
        spoke_in = Execution.objects.filter(contact__in=target.contacts).values_list("thread", flat=True).distinct()
        theirs = Thread.objects.filter(Q(contact__in=target.contacts) | Q(pk__in=list(spoke_in)))
        for rows in (theirs, Contact.objects.filter(pk__in=[contact.pk for contact in target.contacts])):
            list(rows.select_for_update().order_by("pk").values_list("pk"))


def _detach(plan: Plan) -> None:
    """From here on, a load or save with these names starts afresh, and no history or search reaches the threads."""
    Thread.objects.filter(pk__in=plan.threads).update(key=_NO_NAME, external_id="", person_name="", preview="")
    Thread.objects.filter(Q(pk__in=plan.threads) | Q(contact__in=plan.contacts)).update(contact=None)
    Contact.objects.filter(pk__in=plan.contacts).update(external_id=_NO_NAME)
    Job.objects.filter(thread__in=plan.threads).delete()
    Project.objects.filter(pk=plan.project).update(is_erasing=True)
    forget_answers()


def _refusals_naming(
    project: Project, thread_ids: Collection[str], contact_ids: Collection[str], mentions: Mentions
) -> list[int]:
    """Where a refused request's ids could not be read, its body is searched for them."""
    spellings = {spelling for name in (*thread_ids, *contact_ids) for spelling in (name, compact(name)[1:-1])}
    an_id = re.compile(rf"(?<!\w)(?:{'|'.join(map(re.escape, spellings)) or '(?!)'})(?!\w)")
    rows = project.refused_requests.values_list("pk", "thread_external_id", "contact_external_id", "body")
    return [
        pk
        for pk, thread_id, contact_id, body in rows.iterator()
        if thread_id in thread_ids
        or contact_id in contact_ids
        or (not thread_id and an_id.search(body))
        or mentions.are_in(body.encode())
    ]


def _audit(project: Project, plan: Plan, erased: Erased) -> None:
    counts = {"threads": erased.threads, "executions": erased.executions}
    if plan.contacts:
        action = gettext_noop("Erased contact #%(contact)s (threads: %(threads)s, executions: %(executions)s)")
        audit(project, plan.actor, Area.ERASURE, action, contact=plan.contacts[0], **counts)
    elif plan.threads:
        action = gettext_noop("Erased thread #%(thread)s (threads: %(threads)s, executions: %(executions)s)")
        audit(project, plan.actor, Area.ERASURE, action, thread=plan.threads[0], **counts)
    else:
        action = gettext_noop("Erased refused requests and test cases: %(count)s")
        audit(project, plan.actor, Area.ERASURE, action, count=erased.refusals + erased.test_cases)
