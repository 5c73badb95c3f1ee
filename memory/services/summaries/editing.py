"""An operator's say over the active summary: write it, undo that, or have it written again."""

from django.utils import timezone

from memory.engine.errors import Refusal
from memory.engine.settings import LIMITS
from memory.engine.values import clean_text, gettext_noop, iso
from memory.models.summaries import CONVERSATION_JOB, Summary
from memory.models.threads import Conversation, Thread
from memory.services.jobs.queue import enqueue
from memory.services.projects.audit import Area, audit
from memory.services.summaries.active import queue_rewrite, queue_summary
from memory.services.summaries.versions import active_versions
from memory.services.threads.locking import lock_thread_by_id
from memory.services.threads.snapshots import span_now

MAX_SUMMARY_CHARS = LIMITS["active_summary_chars"][1]


def edit_summary(*, thread_pk: int, text: str, actor: str, covers_turn: int | None = None) -> Summary:
    """Later versions continue from this text, and one that was already being written is dropped.

    `covers_turn` is the last turn that the author's text accounts for. Later ones are then added to it.
    """
    text = clean_text("\n".join(line.strip() for line in text.splitlines() if line.strip()))
    if len(text) > MAX_SUMMARY_CHARS:
        raise Refusal(gettext_noop("A summary takes up to 20,000 characters."), field="text")
    with lock_thread_by_id(thread_pk) as writer:
        thread = writer.thread
        _require_open(thread)
        covered = min(covers_turn or thread.last_turn, thread.last_turn)
        if covered < span_now(thread, thread.last_turn + 1).first_turn:
            detail = gettext_noop("The conversation that you were summarizing has ended, and a new one has begun.")
            raise Refusal(detail, code="closed", status=409)
        thread.summary_error = ""
        _audit(thread, actor, gettext_noop("Edited the summary of thread %(thread)s"))
        edit = writer.add_summary(
            Summary(covers_turn=covered, source=Summary.Source.OPERATOR, text=text, trace={"by": actor})
        )
        if covered < thread.last_turn:
            queue_summary(writer)
        return edit


def undo_edit(*, thread_pk: int, summary_pk: int, actor: str) -> None:
    """The versions that were built on the edit go with it."""
    with lock_thread_by_id(thread_pk) as writer:
        thread = writer.thread
        edit = active_versions(thread).filter(pk=summary_pk, source=Summary.Source.OPERATOR).first()
        if edit is None:
            raise Refusal(gettext_noop("This edit has already been undone."), code="not_found", status=404)
        edit.trace |= {"undoneBy": actor, "undoneAt": iso(timezone.now())}
        edit.save(update_fields=["trace"])
        later = active_versions(thread).filter(revision__gte=edit.revision)
        if next_edit := later.filter(source=Summary.Source.OPERATOR, revision__gt=edit.revision).last():
            later = later.filter(revision__lt=next_edit.revision)
        writer.withdraw_summaries(later)
        queue_summary(writer)
        _audit(thread, actor, gettext_noop("Undid an edit of the summary of thread %(thread)s"))


def regenerate_summary(*, thread_pk: int, actor: str) -> None:
    with lock_thread_by_id(thread_pk) as writer:
        thread = writer.thread
        _require_open(thread)
        queue_rewrite(writer, keep_edit=False)
        _audit(thread, actor, gettext_noop("Asked for a new summary of thread %(thread)s"))


def _require_open(thread: Thread) -> None:
    if span_now(thread, thread.last_turn + 1).first_turn > thread.last_turn:
        detail = gettext_noop("This thread has no open conversation. The next message starts one, with a new summary.")
        raise Refusal(detail, code="closed", status=409)


def _audit(thread: Thread, actor: str, action: str) -> None:
    audit(thread.project, actor, Area.CORRECTION, action, thread=thread.pk)


def change_finished_summary(*, conversation: Conversation, text: str | None, actor: str) -> None:
    """Replaces a closed conversation's summary with the operator's text, or with None has it written again."""
    with lock_thread_by_id(conversation.thread_id) as writer:
        _audit(writer.thread, actor, gettext_noop("Edited the summary of thread %(thread)s"))
        if text is None:
            payload = {"conversation": conversation.pk, "fillIn": False, "useModel": True, "again": True}
            enqueue(CONVERSATION_JOB, key=f"{conversation.pk}:again", thread=writer.thread, payload=payload)
        else:
            own = {"source": Summary.Source.OPERATOR, "text": text, "trace": {"by": actor}}
            writer.add_summary(Summary(conversation=conversation, covers_turn=conversation.last_turn or 0, **own))
