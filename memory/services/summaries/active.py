"""The job that follows a thread's saves: it indexes the new turns and brings the active summary up to date."""

from dataclasses import replace
from datetime import timedelta

from django.utils import timezone

from memory.engine.summaries.assignments import Attempt
from memory.engine.values import JsonObject, gettext_noop
from memory.models.jobs import Job
from memory.models.threads import Thread
from memory.services.endpoints import Purpose, has_model
from memory.services.erased import thread_of, unless_erased
from memory.services.job_runner import MAX_ATTEMPTS
from memory.services.jobs import RetryLater, enqueue, handler
from memory.services.search.index import catch_up
from memory.services.search.vectors import queue_embedding
from memory.services.summaries.asking import ask_model
from memory.services.summaries.finished import watch_for_quiet
from memory.services.summaries.material import active_assignment, summary_settings
from memory.services.summaries.versions import seconds_cached, store_version

SUMMARY_JOB = "summarize"
IN_A_BURST = gettext_noop("Waiting for a pause in the conversation.")
CACHED = gettext_noop("The model was asked several times a moment ago, so the summary is reused for now.")
_QUIET_SECONDS = 1
_BURST_SECONDS = 2
_BURST_WAITS = 2


def queue_summary(thread: Thread, *, settings: JsonObject | None = None, use_model: bool = True) -> None:
    """Call it with the thread locked. While a job is on its way, this costs nothing."""
    if not thread.summary_pending:
        thread.summary_pending = True
        payload = {"settings": settings or {}, "useModel": use_model}
        enqueue(SUMMARY_JOB, key=thread.pk, thread=thread, payload=payload, delay=_QUIET_SECONDS)


def queue_rewrite(thread: Thread) -> None:
    """Call it with the thread locked. The summary is written again from the turns, whatever is cached."""
    thread.summary_pending = True
    enqueue(SUMMARY_JOB, key=f"{thread.pk}:afresh", thread=thread, payload={"afresh": True})


@handler(SUMMARY_JOB)
def summarize_thread(job: Job) -> None:
    assert job.thread_id is not None
    with unless_erased():
        try:
            if thread := Thread.objects.select_related("project").filter(pk=job.thread_id).first():
                _summarize(job, thread)
        except RetryLater:
            raise
        except Exception:
            if job.attempts >= MAX_ATTEMPTS:
                # The job is about to be given up, and the next save must be able to queue another.
                with thread_of(job) as thread:
                    thread.summary_pending = False
            raise


def _summarize(job: Job, thread: Thread) -> None:
    afresh = job.payload.get("afresh", False)
    if not afresh and job.attempts <= _BURST_WAITS and _in_a_burst(thread):
        raise RetryLater(_BURST_SECONDS, IN_A_BURST)
    if thread.unindexed_from is not None:
        catch_up(Thread.objects.filter(pk=thread.pk), seconds=5)
    queue_embedding(thread.project_id)

    settings = summary_settings(thread, job.payload.get("settings", {}))
    use_model = job.payload.get("useModel", True)
    assignment = active_assignment(thread, settings, afresh=afresh)
    attempts: list[Attempt] = []
    model = ""
    if assignment and use_model and has_model(thread.project_id, Purpose.SUMMARIES):
        if not afresh and (seconds := seconds_cached(thread, settings)):
            raise RetryLater(seconds, CACHED)
        attempts, model = ask_model(job, assignment)

    with thread_of(job) as current:
        changed_meanwhile = current.revision != thread.revision
        if assignment:
            store_version(current, replace(assignment, forced=afresh), attempts, model=model)
        watch_for_quiet(current, use_model=use_model)
        current.summary_pending = False
        if changed_meanwhile:
            queue_summary(current, settings=job.payload.get("settings"), use_model=use_model)


def _in_a_burst(thread: Thread) -> bool:
    """One turn is no burst, and its summary need not wait."""
    just_now = timezone.now() - timedelta(seconds=_QUIET_SECONDS)
    return thread.last_turn > 1 and just_now < thread.last_active_at <= timezone.now()
