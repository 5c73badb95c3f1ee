"""What an export covers."""

import tempfile
from array import array
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from django.db.models import Q, QuerySet

from memory.engine.requests.filters import FILTER_FIELDS, Filters, read_filters
from memory.engine.requests.names import ALIASES
from memory.engine.values import JsonObject, as_text, clip
from memory.models.contacts import Contact
from memory.models.executions import Execution
from memory.models.projects import Project
from memory.models.received import ReceivedMessage
from memory.models.threads import Thread
from memory.services.reports.listing import filter_executions, filter_threads

_NAMES_OF_WHOLE_THREADS = {"threadId", "sessionId", "contactId", "userId", "namespace", "scope"}
_IMPERSONAL = {"since", "until", "tool", "toolStatus", "finding", "findingStatus", "saveStatus", "rating", "workflowId"}
_IDS_IN_MEMORY = 10_000


@dataclass(frozen=True, slots=True)
class Selection:
    project: Project
    executions: QuerySet[Execution]
    # The threads and contacts that are covered whole, with whatever of theirs belongs to no execution.
    threads: QuerySet[Thread]
    contacts: QuerySet[Contact]
    # As the file states it. It may hold a customer's id, so the audit log gets `subject` instead.
    filters: dict[str, str] = field(default_factory=dict)
    subject: str = ""

    @property
    def is_whole_project(self) -> bool:
        return not self.filters

    @property
    def waiting(self) -> QuerySet[ReceivedMessage]:
        """The messages that no turn has taken yet."""
        return ReceivedMessage.objects.filter(thread__in=self.threads.values("pk"), execution=None)

    def finds_nothing(self) -> bool:
        """As with a mistyped id. An empty project's own export is no mistake."""
        return not (
            self.is_whole_project or any(rows.exists() for rows in (self.executions, self.threads, self.contacts))
        )

    @property
    def is_of_one_person(self) -> bool:
        return "contactId" in self.filters or ALIASES["contactId"] in self.filters


def select_matching(project: Project, query: JsonObject) -> Selection:
    filters = read_filters(query)
    given = {name: as_text(query[name]) for name in (*FILTER_FIELDS, *ALIASES.values()) if query.get(name)}
    threads, contacts = Thread.objects.none(), Contact.objects.none()
    if given.keys() <= _NAMES_OF_WHOLE_THREADS:
        threads = filter_threads(project, filters)
    if filters.contact_id:
        # What others said in a group is not this contact's.
        threads = threads.filter(is_group=False)
    if filters == Filters(contact_id=filters.contact_id):
        contacts = _person(project, filters.contact_id) if filters.contact_id else project.contacts.all()
    return Selection(project, filter_executions(project, filters), threads, contacts, given, _subject(given))


def _subject(given: dict[str, str]) -> str:
    """Only the values that cannot name a customer."""
    return ", ".join(f"{name}={clip(value, 100)}" if name in _IMPERSONAL else name for name, value in given.items())


def select_execution(execution: Execution) -> Selection:
    return Selection(
        execution.thread.project,
        Execution.objects.filter(pk=execution.pk),
        Thread.objects.none(),
        Contact.objects.none(),
        {"id": str(execution.public_id)},
        f"thread #{execution.thread_id}, turn {execution.turn}",
    )


def select_thread(thread: Thread) -> Selection:
    itself, named = Thread.objects.filter(pk=thread.pk), {"threadId": thread.label}
    return Selection(
        thread.project, thread.executions.all(), itself, Contact.objects.none(), named, f"thread #{thread.pk}"
    )


def select_contact(contact: Contact) -> Selection:
    found = select_matching(contact.project, {"contactId": contact.external_id})
    subject = f"contact #{contact.pk}"
    return Selection(found.project, found.executions, found.threads, found.contacts, found.filters, subject)


def id_batches(rows: QuerySet[Any], size: int) -> Iterator[list[int]]:
    """The ids come from one query and wait on disk, so a slow download neither grows nor holds a transaction open."""
    with tempfile.SpooledTemporaryFile(8 * _IDS_IN_MEMORY) as spool:
        ids = rows.values_list("pk", flat=True).iterator(_IDS_IN_MEMORY)
        while found := array("q", islice(ids, _IDS_IN_MEMORY)):
            spool.write(found.tobytes())
        spool.seek(0)
        while packed := spool.read(8 * size):
            yield array("q", packed).tolist()


def _person(project: Project, contact_id: str) -> QuerySet[Contact]:
    person = [contact.person_id for contact in project.contacts.filter(external_id=contact_id)]
    return Contact.objects.filter(Q(pk__in=person) | Q(linked_to__in=person))
