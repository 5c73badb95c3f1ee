"""Chat completions: those that ask for JSON, and those that offer tools."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from memory.engine.payloads.messages import read_text
from memory.engine.records import ToolCall
from memory.engine.values import Json, JsonObject, as_text, clip, embedded_json, gettext_noop
from memory.providers.endpoint import Endpoint, post, unreadable
from memory.providers.http import OutgoingError
from memory.providers.rejections import Rejection

_MAX_BYTES = 1_000_000
_THINKING_TOKENS = 8_000
_TOO_MUCH_INPUT = re.compile(r"context (length|window|size)|too long", re.IGNORECASE)
_THOUGHTS = re.compile(r"\s*<(think|thinking|thought)>.*?(</\1>|\Z)", re.DOTALL)
_ONLY_THOUGHT = gettext_noop(
    "The model used up its tokens on thinking, and gave no answer. Choose a model that thinks less, or not at all."
)
_DECLINED = gettext_noop("The model declined to answer. %(said)s")
_BROKE_OFF = gettext_noop("The model's service broke off its answer.")


@dataclass(frozen=True, slots=True)
class Completion:
    text: str
    input_tokens: int = 0
    output_tokens: int = 0


@dataclass(frozen=True, slots=True)
class _Needs:
    """How one model has to be asked."""

    rejected: frozenset[str] = frozenset()
    # OpenAI's reasoning models take only the newer name, and Ollama only the older.
    limit_name: str = "max_tokens"
    thinking_tokens: int = 0


# Learnt from each model's first answers, so that later summaries take one request.
_needs: dict[Endpoint, _Needs] = {}


def complete(
    endpoint: Endpoint, messages: Sequence[JsonObject], *, schema: JsonObject, max_tokens: int, timeout: float
) -> Completion:
    """Options that the endpoint rejects are dropped: the prompt describes the format too."""
    needs = _needs.get(endpoint, _Needs())
    input_tokens = output_tokens = 0
    while True:
        options = _options(needs, schema, max_tokens)
        try:
            payload = {"messages": list(messages), **options}
            answer = post(endpoint, "/chat/completions", payload, timeout=timeout, max_bytes=_MAX_BYTES)
        except Rejection as rejection:
            needs = _adjusted(needs, options, rejection)
            continue
        _needs[endpoint] = needs
        text, was_cut = _read(answer)
        input_tokens += _count(answer.get("usage"), "prompt_tokens")
        output_tokens += _count(answer.get("usage"), "completion_tokens")
        # A token is several characters, so an answer that was cut while still this short lost them to thinking.
        if not was_cut or len(text) >= max_tokens:
            return Completion(text, input_tokens, output_tokens)
        if needs.thinking_tokens:
            raise OutgoingError(_ONLY_THOUGHT)
        needs = replace(needs, thinking_tokens=_THINKING_TOKENS)


def _options(needs: _Needs, schema: JsonObject, max_tokens: int) -> JsonObject:
    options = {
        "response_format": {
            "type": "json_schema",
            "json_schema": {"name": "summary", "strict": True, "schema": schema},
        },
        "temperature": 0,
        needs.limit_name: max_tokens + needs.thinking_tokens,
    }
    return {name: value for name, value in options.items() if name not in needs.rejected}


def _adjusted(needs: _Needs, options: JsonObject, rejection: Rejection) -> _Needs:
    """Raises the rejection again unless other options might help."""
    if not rejection.is_about_the_request or _TOO_MUCH_INPUT.search(rejection.said):
        raise rejection
    if "max_tokens" in options and "max_completion_tokens" in rejection.said:
        return replace(needs, limit_name="max_completion_tokens")
    suspects = [name for name in options if name in rejection.said]
    if not suspects and rejection.status in (400, 422, 501):
        suspects = ["response_format"] if "response_format" in options else list(options)
    if not suspects:
        raise rejection
    return replace(needs, rejected=needs.rejected.union(suspects))


def _read(answer: JsonObject) -> tuple[str, bool]:
    """The words without any thinking, and whether the limit of tokens cut them."""
    try:
        choice = answer["choices"][0]
        ending = str(choice.get("finish_reason"))
        # Gemini leaves the message out when it has no words for it.
        message = choice.get("message", {}) if "finish_reason" in choice else choice["message"]
        text, refusal = read_text(message.get("content")), message.get("refusal")
    except (LookupError, TypeError, AttributeError):
        raise unreadable() from None
    if ending == "error":
        raise OutgoingError(_BROKE_OFF, True)
    if refusal or ending.startswith("content_filter"):
        raise OutgoingError(_DECLINED, said=clip(str(refusal or ending), 300))
    thoughts = _THOUGHTS.match(text)
    return text[thoughts.end() :].strip() if thoughts else text, ending == "length"


def _count(usage: Json, name: str) -> int:
    count = usage.get(name) if isinstance(usage, dict) else None
    return count if isinstance(count, int) and 0 <= count < 10**8 else 0


def answer_with_tools(
    endpoint: Endpoint, messages: Sequence[JsonObject], tools: Sequence[JsonObject], *, timeout: float
) -> tuple[JsonObject, str, list[ToolCall]]:
    """The model's message as it came, which the next request must repeat, then its words and the calls it asks for."""
    offered = {"tools": [{"type": "function", "function": tool} for tool in tools]} if tools else {}
    answer = post(
        endpoint, "/chat/completions", {"messages": list(messages), **offered}, timeout=timeout, max_bytes=_MAX_BYTES
    )
    text, message = _read(answer)[0], answer["choices"][0].get("message", {})
    try:
        asked = [(call.get("id"), call["function"]) for call in message.get("tool_calls") or ()]
        calls = [
            ToolCall(str(f["name"]), embedded_json(as_text(f.get("arguments") or {})), call_id=str(id or ""))
            for id, f in asked
        ]
    except (LookupError, TypeError, AttributeError):
        raise unreadable() from None
    return message, text, calls
