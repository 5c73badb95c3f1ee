import json

import pytest

from memory.providers.chat import complete
from memory.providers.embeddings import embed
from memory.providers.endpoint import Endpoint
from memory.providers.http import OutgoingError
from tests.support.model import HANG, LoopbackModel, Raw, Status


@pytest.fixture
def model():
    with LoopbackModel() as running:
        yield running


def endpoint(model, suffix=""):
    return Endpoint(model.url + suffix, "small", "sk-secret", allow_private=True)


def ask(model, suffix="", timeout=10):
    messages = [{"role": "user", "content": "Hi"}]
    return complete(endpoint(model, suffix), messages, schema={"type": "object"}, max_tokens=50, timeout=timeout)


@pytest.mark.parametrize("suffix", ["", "/", "/chat/completions"])
def test_a_completion_asks_for_the_schema_and_reports_tokens(model, suffix):
    model.script("Hello")
    answer = ask(model, suffix)
    assert (answer.text, answer.input_tokens, answer.output_tokens) == ("Hello", 120, 30)
    assert model.requests[0]["response_format"]["json_schema"]["schema"] == {"type": "object"}
    assert model.keys == ["Bearer sk-secret"]


def test_an_endpoint_without_schemas_is_asked_again_without_one(model):
    model.script(lambda request: Status(400, "bad request") if "response_format" in request else "Hello")
    assert ask(model).text == "Hello"
    assert model.requests[-1]["max_tokens"] == 50


def test_only_the_option_that_the_endpoint_names_is_dropped(model):
    model.script(lambda request: Status(400, "'max_tokens' is not supported") if "max_tokens" in request else "Hello")
    assert ask(model).text == "Hello"
    assert "response_format" in model.requests[-1]


@pytest.mark.parametrize(("status", "retryable"), [(400, False), (401, False), (404, False), (429, True), (503, True)])
def test_a_rejection_says_whether_to_try_later_and_hides_the_key(model, status, retryable):
    model.script(Status(status, "Problem with sk-secret", {"Retry-After": "7"}))
    with pytest.raises(OutgoingError, match=str(status)) as failure:
        ask(model)
    assert (failure.value.retryable, failure.value.retry_after) == (retryable, 7)
    assert "sk-secret" not in str(failure.value)
    assert len(model.requests) <= 3


def test_a_model_that_hangs_times_out(model):
    model.script(HANG)
    with pytest.raises(OutgoingError, match="did not answer"):
        ask(model, timeout=0.1)


@pytest.mark.parametrize("body", [b"<html>", b"[]", b"{}", b'{"choices":[]}', b'{"choices":[{"message":3}]}', b"\xff"])
def test_an_answer_in_another_format_is_named_as_such(model, body):
    model.script(Raw(body))
    with pytest.raises(OutgoingError, match="OpenAI's format"):
        ask(model)


def test_characters_that_databases_refuse_are_replaced(model):
    model.script("Nota\x00fiscal \ud83d 😀")
    assert ask(model).text == "Nota\ufffdfiscal \ufffd 😀"


def test_embeddings_come_in_order_with_length_one(model):
    data = [{"index": 1, "embedding": [0, 2]}, {"index": 0, "embedding": [3, 4]}]
    model.embedding_failure = Raw(json.dumps({"data": data}).encode())
    assert embed(endpoint(model), ["a", "b"], timeout=10) == [[0.6, 0.8], [0, 1]]


@pytest.mark.parametrize("vectors", ["[[1]]", "[[1],[1,2]]", "[[0],[1]]", "[[NaN],[1]]", '[["a"],[1]]', "[[],[]]"])
def test_unusable_embeddings_are_refused(model, vectors):
    data = [{"embedding": vector} for vector in json.loads(vectors)]
    model.embedding_failure = Raw(json.dumps({"data": data}).encode())
    with pytest.raises(OutgoingError, match="OpenAI's format"):
        embed(endpoint(model), ["a", "b"], timeout=10)
