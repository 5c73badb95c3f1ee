"""Summaries of conversations that were closed, or that went quiet."""

from dataclasses import replace
from datetime import timedelta

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from memory.engine.errors import Refusal
from memory.engine.summaries.assignments import UNUSABLE
from memory.models.jobs import Job
from memory.models.summaries import CONVERSATION_JOB, QuietCheck, Summary
from memory.models.threads import Conversation, Thread
from memory.services.jobs.queue import enqueue, handler, periodic
from memory.services.projects.endpoints import Purpose, has_model
from memory.services.summaries.asking import ask_model
from memory.services.summaries.material import conversation_assignment, summary_settings
from memory.services.summaries.versions import store_version
from memory.services.threads.locking import lock_thread_by_id, lock_thread_of, unless_erased
from memory.services.threads.scopes import own_threads

QUIET_TIME = timedelta(days=1)
_MOST_FILLED_IN = 50


def queue_conversation_summary(
    thread: Thread, conversation_pk: int, *, fill_in: bool = False, use_model: bool = True
) -> None:
    payload = {"conversation": conversation_pk, "fillIn": fill_in, "useModel": use_model}
    enqueue(CONVERSATION_JOB, key=f"{conversation_pk}:{fill_in:d}{use_model:d}", thread=thread, payload=payload)


def awaiting_summary(threads: QuerySet[Thread]) -> set[int]:
    """The conversations of these threads that a job has yet to summarize."""
    unfinished = [Job.Status.PENDING, Job.Status.RUNNING]
    jobs = Job.objects.filter(kind=CONVERSATION_JOB, thread__in=threads, status__in=unfinished)
    return {payload["conversation"] for payload in jobs.values_list("payload", flat=True)}


def queue_after_late_save(thread: Thread, turn: int) -> None:
    """The turn belongs to a conversation that is already closed."""
    conversation = thread.conversations.filter(first_turn__lte=turn).order_by("-first_turn").first()
    if conversation:
        queue_conversation_summary(thread, conversation.pk)


def watch_for_quiet(thread: Thread, *, use_model: bool = True) -> None:
    """For a thread whose turns have changed: its open conversation gets a summary once it has been quiet."""
    due_at = thread.last_active_at + QUIET_TIME
    if due_at > timezone.now():
        QuietCheck.objects.bulk_create([QuietCheck(thread=thread, due_at=due_at)], ignore_conflicts=True)
    elif conversation := thread.conversations.filter(first_turn=thread.conversation_start).first():
        queue_conversation_summary(thread, conversation.pk, use_model=use_model)


@periodic(seconds=60)
def summarize_quiet_conversations() -> None:
    for pk in list(QuietCheck.objects.filter(due_at__lte=timezone.now()).values_list("pk", flat=True)[:500]):
        with unless_erased(), lock_thread_by_id(pk) as writer:
            QuietCheck.objects.filter(pk=pk).delete()
            watch_for_quiet(writer.thread)


@handler(CONVERSATION_JOB)
def summarize_conversation(job: Job) -> None:
    found = Conversation.objects.select_related("thread__project", "thread__contact")
    conversation = found.filter(pk=job.payload["conversation"]).first()
    if conversation is None:
        return
    with unless_erased():
        use_model = job.payload["useModel"] and has_model(conversation.thread.project_id, Purpose.SUMMARIES)
        assignment = conversation_assignment(conversation, summary_settings(conversation.thread, {}))
        latest = conversation.summaries.order_by("-revision").first()
        if latest and latest.source == Summary.Source.OPERATOR and not job.payload.get("again"):
            assignment = None
        same_input = (
            not job.payload.get("again")
            and latest
            and assignment
            and latest.trace.get("inputHash") == assignment.notes["inputHash"]
        )
        if assignment and not (latest and same_input and (latest.source == Summary.Source.MODEL or not use_model)):
            attempts, model = ask_model(job, assignment) if use_model else ([], "")
            # When writing it again fails, an extract would be worse than what there is.
            if latest and job.payload.get("again") and attempts and not attempts[-1].is_usable:
                raise Refusal(attempts[-1].error_text or UNUSABLE)
            with lock_thread_of(job) as writer:
                store_version(
                    writer,
                    replace(assignment, forced=assignment.forced or "again" in job.payload),
                    attempts,
                    model=model,
                )
        if job.payload["fillIn"]:
            _fill_in_before(conversation, use_model=use_model)


def _fill_in_before(conversation: Conversation, *, use_model: bool) -> None:
    """The contact's older conversations that have no summary, or only an extract where a model could do better."""
    thread = conversation.thread
    own = own_threads(thread.contact, thread.namespace) if thread.contact and not thread.is_group else Q(pk=thread.pk)
    summaries = Summary.objects.filter(conversation=OuterRef("pk"))
    older = Conversation.objects.filter(
        ~Exists(summaries.filter(source=Summary.Source.MODEL) if use_model else summaries),
        Q(last_turn__isnull=False) | Q(thread__last_active_at__lte=conversation.started_at),
        thread__in=Thread.objects.filter(own),
        started_at__lte=conversation.started_at,
    ).exclude(pk=conversation.pk)
    for pk, thread_pk in older.order_by("-started_at").values_list("pk", "thread")[:_MOST_FILLED_IN]:
        with unless_erased(), lock_thread_by_id(thread_pk) as other:
            queue_conversation_summary(other.thread, pk)
