"""Embeddings: the job that makes them, and the passages nearest to a text."""

import hashlib
from array import array
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from operator import mul

from django.db.models import Func, IntegerField, Q, QuerySet

from memory.engine.context.encoding import without_binaries
from memory.engine.search.ranking import Scores, best_first
from memory.models.jobs import Job
from memory.models.projects import Project
from memory.models.search import Embedding, Passage
from memory.models.summaries import ModelChoice
from memory.providers.embeddings import embed
from memory.providers.endpoint import Endpoint, Rejection
from memory.providers.http import OutgoingError
from memory.services.jobs.queue import RetryLater, handler, periodic
from memory.services.projects.endpoints import (
    EMBED_JOB,
    Purpose,
    endpoint_for,
    queue_embedding,
    server_endpoint,
)
from memory.services.store.fulltext import has_pgvector, product_with
from memory.services.store.transactions import write_transaction

_BATCH = 32
_BATCHES_PER_JOB = 10
_BATCH_SECONDS = 60
_TEXT_CHARS = 2_000
_SHORT_TEXT_CHARS = 400
_LONGEST_PAUSE = 60
_ABOUT_THE_INPUT = (400, 413, 422, 500)


@dataclass(frozen=True, slots=True)
class Meaning:
    """A text's vector, and the model that it can be compared within."""

    space: str
    vector: list[float]


def space_of(endpoint: Endpoint) -> str:
    return hashlib.sha256(f"{endpoint.url}\n{endpoint.model}".encode()).hexdigest()[:16]


def meaning_of(project_pk: int, text: str, *, timeout: float) -> Meaning | None:
    """None when the project has no embeddings model. Raises OutgoingError when the model fails."""
    if endpoint := endpoint_for(project_pk, Purpose.EMBEDDINGS):
        return Meaning(space_of(endpoint), embed(endpoint, [text[:_TEXT_CHARS]], timeout=timeout)[0])
    return None


def nearest(meaning: Meaning, passages: QuerySet[Passage], *, among: int, least: float, limit: int) -> Scores:
    """Cosines of the closest of the newest `among` passages, best first, leaving out those under `least`."""
    newest = passages.filter(space=meaning.space).order_by("-pk").values("pk")[:among]
    embeddings = Embedding.objects.filter(passage__in=newest)
    if has_pgvector():
        same_size = embeddings.alias(size=Func("vector", function="cardinality", output_field=IntegerField()))
        product = product_with(meaning.vector)
        closest = same_size.filter(size=len(meaning.vector)).annotate(cosine=product).order_by("-cosine")
        cosines = dict(closest.values_list("pk", "cosine")[:limit])
    else:
        vectors = embeddings.values_list("pk", "vector").iterator(500)
        cosines = {pk: _dot(vector, meaning.vector) for pk, vector in vectors if len(vector) == len(meaning.vector)}
    return dict([(pk, cosine) for pk, cosine in best_first(cosines).items() if cosine >= least][:limit])


def waiting_passages(project_pk: int, space: str) -> QuerySet[Passage]:
    # Two ranges, since neither database reads "not equal" from an index.
    return Passage.objects.filter(Q(project=project_pk, space__lt=space) | Q(project=project_pk, space__gt=space))


@periodic(seconds=30)
def embed_waiting_passages() -> None:
    """Finds what no job was queued for, as after a change of the server's model."""
    projects = Project.objects.all()
    if server_endpoint(Purpose.EMBEDDINGS) is None:
        projects = projects.filter(pk__in=ModelChoice.objects.filter(purpose=Purpose.EMBEDDINGS).values("project"))
    for pk in projects.values_list("pk", flat=True):
        with suppress(OutgoingError):
            endpoint = endpoint_for(pk, Purpose.EMBEDDINGS)
            if endpoint and waiting_passages(pk, space_of(endpoint)).exists():
                queue_embedding(pk)


@handler(EMBED_JOB)
def embed_project(job: Job) -> None:
    assert job.project_id is not None
    # Of two jobs that run at once, the later leaves the work to the earlier.
    if Job.objects.filter(kind=job.kind, project=job.project_id, status=job.status, created_at__lt=job.created_at):
        return
    try:
        for _ in range(_BATCHES_PER_JOB):
            endpoint = endpoint_for(job.project_id, Purpose.EMBEDDINGS)
            if endpoint is None or not _embed_batch(job.project_id, endpoint):
                return
    except OutgoingError as error:
        raise RetryLater(min(2 ** min(job.attempts, 10), _LONGEST_PAUSE), str(error)) from None
    queue_embedding(job.project_id)


def _embed_batch(project_pk: int, endpoint: Endpoint) -> bool:
    space = space_of(endpoint)
    passages = list(waiting_passages(project_pk, space).select_related("execution", "note")[:_BATCH])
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
    return "\n".join(without_binaries(message.text[:_TEXT_CHARS]) for message in messages)[:_TEXT_CHARS]


def _vectors(endpoint: Endpoint, texts: list[str]) -> Sequence[list[float]]:
    """A text that the model cannot take gets no vector, and does not hold up the others."""
    try:
        return embed(endpoint, texts, timeout=_BATCH_SECONDS)
    except Rejection as rejection:
        if rejection.status not in _ABOUT_THE_INPUT:
            raise
    embed(endpoint, ["hello"], timeout=_BATCH_SECONDS)  # If this fails too, the fault is the endpoint's.
    return [_vector_alone(endpoint, text) for text in texts]


def _vector_alone(endpoint: Endpoint, text: str) -> list[float]:
    for shortened in dict.fromkeys((text, text[:_SHORT_TEXT_CHARS])):
        try:
            return embed(endpoint, [shortened], timeout=_BATCH_SECONDS)[0]
        except Rejection as rejection:
            if rejection.status not in _ABOUT_THE_INPUT:
                raise
    return []


def _dot(stored: "array[float]", vector: list[float]) -> float:
    return float(sum(map(mul, stored, vector)))
