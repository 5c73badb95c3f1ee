"""Taking one person out of a thread that others go on using."""

from collections.abc import Collection

from memory.services.erasure.deleting import delete_executions
from memory.services.erasure.quotes import remove_quotes
from memory.services.erasure.targets import spoken_by
from memory.services.summaries.active import queue_rewrite
from memory.services.summaries.finished import queue_conversation_summary, watch_for_quiet
from memory.services.threads.locking import lock_thread_by_id


def clear_group(thread_pk: int, first_turn: int, contact_pks: Collection[int]) -> None:
    """Every summary, context and finding from their first turn on may have quoted them."""
    delete_executions(thread_pk, spoken_by(contact_pks))
    with lock_thread_by_id(thread_pk) as writer:
        thread = writer.thread
        # A job in flight finds its row gone, and stores nothing.
        for rows in (thread.jobs, thread.summary_requests, thread.summaries.filter(covers_turn__gte=first_turn)):
            rows.all().delete()
        if thread.received.filter(contact__in=contact_pks).delete()[0]:
            thread.preview = ""
            if not thread.received.filter(execution=None).exists():
                thread.stop_waiting()
        thread.corrections.filter(turn__gt=0).exclude(turn__in=thread.executions.values("turn")).delete()
        thread.summary_error, thread.refusal, thread.person_name = "", "", ""
        queue_rewrite(writer)
        watch_for_quiet(thread, use_model=False)
        for conversation in thread.conversations.filter(last_turn__gte=first_turn):
            queue_conversation_summary(thread, conversation.pk, use_model=False)
        staying = set(thread.executions.values_list("turn", flat=True))
    remove_quotes(thread.executions.filter(turn__gt=first_turn, turn__lte=thread.last_turn), thread_pk, staying)
