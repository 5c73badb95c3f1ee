"""The job that follows a thread's saves: it indexes the new turns and brings the active summary up to date."""

from dataclasses import replace

from memory.engine.summaries.assignments import Attempt
from memory.engine.values import JsonObject, gettext_noop
from memory.models.jobs import Job
from memory.models.threads import Thread
from memory.services.jobs.queue import RetryLater, after_failure, enqueue, handler, report_progress
from memory.services.projects.endpoints import Purpose, has_model, queue_embedding
from memory.services.summaries.asking import ask_model
from memory.services.summaries.finished import watch_for_quiet
from memory.services.summaries.material import active_assignment, summary_settings
from memory.services.summaries.versions import seconds_cached, store_version
from memory.services.threads.indexing import index_thread
from memory.services.threads.locking import lock_thread_of, unless_erased
from memory.services.threads.writer import ThreadWriter

SUMMARY_JOB = "summarize"
IN_A_BURST = gettext_noop("Waiting for a pause in the conversation.")
CACHED = gettext_noop("The model was asked several times a moment ago, so the summary is reused for now.")
_QUIET_SECONDS = 1
_BURST_SECONDS = 2
# How often a burst may put the job off: a model's call is worth more waiting than an extract.
_BURST_WAITS = {True: 5, False: 1}


def queue_summary(writer: ThreadWriter, *, settings: JsonObject | None = None, use_model: bool = True) -> None:
    """While a job is on its way, this costs nothing."""
    thread = writer.thread
    if not thread.summary_pending:
        thread.summary_pending = True
        payload = {"settings": settings or {}, "useModel": use_model, "revision": thread.revision}
        enqueue(SUMMARY_JOB, key=thread.pk, thread=thread, payload=payload, delay=_QUIET_SECONDS)


def queue_rewrite(writer: ThreadWriter, *, keep_edit: bool = True) -> None:
    """The summary is written again: from an operator's edit on, or else whole."""
    thread = writer.thread
    thread.summary_pending = True
    start = "edit" if keep_edit else "beginning"
    enqueue(SUMMARY_JOB, key=f"{thread.pk}:{start}", thread=thread, payload={"start": start})


@handler(SUMMARY_JOB)
def summarize_thread(job: Job) -> None:
    assert job.thread_id is not None
    with unless_erased():
        for thread in Thread.objects.filter(pk=job.thread_id).select_related("project"):
            _summarize(job, thread)


@after_failure(SUMMARY_JOB)
def note_failure(job: Job) -> None:
    """Loads say why the summary is behind, and the next save can queue another job."""
    with unless_erased(), lock_thread_of(job) as writer:
        writer.thread.summary_pending, writer.thread.summary_error = False, job.error


def _summarize(job: Job, thread: Thread) -> None:
    start = job.payload.get("start", "latest")
    afresh = start != "latest"
    may_use_model = job.payload.get("useModel", True)
    uses_model = may_use_model and has_model(thread.project_id, Purpose.SUMMARIES)
    _wait_out_a_burst(job, thread, most=_BURST_WAITS[uses_model])
    if thread.unindexed_from is not None:
        index_thread(thread.pk, seconds=5)
    queue_embedding(thread.project_id)

    settings = summary_settings(thread, job.payload.get("settings", {}))
    assignment = active_assignment(thread, settings, start=start, with_prompt=uses_model)
    attempts: list[Attempt] = []
    model = ""
    if assignment and uses_model:
        if not afresh and (seconds := seconds_cached(thread, settings)):
            raise RetryLater(seconds, CACHED)
        attempts, model = ask_model(job, assignment)

    with lock_thread_of(job) as writer:
        changed_meanwhile = writer.thread.revision != thread.revision
        if assignment:
            store_version(writer, replace(assignment, forced=afresh), attempts, model=model)
        watch_for_quiet(writer.thread, use_model=may_use_model)
        writer.thread.summary_pending = False
        if changed_meanwhile:
            queue_summary(writer, settings=job.payload.get("settings"), use_model=may_use_model)


def _wait_out_a_burst(job: Job, thread: Thread, *, most: int) -> None:
    seen = job.progress.get("revision", job.payload.get("revision", thread.revision))
    if thread.revision != seen and job.attempts <= most:
        report_progress(job, revision=thread.revision)
        raise RetryLater(_BURST_SECONDS, IN_A_BURST)
