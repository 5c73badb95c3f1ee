"""Chat completions that ask for JSON."""

from collections.abc import Sequence
from dataclasses import dataclass

from memory.engine.values import Json, JsonObject
from memory.providers.endpoint import Endpoint, Rejection, post, unreadable

_MAX_BYTES = 1_000_000
_BAD_REQUEST = (400, 422, 501)


@dataclass(frozen=True, slots=True)
class Completion:
    text: str
    input_tokens: int = 0
    output_tokens: int = 0


def complete(
    endpoint: Endpoint, messages: Sequence[JsonObject], *, schema: JsonObject, max_tokens: int, timeout: float
) -> Completion:
    """Options that the endpoint rejects are dropped: the prompt describes the format too."""
    options: JsonObject = {
        "response_format": {
            "type": "json_schema",
            "json_schema": {"name": "summary", "strict": True, "schema": schema},
        },
        "temperature": 0,
        "max_tokens": max_tokens,
    }
    while True:
        payload = {"messages": list(messages), **options}
        try:
            return _read(post(endpoint, "/chat/completions", payload, timeout=timeout, max_bytes=_MAX_BYTES))
        except Rejection as rejection:
            unwanted = _unwanted(options, rejection)
            if not unwanted:
                raise
            options = {name: value for name, value in options.items() if name not in unwanted}


def _unwanted(options: JsonObject, rejection: Rejection) -> list[str]:
    named = [name for name in options if name in rejection.said]
    if named and rejection.status != 429:
        return named
    if rejection.status not in _BAD_REQUEST:
        return []
    return ["response_format"] if "response_format" in options else list(options)


def _read(answer: JsonObject) -> Completion:
    try:
        content = answer["choices"][0]["message"].get("content")
    except (LookupError, TypeError, AttributeError):
        raise unreadable() from None
    usage = answer.get("usage")
    return Completion(_text(content), _count(usage, "prompt_tokens"), _count(usage, "completion_tokens"))


def _text(content: Json) -> str:
    if isinstance(content, list):
        parts = [part.get("text") for part in content if isinstance(part, dict) and part.get("type") == "text"]
        return "".join(part for part in parts if isinstance(part, str))
    return content if isinstance(content, str) else ""


def _count(usage: Json, name: str) -> int:
    count = usage.get(name) if isinstance(usage, dict) else None
    return count if isinstance(count, int) and 0 <= count < 10**8 else 0
