"""Closing a thread's conversation: on request, or after the project's idle time."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from django.db.models import F
from django.utils import timezone

from memory.engine.requests.names import ThreadName
from memory.engine.values import gettext_noop
from memory.models.projects import Project
from memory.models.storage import sql
from memory.models.threads import Conversation, Thread
from memory.services.jobs.queue import periodic
from memory.services.projects.audit import Area, audit
from memory.services.summaries.finished import queue_conversation_summary
from memory.services.threads.erased import unless_erased
from memory.services.threads.locking import admit_contact, find_thread, lock_thread_by_id, no_such_thread
from memory.services.threads.search_index import drop_words

# A thread that has been idle for longer than this past its limit is closed by its next message.
_LOOK_BACK = timedelta(days=2)
_TAG_TURNS = (
    "INSERT INTO memory_tag (project_id, thread_id, execution_id, name) "
    "SELECT project_id, thread_id, id, CAST(%s AS text) FROM memory_execution e "
    "WHERE thread_id=%s AND turn BETWEEN %s AND %s "
    "AND NOT EXISTS (SELECT 1 FROM memory_tag WHERE execution_id=e.id AND name=%s)"
)


def close_named(
    *, project: Project, name: ThreadName, contact_id: str, group: bool, stage: str, tags: Sequence[str]
) -> Conversation | None:
    found = find_thread(project, name)
    if found is None:
        raise no_such_thread()
    with lock_thread_by_id(found.pk) as thread:
        admit_contact(thread, contact_id, group=group)
        return close_conversation(thread, stage=stage, tags=tags)


def close_by_operator(*, thread: Thread, stage: str, tags: Sequence[str], actor: str) -> Conversation | None:
    with lock_thread_by_id(thread.pk) as locked:
        if closed := close_conversation(locked, stage=stage, tags=tags):
            action = gettext_noop("Closed the conversation of thread %(thread)s")
            audit(thread.project, actor, Area.CORRECTION, action, thread=thread.pk)
    return closed


def close_conversation(thread: Thread, *, stage: str = "", tags: Sequence[str] = ()) -> Conversation | None:
    """Call it with the thread locked. None when no conversation is open."""
    if thread.last_turn < thread.conversation_start:
        return None
    conversation, _ = thread.conversations.get_or_create(
        first_turn=thread.conversation_start, defaults={"started_at": thread.last_active_at}
    )
    conversation.last_turn, conversation.closed_at = thread.last_turn, timezone.now()
    conversation.stage, conversation.tags = stage, list(tags)
    conversation.save()
    tag_turns(conversation)
    thread.conversation_start = thread.last_turn + 1
    thread.closed_conversations += 1
    thread.summary_error = ""
    thread.next_revision()
    drop_words(thread)
    queue_conversation_summary(thread, conversation.pk, fill_in=True)
    return conversation


def tag_turns(conversation: Conversation, *, only: int | None = None) -> None:
    """Every turn bears the tags of the close, so filters find them for as long as any of the turns is kept."""
    turns = (only or conversation.first_turn, only or conversation.last_turn)
    for name in conversation.tags:
        sql.rows(_TAG_TURNS, [name, conversation.thread_id, *turns, name])


def close_if_idle(thread: Thread, project: Project, at: datetime) -> None:
    """Call it with the thread locked, before a turn starts at `at`."""
    limit = project.idle_close_seconds
    if limit and (at - thread.last_active_at).total_seconds() >= limit:
        close_conversation(thread)


@periodic(seconds=10)
def close_idle_conversations() -> None:
    for project in Project.objects.filter(idle_close_seconds__gt=0):
        idle_since = timezone.now() - timedelta(seconds=project.idle_close_seconds or 0)
        idle = project.threads.filter(
            last_active_at__range=(idle_since - _LOOK_BACK, idle_since), last_turn__gte=F("conversation_start")
        )
        for pk in list(idle.values_list("pk", flat=True)[:200]):
            with unless_erased(), lock_thread_by_id(pk) as thread:
                close_if_idle(thread, project, timezone.now())
