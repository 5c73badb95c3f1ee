from datetime import timedelta

import pytest
from django.urls import reverse
from django.utils import timezone

from memory.models.jobs import Job
from memory.models.search import Embedding
from memory.models.summaries import ModelFailure
from memory.services.search import embedding_job
from memory.services.search.embedding_job import embed_waiting_passages
from tests.support.clients import ok, run_jobs
from tests.support.model import HANG, Status

MODELS = reverse("model_settings", args=["salon"])


def work():
    embed_waiting_passages()
    run_jobs()


@pytest.mark.parametrize(("status", "words"), [(401, "accept the key"), (402, "no credit"), (404, "not found")])
def test_what_cannot_succeed_is_asked_once_shown_and_resumed_by_a_test_that_passes(api, owner, embedder, status, words):
    embedder.embedding_failure = Status(status)
    for number in range(2):
        api.save(input=f"Question {number}", output="Answer")
        work()
    assert (len(embedder.embedding_requests), words in owner.get(MODELS).text) == (1, True)
    embedder.embedding_failure = None
    owner.post(MODELS, {"purpose": "embeddings", "action": "test"})
    work()
    assert (Embedding.objects.count(), words in owner.get(MODELS).text) == (2, False)


def test_another_key_is_tried_at_once(api, embedder, settings):
    embedder.embedding_failure = Status(401)
    api.save(input="Question", output="Answer")
    work()
    embedder.embedding_failure, settings.EMBEDDINGS_KEY = None, "mended"
    work()
    assert Embedding.objects.count() == 1


def test_retry_after_holds_for_the_job_for_new_turns_and_for_searches(api, embedder):
    embedder.embedding_failure, before = Status(429, "Slow down", {"Retry-After": "900"}), timezone.now()
    api.save(input="Question", output="Answer")
    work()
    api.save(input="Another", output="Answer")
    work()
    assert "Slow down" in ok(api.post("search", {"threadId": "t1", "query": "question"}))["warnings"][0]
    assert len(embedder.embedding_requests) == 1
    assert ModelFailure.objects.get().retry_at >= before + timedelta(seconds=900)
    embedder.embedding_failure = None
    ModelFailure.objects.update(retry_at=before)
    work()
    assert (Embedding.objects.count(), ModelFailure.objects.count()) == (2, 0)


def test_a_batch_that_times_out_is_split_until_only_the_slow_text_is_left_out(api, embedder, monkeypatch):
    monkeypatch.setattr(embedding_job, "_BATCH_SECONDS", 0.4)
    embeddings = embedder.embeddings
    embedder.embeddings = lambda request: HANG if "slow" in str(request["input"]) else embeddings(request)
    ok(api.post("collections", {"name": "faq", "notes": ["slow", *(f"Note {number}" for number in range(14))]}))
    work()
    assert (Embedding.objects.count(), Job.objects.filter(status="pending").count()) == (14, 0)


def test_a_model_whose_cosines_are_all_high_finds_only_what_is_near(api, embedder):
    vector = embedder._vector

    def like_e5(text):
        own = vector(text)
        return [*own, 2 * sum(value * value for value in own) ** 0.5]

    embedder._vector, embedder.dimensions = like_e5, 500
    ok(api.post("collections", {"name": "faq", "notes": ["A refund takes five days", "Parking is free"]}))
    work()
    found = ok(api.post("search", {"collections": ["faq"], "query": "reimbursement"}))["results"]
    assert [result["text"] for result in found] == ["A refund takes five days"]
