"""The passages nearest in meaning to a text."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from operator import mul
from statistics import fmean

from django.db.models import Func, IntegerField, Q, QuerySet

from memory.engine.search.ranking import Scores, best_first
from memory.models.search import Embedding, Passage
from memory.providers.embeddings import embed
from memory.providers.endpoint import Endpoint
from memory.services.projects.endpoints import (
    Purpose,
    endpoint_for,
)
from memory.services.projects.model_failures import (
    error_of,
    latest_failure,
    seconds_to_wait,
)
from memory.services.store.fulltext import has_pgvector, product_with

TEXT_CHARS = 2_000
# Sentences that no customer asks about. Their cosine with a text shows what "unrelated" scores under a model: about
# 0.0 with MiniLM and over 0.7 with E5, so no fixed floor suits both.
_UNRELATED = (
    "Volcanic rock forms when lava cools.",
    "The orchestra rehearsed a symphony in the rain.",
    "Os pinguins atravessam o gelo durante o inverno.",
    "O telescópio fotografou uma galáxia distante.",
)
_unrelated_vectors: dict[str, list[list[float]]] = {}


@dataclass(frozen=True, slots=True)
class Meaning:
    """A text's vector, and the model that it can be compared within."""

    space: str
    vector: list[float]
    # Its cosine with unrelated texts.
    baseline: float


def space_of(endpoint: Endpoint) -> str:
    return hashlib.sha256(f"{endpoint.url}\n{endpoint.model}".encode()).hexdigest()[:16]


def meaning_of(project_pk: int, text: str, *, timeout: float) -> Meaning | None:
    """None when the project has no embeddings model. Raises OutgoingError when the model fails."""
    endpoint = endpoint_for(project_pk, Purpose.EMBEDDINGS)
    if endpoint is None:
        return None
    failure = latest_failure(project_pk, Purpose.EMBEDDINGS, endpoint)
    if failure and failure.may_pass and seconds_to_wait(failure):
        raise error_of(failure)
    space = space_of(endpoint)
    extra = () if space in _unrelated_vectors else _UNRELATED
    vector, *unrelated = embed(endpoint, [text[:TEXT_CHARS], *extra], timeout=timeout)
    baseline = fmean(_dot(other, vector) for other in _unrelated_vectors.setdefault(space, unrelated))
    return Meaning(space, vector, max(baseline, 0))


def nearest(meaning: Meaning, passages: QuerySet[Passage], *, among: int, least: float, limit: int) -> Scores:
    """Cosines of the closest of the newest `among` passages, best first, leaving out the distant ones.

    `least` is a share of the way from an unrelated text to an identical one.
    """
    floor = meaning.baseline + least * (1 - meaning.baseline)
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
    return dict([(pk, cosine) for pk, cosine in best_first(cosines).items() if cosine >= floor][:limit])


def waiting_passages(project_pk: int, space: str) -> QuerySet[Passage]:
    # Two ranges, since neither database reads "not equal" from an index.
    return Passage.objects.filter(Q(project=project_pk, space__lt=space) | Q(project=project_pk, space__gt=space))


def _dot(stored: Sequence[float], vector: list[float]) -> float:
    return float(sum(map(mul, stored, vector)))
