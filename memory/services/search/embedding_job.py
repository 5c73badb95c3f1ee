"""The job that embeds turns and notes."""

from collections.abc import Sequence
from contextlib import suppress

from memory.engine.context.encoding import without_binaries
from memory.models.jobs import Job
from memory.models.projects import Project
from memory.models.search import Embedding, Passage
from memory.models.summaries import ModelChoice
from memory.providers.embeddings import embed
from memory.providers.endpoint import Endpoint, unreadable
from memory.providers.http import OutgoingError, TimedOut
from memory.providers.rejections import NO_CREDIT, Rejection
from memory.services.jobs.queue import RetryLater, enqueue, handler, periodic, report_progress
from memory.services.projects.endpoints import (
    EMBED_JOB,
    Purpose,
    endpoint_for,
    queue_embedding,
    server_endpoint,
)
from memory.services.projects.model_failures import clear_failure, latest_failure, record_failure, seconds_to_wait
from memory.services.search.vectors import TEXT_CHARS, space_of, waiting_passages
from memory.services.store.transactions import write_transaction

_BATCH = 32
_BATCHES_PER_JOB = 10
_BATCH_SECONDS = 60
_SHORT_TEXT_CHARS = 400
_LONGEST_PAUSE = 60
# Credit comes back without anyone opening the dashboard, so that alone is looked at again.
_NO_CREDIT_SECONDS = 6 * 3600


@periodic(seconds=30)
def embed_waiting_passages() -> None:
    """Finds what no job was queued for, as after a change of the server's model."""
    projects = Project.objects.all()
    if server_endpoint(Purpose.EMBEDDINGS) is None:
        projects = projects.filter(pk__in=ModelChoice.objects.filter(purpose=Purpose.EMBEDDINGS).values("project"))
    for pk in projects.values_list("pk", flat=True):
        with suppress(OutgoingError):
            endpoint = endpoint_for(pk, Purpose.EMBEDDINGS)
            if endpoint and not _is_paused(pk, endpoint) and waiting_passages(pk, space_of(endpoint)).exists():
                queue_embedding(pk)


@handler(EMBED_JOB)
def embed_project(job: Job) -> None:
    assert job.project_id is not None
    # Of two jobs that run at once, the later leaves the work to the earlier.
    if Job.objects.filter(kind=job.kind, project=job.project_id, status=job.status, created_at__lt=job.created_at):
        return
    try:
        endpoint = endpoint_for(job.project_id, Purpose.EMBEDDINGS)
    except OutgoingError:
        return  # The settings page shows this one by itself.
    if endpoint is None or _is_paused(job.project_id, endpoint):
        return
    size = job.progress.get("batch") or job.payload.get("batch") or _BATCH
    try:
        for _ in range(_BATCHES_PER_JOB):
            if endpoint != endpoint_for(job.project_id, Purpose.EMBEDDINGS):
                break
            if not _embed_batch(job.project_id, endpoint, size):
                return
            clear_failure(project_pk=job.project_id, purpose=Purpose.EMBEDDINGS, endpoint=endpoint)
    except OutgoingError as error:
        wait = error.retry_after if error.retryable else _NO_CREDIT_SECONDS if error.message == NO_CREDIT else 0
        record_failure(project_pk=job.project_id, purpose=Purpose.EMBEDDINGS, endpoint=endpoint, error=error, wait=wait)
        if isinstance(error, TimedOut):
            # A model on a small machine may need more than a minute for a whole batch.
            report_progress(job, batch=max(size // 4, 1))
        if error.retryable:
            raise RetryLater(max(min(2 ** min(job.attempts, 10), _LONGEST_PAUSE), wait), str(error)) from None
    else:
        enqueue(EMBED_JOB, key=job.project_id, project=Project(pk=job.project_id), payload={"batch": size})


def _is_paused(project_pk: int, endpoint: Endpoint) -> bool:
    """What cannot pass by itself waits until the model is saved again or passes its test."""
    failure = latest_failure(project_pk, Purpose.EMBEDDINGS, endpoint)
    return failure is not None and (seconds_to_wait(failure) > 0 or not (failure.may_pass or failure.retry_at))


def _embed_batch(project_pk: int, endpoint: Endpoint, size: int) -> bool:
    space = space_of(endpoint)
    passages = list(waiting_passages(project_pk, space).select_related("execution", "note")[:size])
    texts = {passage.pk: text for passage in passages if (text := _text_of(passage))}
    vectors = dict(zip(texts, _vectors(endpoint, list(texts.values())), strict=True)) if texts else {}
    with write_transaction():
        # What was erased during the call gets no vector.
        still_there = Passage.objects.filter(pk__in=[passage.pk for passage in passages]).select_for_update()
        pks = list(still_there.order_by("pk").values_list("pk", flat=True))
        Embedding.objects.filter(pk__in=pks).delete()
        Embedding.objects.bulk_create(Embedding(passage_id=pk, vector=vectors[pk]) for pk in pks if vectors.get(pk))
        Passage.objects.filter(pk__in=pks).update(space=space)
    return bool(passages)


def _text_of(passage: Passage) -> str:
    if passage.note:
        return f"{passage.note.title}\n{passage.text}".strip()
    messages = passage.execution.messages if passage.execution and passage.is_saved else ()
    return "\n".join(without_binaries(message.text[:TEXT_CHARS]) for message in messages)[:TEXT_CHARS]


def _vectors(endpoint: Endpoint, texts: list[str]) -> Sequence[list[float]]:
    """A text that the model cannot take gets no vector, and does not hold up the others."""
    if vectors := _attempt(endpoint, texts):
        return vectors
    embed(endpoint, ["hello"], timeout=_BATCH_SECONDS)  # If this fails too, the fault is the endpoint's.
    return [_vector_alone(endpoint, text) for text in texts]


def _vector_alone(endpoint: Endpoint, text: str) -> list[float]:
    for shortened in dict.fromkeys((text, text[:_SHORT_TEXT_CHARS])):
        if vectors := _attempt(endpoint, [shortened]):
            return vectors[0]
    return []


def _attempt(endpoint: Endpoint, texts: list[str]) -> list[list[float]] | None:
    """None for a failure that a text may have caused. A batch that times out is first made smaller by the job."""
    try:
        return embed(endpoint, texts, timeout=_BATCH_SECONDS)
    except Rejection as rejection:
        if not rejection.is_about_the_request:
            raise
    except TimedOut:
        if len(texts) > 1:
            raise
    except OutgoingError as error:
        if error.message != unreadable().message:  # Such as a vector of NaN for one text.
            raise
    return None
