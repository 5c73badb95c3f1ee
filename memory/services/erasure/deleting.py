"""Changing and deleting in short transactions, so that loads and saves go on in between."""

import time
from collections import deque
from collections.abc import Callable, Collection, Iterable
from itertools import accumulate

from django.db.models import Exists, OuterRef, Q, Sum
from django.db.models.functions import Length

from memory.models.connections import OutsideMemory
from memory.models.contacts import Contact, ProfileFact
from memory.models.executions import Execution
from memory.models.received import ReceivedMessage
from memory.models.threads import Thread
from memory.services.contacts.editing import lock_links
from memory.services.outside.queueing import queue_forgetting
from memory.services.store.transactions import write_transaction
from memory.services.threads.locking import lock_thread_by_id
from memory.services.threads.writer import ThreadWriter

BATCH = 50
# Deleted bytes are overwritten with zeros, so a deletion takes as long as writing them would.
_BATCH_BYTES = 4 * 1024**2
_SLICE_SECONDS = 0.05


def let_turns_pass() -> None:
    """Between two transactions. A lock that is taken again at once may never reach those who wait for it."""
    time.sleep(0.005)


def change_each(thread_pk: int, pks: Iterable[int], change: Callable[[ThreadWriter, int], object]) -> None:
    """Holds the thread's lock for a moment at a time, however long each change takes."""
    waiting = deque(pks)
    while waiting:
        with lock_thread_by_id(thread_pk) as writer:
            deadline = time.monotonic() + _SLICE_SECONDS
            while waiting and time.monotonic() < deadline:
                change(writer, waiting.popleft())
        let_turns_pass()


def delete_executions(
    thread_pk: int, which: Q, then: Callable[[ThreadWriter, list[int]], object] = lambda writer, turns: None
) -> int:
    """Says how many went. `then` is told the turns of each batch, in that batch's transaction."""
    deleted = 0
    while turns := _next_batch(thread_pk, which):
        with lock_thread_by_id(thread_pk) as writer:
            deleted += writer.delete_turns(which & Q(turn__in=turns), BATCH)
            then(writer, turns)
        let_turns_pass()
    return deleted


def delete_unused_contacts(contact_pks: Collection[int]) -> None:
    """Of these people, those of whom nothing is left but their ids."""
    for contact in Contact.objects.filter(pk__in=contact_pks):
        # Locking someone who is in use would hold up their saves, and could deadlock with one.
        if is_known_without(contact, threads=()):
            continue
        with write_transaction():
            lock_links(contact.project_id)
            list(contact.same_person().select_for_update().order_by("pk"))
            if not is_known_without(contact, threads=()):
                if OutsideMemory.objects.filter(contact__in=contact.same_person()).exists():
                    queue_forgetting(contact.project, (), list(contact.same_person()))
                contact.same_person().delete()


def is_known_without(contact: Contact, *, threads: Collection[int]) -> bool:
    """Whether the person has anything beside these threads. What an operator wrote of them counts."""
    its_own = Q(contact=OuterRef("pk"))
    rows = [
        Thread.objects.filter(its_own).exclude(pk__in=threads),
        *(
            model.objects.filter(its_own).exclude(thread__in=threads)
            for model in (Execution, ProfileFact, ReceivedMessage)
        ),
    ]
    person = contact.same_person()
    is_in_use = person.filter(Q(*map(Exists, rows), _connector=Q.OR)).exists()
    return is_in_use or any(alias.notes or alias.properties for alias in person)


def _next_batch(thread_pk: int, which: Q) -> list[int]:
    ids = list(Execution.objects.filter(which, thread=thread_pk).order_by("turn").values_list("pk", flat=True)[:BATCH])
    weighed = Execution.objects.filter(pk__in=ids).order_by("turn")
    own = Length("input") + Length("output") + Length("extras") + Length("withheld_output")
    of_calls = Sum(Length("tool_events__input") + Length("tool_events__output"), default=0)
    rows = list(weighed.values_list("turn").annotate(weight=own + of_calls))
    totals = accumulate(weight for _, weight in rows)
    light = [turn for (turn, _), total in zip(rows, totals, strict=True) if total <= _BATCH_BYTES]
    return light or [turn for turn, _ in rows[:1]]
