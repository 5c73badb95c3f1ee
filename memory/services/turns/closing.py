"""Closing a thread's conversation: on request, or after the project's idle time."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from django.db.models import F
from django.utils import timezone

from memory.engine.requests.names import ThreadName
from memory.engine.values import gettext_noop
from memory.models.projects import Project
from memory.models.threads import Conversation, Thread
from memory.services.jobs.queue import periodic
from memory.services.projects.audit import Area, audit
from memory.services.summaries.finished import queue_conversation_summary
from memory.services.threads.locking import find_thread, lock_thread_by_id, no_such_thread, unless_erased
from memory.services.threads.speakers import admit_contact
from memory.services.threads.writer import ThreadWriter

# A thread that has been idle for longer than this past its limit is closed by its next message.
_LOOK_BACK = timedelta(days=2)


def close_named(
    *, project: Project, name: ThreadName, contact_id: str, group: bool, stage: str, tags: Sequence[str]
) -> Conversation | None:
    found = find_thread(project, name)
    if found is None:
        raise no_such_thread()
    with lock_thread_by_id(found.pk) as writer:
        admit_contact(writer, contact_id, group=group)
        return close_conversation(writer, stage=stage, tags=tags)


def close_by_operator(*, thread: Thread, stage: str, tags: Sequence[str], actor: str) -> Conversation | None:
    with lock_thread_by_id(thread.pk) as writer:
        if closed := close_conversation(writer, stage=stage, tags=tags):
            action = gettext_noop("Closed the conversation of thread %(thread)s")
            audit(thread.project, actor, Area.CORRECTION, action, thread=thread.pk)
    return closed


def close_conversation(writer: ThreadWriter, *, stage: str = "", tags: Sequence[str] = ()) -> Conversation | None:
    """None when no conversation is open."""
    if conversation := writer.close_conversation(stage=stage, tags=tags):
        queue_conversation_summary(writer.thread, conversation.pk, fill_in=True)
    return conversation


def close_if_idle(writer: ThreadWriter, project: Project, at: datetime) -> None:
    """Before a turn starts at `at`."""
    limit = project.idle_close_seconds
    if limit and (at - writer.thread.last_active_at).total_seconds() >= limit:
        close_conversation(writer)


@periodic(seconds=10)
def close_idle_conversations() -> None:
    for project in Project.objects.filter(idle_close_seconds__gt=0):
        idle_since = timezone.now() - timedelta(seconds=project.idle_close_seconds or 0)
        idle = project.threads.filter(
            last_active_at__range=(idle_since - _LOOK_BACK, idle_since), last_turn__gte=F("conversation_start")
        )
        for pk in list(idle.values_list("pk", flat=True)[:200]):
            with unless_erased(), lock_thread_by_id(pk) as writer:
                close_if_idle(writer, project, timezone.now())
