"""Deleting in small transactions, so that loads and saves go on in between."""

from collections.abc import Collection

from django.db.models import Exists, OuterRef, Q

from memory.models.contacts import Contact, ProfileFact
from memory.models.executions import Execution
from memory.models.threads import Thread
from memory.services.store.transactions import write_transaction
from memory.services.threads.totals import uncount, uncount_threads

BATCH = 100


def delete_some_executions(thread: Thread, which: Q) -> int:
    """Up to a batch of a locked thread's executions, oldest first, with all that hangs from them."""
    found = thread.executions.filter(which).order_by("turn")
    batch = list(found.only("thread", "turn", "saved_at", "input", "output", "message_list")[:BATCH])
    if batch:
        executions = Execution.objects.filter(pk__in=[execution.pk for execution in batch])
        uncount(executions)
        executions.only("pk").delete()
        messages = sum(len(execution.messages) for execution in batch if execution.is_saved)
        thread.message_count = max(thread.message_count - messages, 0)
        if batch[-1].turn == thread.last_turn:
            thread.preview = ""
    return len(batch)


def delete_thread(thread: Thread) -> None:
    """For a locked thread that has few executions left."""
    itself = Thread.objects.filter(pk=thread.pk)
    uncount(thread.executions.all())
    uncount_threads(itself)
    itself.delete()


def delete_unused_contacts(contact_pks: Collection[int]) -> int:
    """Of these people, those of whom nothing is left but their ids. What an operator wrote of one keeps them."""
    deleted = 0
    for contact in Contact.objects.filter(pk__in=contact_pks):
        with write_transaction():
            person = list(contact.same_person().select_for_update().order_by("pk"))
            rows = (model.objects.filter(contact=OuterRef("pk")) for model in (Thread, Execution, ProfileFact))
            in_use = contact.same_person().filter(Q(*map(Exists, rows), _connector=Q.OR)).exists()
            if not in_use and not any(alias.notes or alias.properties for alias in person):
                contact.same_person().delete()
                deleted += len(person)
    return deleted
