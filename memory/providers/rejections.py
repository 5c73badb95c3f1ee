"""What a model's service means when it refuses a request, in the forms of OpenAI, OpenRouter, Gemini and Ollama."""

import re

from memory.engine.values import Json, JsonObject, clip, compact, embedded_json, gettext_noop
from memory.providers.http import OutgoingError

BAD_KEY = gettext_noop("The model's service did not accept the key (%(status)s). %(said)s")
NO_CREDIT = gettext_noop("The account at the model's service has no credit or quota left (%(status)s). %(said)s")
_NOT_FOUND = gettext_noop("The model or the address was not found (%(status)s). %(said)s")
_LIMITED = gettext_noop("The model's service is limiting requests (%(status)s). %(said)s")
_FLAGGED = gettext_noop("The model's service refused the text as unsafe (%(status)s). %(said)s")
_OTHER = gettext_noop("The model's service answered with an error (%(status)s). %(said)s")

# OpenAI and Gemini both send these under 429, like a passing limit. Gemini's "limit: 0" is a model outside the plan.
_SPENT = re.compile(r"insufficient_quota|billing_hard_limit_reached|billing_not_active|limit: 0\b")
# Gemini sends a bad key under 400.
_REFUSED_KEY = re.compile(r"API_KEY_INVALID|API key (not valid|expired)|pass a valid API key")
_GEMINI_DELAY = re.compile(r'"retryDelay":"(\d{1,5})')
_DAILY_QUOTA = re.compile(r'"quotaId":"\w*PerDay')
_DAILY_QUOTA_SECONDS = 3600


class Rejection(OutgoingError):
    """The service answered with an error. `said` is its own explanation."""

    def __init__(self, status: int, error: JsonObject, *, key: str, retry_after: int) -> None:
        whole = compact(error)
        self.status = status
        self.said = clip(_explanation(error).replace(key, "…") if key else _explanation(error), 300)
        # OpenRouter's 402 with a Retry-After is about requests in flight, and passes.
        if _SPENT.search(whole) or (status == 402 and not retry_after):
            message = NO_CREDIT
        elif status == 403 and '"flagged_input"' in whole:
            message = _FLAGGED
        elif status in (401, 403) or _REFUSED_KEY.search(whole):
            message = BAD_KEY
        else:
            message = {402: _LIMITED, 404: _NOT_FOUND, 429: _LIMITED}.get(status, _OTHER)
        may_pass = message == _LIMITED or (message == _OTHER and (status == 408 or status >= 500) and status != 501)
        super().__init__(message, may_pass, status=status, said=self.said)
        self.retry_after = retry_after or _stated_delay(whole)
        # Whether another request, with other options or another text, could be accepted right now.
        self.is_about_the_request = message in (_OTHER, _FLAGGED) and status in (400, 403, 413, 422, 500, 501)


def error_in(answer: Json) -> JsonObject | None:
    """Gemini wraps its error in a list. OpenRouter reports one under a 200, beside the choices or inside one."""
    answer = answer[0] if isinstance(answer, list) and answer else answer
    if not isinstance(answer, dict):
        return None
    if error := answer.get("error"):
        return error if isinstance(error, dict) else {"message": error}
    return error_in(answer.get("choices"))


def _explanation(error: JsonObject) -> str:
    """OpenRouter's own message may be only "Provider returned error", with the provider's under `metadata.raw`."""
    metadata = error.get("metadata")
    raw = metadata.get("raw") if isinstance(metadata, dict) else None
    inner = error_in(embedded_json(raw) if isinstance(raw, str) else raw)
    parts = (error.get("message") or error.get("detail"), inner.get("message") if inner else raw)
    return ": ".join(part for part in parts if isinstance(part, str))


def _stated_delay(error: str) -> int:
    """Gemini states its delay in the body. For a daily quota it still gives only seconds, which would not help."""
    if _DAILY_QUOTA.search(error):
        return _DAILY_QUOTA_SECONDS
    delay = _GEMINI_DELAY.search(error)
    return int(delay[1]) + 1 if delay else 0
