"""Replies in the forms that OpenAI, OpenRouter, Gemini and Ollama send."""

import json
from email.utils import formatdate
from time import time

import pytest

from memory.providers.chat import complete
from memory.providers.endpoint import Endpoint
from memory.providers.http import OutgoingError
from tests.support.model import LoopbackModel, Raw, Status


@pytest.fixture
def model():
    with LoopbackModel() as running:
        yield running


@pytest.fixture
def ask(model, request):
    endpoint = Endpoint(model.url, request.node.name, "sk-secret", allow_private=True)
    return lambda: complete(endpoint, [{"role": "user", "content": "Hi"}], schema={}, max_tokens=50, timeout=10)


def reply(body, status=200, **headers):
    return Raw(json.dumps(body).encode(), status, headers)


def choice(ending, **fields):
    return reply({"choices": [{"finish_reason": ending, **fields}], "usage": {"completion_tokens": 50}})


def gemini(status, message, *details):
    return reply([{"error": {"code": status, "message": message, "details": details}}], status)


PROVIDER = {"code": 429, "message": "Provider returned error", "metadata": {"raw": "rate-limited upstream"}}
DAILY = {"violations": [{"quotaId": "GenerateRequestsPerDayPerProjectPerModel-FreeTier"}]}
FAILURES = {
    "openai quota": (reply({"error": {"message": "x", "code": "insufficient_quota"}}, 429), "no credit", False, 0),
    "openai refusal": (choice("stop", message={"content": None, "refusal": "I can't."}), "declined", False, 0),
    "openai context": (Status(400, "This model's maximum context length is 8192"), "8192", False, 0),
    "openrouter credit": (reply({"error": {"code": 402, "message": "Add more"}}), "no credit", False, 0),
    "openrouter in flight": (Status(402, "Wait", {"Retry-After": "9"}), "limiting", True, 9),
    "openrouter choice": (choice("error", error=PROVIDER, message={"content": "{"}), "limited upstream", True, 0),
    "openrouter broke off": (choice("error", message={"content": "{"}), "broke off", True, 0),
    "gemini key": (gemini(400, "API key not valid. Please pass a valid API key."), "accept the key", False, 0),
    "gemini minute": (gemini(429, "You exceeded your current quota", {"retryDelay": "20s"}), "exceeded", True, 21),
    "gemini day": (gemini(429, "Quota exceeded", DAILY, {"retryDelay": "20s"}), "limiting", True, 3600),
    "gemini plan": (gemini(429, "Quota exceeded, limit: 0, model: pro", {"retryDelay": "9s"}), "no credit", False, 10),
    "gemini filter": (choice("content_filter: PROHIBITED_CONTENT"), "PROHIBITED", False, 0),
    "ollama model": (reply({"error": "model 'qwen' not found"}, 404), "'qwen' not found", False, 0),
    "a long wait": (Status(503, "Busy", {"Retry-After": "1800"}), "Busy", True, 1800),
    "a wait that makes no sense": (Status(503, "Busy", {"Retry-After": "soon"}), "Busy", True, 0),
}


@pytest.mark.parametrize("kind", FAILURES)
def test_a_failure_takes_one_request_and_says_why_and_whether_to_try_later(model, ask, kind):
    answer, words, retryable, wait = FAILURES[kind]
    model.script(answer)
    with pytest.raises(OutgoingError, match=words) as failure:
        ask()
    assert (failure.value.retryable, failure.value.retry_after, len(model.requests)) == (retryable, wait, 1)


def test_retry_after_may_be_a_date(model, ask):
    model.script(Status(429, "Wait", {"Retry-After": formatdate(time() + 3000, usegmt=True)}))
    with pytest.raises(OutgoingError) as failure:
        ask()
    assert 0 < failure.value.retry_after <= 3000


def test_what_a_reasoning_model_needs_is_learnt_once(model, ask):
    def reasoning_model(request):
        if "max_tokens" in request:
            return Status(400, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.")
        if "temperature" in request:
            return Status(400, "Unsupported value: 'temperature' does not support 0 with this model.")
        return "Hello" if request["max_completion_tokens"] > 2000 else choice("length", message={"content": ""})

    model.script(reasoning_model)
    assert (ask().output_tokens, len(model.requests)) == (80, 4)
    assert (ask().text, len(model.requests), "response_format" in model.requests[-1]) == ("Hello", 5, True)


@pytest.mark.parametrize(
    "message",
    [
        {"content": "", "reasoning": "Hmm"},
        {"role": "assistant"},
        {"content": "<think>" + "Hmm. " * 50},
        {"content": "{"},
    ],
    ids=["ollama", "gemini", "in the text", "just begun"],
)
def test_a_model_that_only_thinks_gets_more_room_once(model, ask, message):
    model.script(choice("length", message=message))
    with pytest.raises(OutgoingError, match="on thinking") as failure:
        ask()
    assert (failure.value.retryable, [request["max_tokens"] for request in model.requests]) == (False, [50, 8050])


def test_a_long_answer_that_was_cut_is_left_for_the_reader_to_mend(model, ask):
    model.script(choice("length", message={"content": "<think>Hmm</think>" + "word " * 40}))
    assert (ask().text[:4], len(model.requests)) == ("word", 1)
