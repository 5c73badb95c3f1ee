"""What a save and an erasure ask of the outside memories."""

from collections.abc import Collection

from memory.models.connections import OutsideMemory
from memory.models.contacts import Contact
from memory.models.executions import Execution
from memory.models.projects import Project
from memory.models.threads import Thread
from memory.services.jobs.queue import enqueue
from memory.services.outside import chat_memory, mem0
from memory.services.projects.connections import Kind

# Long enough for a gate or `delivered` to follow the memory node's save.
_SETTLED_SECONDS = 3


def queue_sending(execution: Execution) -> None:
    thread = execution.thread
    if Kind.MEM0 in thread.project.sends_to and execution.contact_id:
        enqueue(mem0.SEND_JOB, key=execution.pk, thread=thread, delay=_SETTLED_SECONDS)
    if Kind.CHAT_MEMORY in thread.project.sends_to and thread.external_id:
        enqueue(chat_memory.WRITE_JOB, key=thread.pk, thread=thread, delay=_SETTLED_SECONDS)


def queue_forgetting(project: Project, threads: Collection[Thread], contacts: Collection[Contact]) -> bool:
    """Mem0 cannot forget one thread, so it forgets that thread's contact. Says whether anything was queued."""
    people = {*contacts, *(thread.contact for thread in threads if thread.contact and not thread.is_group)}
    users, sessions = [], []
    if Kind.MEM0 in project.sends_to:
        rows = OutsideMemory.objects.filter(contact__in=people)
        users = sorted({*rows.values_list("user_id", flat=True), *(contact.external_id for contact in contacts)})
        rows.delete()
    if Kind.CHAT_MEMORY in project.sends_to:
        sessions = [chat_memory.session_of(thread) for thread in threads if thread.external_id]
    for kind, name, ids in ((mem0.FORGET_JOB, "users", users), (chat_memory.FORGET_JOB, "sessions", sessions)):
        if ids:
            enqueue(kind, project=project, payload={name: ids})
    return bool(users or sessions)
