"""Token counts, as each provider and n8n spell them."""

from typing import NamedTuple

from memory.engine.errors import Refusal
from memory.engine.values import Json, JsonObject, clip, embedded_json

_MOST = 10**10
_MOST_CALLS = 1000
_PROMPT = ("promptTokens", "prompt_tokens", "input_tokens", "inputTokens", "promptTokenCount")
_COMPLETION = ("completionTokens", "completion_tokens", "output_tokens", "outputTokens", "candidatesTokenCount")
_CACHED = ("cachedTokens", "cached_tokens", "cache_read_input_tokens", "cachedContentTokenCount")


class Share(NamedTuple):
    """What one model used. `prompt` includes `cached`."""

    model: str
    prompt: int
    completion: int
    cached: int
    # In US dollars, when the caller stated it.
    cost: float | None


def read_usage(value: Json, field: str) -> JsonObject:
    """An object stays as it came, and gains our spellings. A list becomes its sums, with its entries under `models`."""
    value = embedded_json(value) if isinstance(value, str) else value
    if not value:
        return {}
    if isinstance(value, list) and len(value) <= _MOST_CALLS and all(isinstance(entry, dict) for entry in value):
        value = {"models": value}
    if not isinstance(value, dict):
        raise Refusal(f"{field} must be an object, or a list of up to {_MOST_CALLS} objects.", field=field)
    used = shares(value, "")
    sums = zip((_PROMPT, _COMPLETION, _CACHED), zip(*(share[1:4] for share in used), strict=True), strict=True)
    return value | {names[0]: sum(counts) for names, counts in sums if any(counts)}


def shares(usage: JsonObject, model: str) -> list[Share]:
    """`model` stands in where an entry names none."""
    listed = usage.get("models")
    entries = [entry for entry in listed if isinstance(entry, dict)] if isinstance(listed, list) else []
    return [_share(entry, _name(entry) or _name(usage) or model) for entry in entries or [usage]]


def _share(entry: JsonObject, model: str) -> Share:
    details = entry.get("prompt_tokens_details") or entry.get("input_tokens_details")
    cached = _number(entry, *_CACHED) or _number(details, "cached_tokens") or 0
    prompt = _number(entry, *_PROMPT) or 0
    if _PROMPT[0] not in entry:
        # Anthropic counts what was read from its cache, or written to it, beside the input.
        prompt += sum(_number(entry, f"cache_{how}_input_tokens") or 0 for how in ("read", "creation"))
    completion = _number(entry, *_COMPLETION) or 0
    return Share(model, int(prompt), int(completion), int(min(cached, prompt)), _number(entry, "cost"))


def _name(entry: JsonObject) -> str:
    return clip(entry["model"].strip(), 200) if isinstance(entry.get("model"), str) else ""


def _number(entry: Json, *names: str) -> float | None:
    for name in names if isinstance(entry, dict) else ():
        try:
            if 0 <= (number := float(entry[name])) < _MOST:
                return number
        except (KeyError, TypeError, ValueError, OverflowError):
            continue
    return None
