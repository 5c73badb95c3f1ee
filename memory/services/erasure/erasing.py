"""Erasing threads and contacts."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from django.db.models import CharField, Min, Q, QuerySet, Value
from django.db.models.functions import Cast, Concat

from memory.engine.errors import Refusal
from memory.engine.requests.names import read_plain_id, read_thread_name
from memory.engine.values import JsonObject, gettext_noop
from memory.models.contacts import Contact
from memory.models.executions import Execution
from memory.models.jobs import Job
from memory.models.projects import Project
from memory.models.threads import Thread
from memory.services.access.sent_forms import forget_answers
from memory.services.erasure.compacting import Compaction, compact_after_erasure
from memory.services.erasure.deleting import BATCH, delete_unused_contacts
from memory.services.erasure.traces import blank_profile_copies, clear_group, delete_refusals
from memory.services.jobs.queue import enqueue, handler
from memory.services.projects.audit import Area, audit
from memory.services.store.transactions import write_transaction
from memory.services.threads.locking import lock_thread_by_id, unless_erased

# How long the request has to finish before a worker assumes that it was cut off, and helps.
_TAKE_OVER_SECONDS = 45
_NO_NAME = Concat(Value("erased:"), Cast("pk", CharField()), Value(":"))


@dataclass(frozen=True, slots=True)
class Target:
    project: Project
    threads: QuerySet[Thread]
    contacts: Sequence[Contact] = ()
    # The ids that were asked for. A refused request may bear one that no thread does.
    thread_id: str = ""
    contact_id: str = ""

    @property
    def in_groups(self) -> QuerySet[Execution]:
        """The contact's turns in threads that stay."""
        return Execution.objects.filter(contact__in=self.contacts).exclude(thread__in=self.threads)

    def count_executions(self) -> int:
        return Execution.objects.filter(thread__in=self.threads).count() + self.in_groups.count()


@dataclass(frozen=True, slots=True)
class Erased:
    threads: int
    executions: int
    contacts: int
    refusals: int
    compaction: Compaction | None = None

    @property
    def anything(self) -> bool:
        return bool(self.threads or self.contacts or self.refusals)


def named_target(project: Project, body: JsonObject) -> Target:
    thread_id, contact_id = read_plain_id(body, "threadId"), read_plain_id(body, "contactId")
    names_one = body.get("scope") or read_plain_id(body, "namespace")
    if contact_id and (thread_id or names_one):
        detail = "Send either threadId or contactId: an erasure cannot be undone, so it does not guess which you meant."
        raise Refusal(detail, field="contactId")
    if contact_id:
        contact = project.contacts.filter(external_id=contact_id).first()
        return contact_target(contact) if contact else Target(project, Thread.objects.none(), contact_id=contact_id)
    if names_one:
        return Target(project, project.threads.filter(key=read_thread_name(body).key), thread_id=thread_id)
    if not thread_id:
        raise Refusal("Send the threadId or the contactId to erase.", code="missing_id", field="threadId")
    return Target(project, project.threads.filter(external_id=thread_id), thread_id=thread_id)


def thread_target(thread: Thread) -> Target:
    return Target(thread.project, Thread.objects.filter(pk=thread.pk))


def contact_target(contact: Contact) -> Target:
    """With every id that is linked to it. A group thread stays, without this person's turns."""
    person = list(contact.same_person())
    return Target(contact.project, Thread.objects.filter(contact__in=person, is_group=False), person)


def erase(*, target: Target, actor: str) -> Erased:
    """One transaction takes the names away and queues the rest, so an erasure that has begun always ends."""
    with write_transaction():
        contact_pks = [contact.pk for contact in target.contacts]
        _lock(target)
        threads = list(target.threads.select_for_update().order_by("pk").values_list("pk", "external_id", "contact"))
        refusals = delete_refusals(
            target.project,
            {target.thread_id, *(external_id for _, external_id, _ in threads)},
            {target.contact_id, *(contact.external_id for contact in target.contacts)},
        )
        erased = Erased(len(threads), target.count_executions(), len(contact_pks), refusals)
        if not erased.anything:
            return erased
        plan: JsonObject = {
            "project": target.project.pk,
            "threads": [pk for pk, _, _ in threads],
            "contacts": contact_pks,
            "groups": list(target.in_groups.values_list("thread").annotate(Min("turn"))),
            "perhapsUnused": list({contact_pk for _, _, contact_pk in threads if contact_pk}),
        }
        # From here on, a load or save with these names starts afresh.
        target.threads.update(key=_NO_NAME, external_id="", person_name="", preview="")
        Contact.objects.filter(pk__in=contact_pks).update(external_id=_NO_NAME)
        Thread.objects.filter(contact__in=contact_pks, is_group=True).update(contact=None)
        job_id = enqueue("erase", project=target.project, payload=plan, delay=_TAKE_OVER_SECONDS)
        _audit(target.project, actor, plan, erased)
        forget_answers()
    _carry_out(plan)
    compaction = compact_after_erasure()
    with write_transaction():
        Job.objects.filter(pk=job_id).delete()
    return replace(erased, compaction=compaction)


@handler("erase")
def finish_erasure(job: Job) -> None:
    _carry_out(job.payload)
    compact_after_erasure()


def _lock(target: Target) -> None:
    """Threads before contacts, as a save does: the other order would deadlock with one."""
    if target.contacts:
        spoke_in = Execution.objects.filter(contact__in=target.contacts).values_list("thread", flat=True).distinct()
        theirs = Thread.objects.filter(Q(contact__in=target.contacts) | Q(pk__in=list(spoke_in)))
        for rows in (theirs, Contact.objects.filter(pk__in=[contact.pk for contact in target.contacts])):
            list(rows.select_for_update().order_by("pk").values_list("pk"))


def _carry_out(plan: JsonObject) -> None:
    blank_profile_copies(plan["project"], plan["threads"], plan["contacts"])
    for thread_pk in plan["threads"]:
        with unless_erased():
            _delete_executions(thread_pk, Q())
            with lock_thread_by_id(thread_pk) as writer:
                writer.delete_thread()
    for thread_pk, first_turn in plan["groups"]:
        with unless_erased():
            _delete_executions(thread_pk, Q(contact__in=plan["contacts"]))
        clear_group(thread_pk, first_turn)
    with write_transaction():
        Contact.objects.filter(pk__in=plan["contacts"]).delete()
    delete_unused_contacts(plan["perhapsUnused"])


def _delete_executions(thread_pk: int, which: Q) -> None:
    while True:
        with lock_thread_by_id(thread_pk) as writer:
            if writer.delete_turns(which, BATCH) < BATCH:
                return


def _audit(project: Project, actor: str, plan: JsonObject, erased: Erased) -> None:
    counts = {"threads": erased.threads, "executions": erased.executions}
    if plan["contacts"]:
        action = gettext_noop("Erased contact #%(contact)s (threads: %(threads)s, executions: %(executions)s)")
        audit(project, actor, Area.ERASURE, action, contact=plan["contacts"][0], **counts)
    elif plan["threads"]:
        action = gettext_noop("Erased thread #%(thread)s (threads: %(threads)s, executions: %(executions)s)")
        audit(project, actor, Area.ERASURE, action, thread=plan["threads"][0], **counts)
    else:
        audit(project, actor, Area.ERASURE, gettext_noop("Erased refused requests: %(count)s"), count=erased.refusals)
