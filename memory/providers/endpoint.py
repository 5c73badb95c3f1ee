"""JSON requests to an OpenAI-compatible endpoint."""

from dataclasses import dataclass, field

from memory.engine.values import Json, JsonObject, clean_text, clip, compact, embedded_json, gettext_noop
from memory.providers.http import OutgoingError, Reply, send

_LONGEST_WAIT = 600


@dataclass(frozen=True, slots=True)
class Endpoint:
    url: str
    model: str
    key: str = field(default="", repr=False)
    allow_private: bool = False


class Rejection(OutgoingError):
    """The endpoint answered with an error status."""

    def __init__(self, status: int, said: str, retry_after: int) -> None:
        super().__init__(_meaning(status), status in (408, 429) or status >= 500, status=status, said=said)
        self.status = status
        self.said = said
        self.retry_after = retry_after


def post(endpoint: Endpoint, route: str, payload: JsonObject, *, timeout: float, max_bytes: int) -> JsonObject:
    headers = {"Content-Type": "application/json", "Accept": "application/json"}
    if endpoint.key:
        headers["Authorization"] = f"Bearer {endpoint.key}"
    reply = send(
        "POST",
        _route_url(endpoint.url, route),
        headers=headers,
        body=compact({"model": endpoint.model, **payload}).encode(),
        timeout=timeout,
        max_bytes=max_bytes,
        allow_private=endpoint.allow_private,
    )
    answer = embedded_json(clean_text(reply.body.decode(errors="replace")))
    if reply.status >= 400:
        raise Rejection(reply.status, _complaint(answer, endpoint.key), _retry_after(reply))
    if not isinstance(answer, dict):
        raise unreadable()
    if answer.get("error"):  # OpenRouter reports a provider's failure under a 200.
        raise Rejection(502, _complaint(answer, endpoint.key), 0)
    return answer


def unreadable() -> OutgoingError:
    return OutgoingError(gettext_noop("The answer is not in OpenAI's format. The address usually ends in /v1."))


def _route_url(base: str, route: str) -> str:
    """People paste the base address or the whole route; both work."""
    path, mark, query = base.strip().partition("?")
    return f"{path.rstrip('/').removesuffix(route)}{route}{mark}{query}"


def _meaning(status: int) -> str:
    if status in (401, 403):
        return gettext_noop("The model's service did not accept the key (%(status)s). %(said)s")
    if status == 404:
        return gettext_noop("The model or the address was not found (%(status)s). %(said)s")
    if status == 429:
        return gettext_noop("The model's service is limiting requests (%(status)s). %(said)s")
    return gettext_noop("The model's service answered with an error (%(status)s). %(said)s")


def _complaint(answer: Json, key: str) -> str:
    """The service's own words, when it gave them as JSON. Some repeat the key."""
    if not isinstance(answer, dict):
        return ""
    said = answer.get("error") or answer.get("message") or answer.get("detail")
    if isinstance(said, dict):
        said = said.get("message")
    if not isinstance(said, str):
        return ""
    return clip(said.replace(key, "…") if key else said, 300)


def _retry_after(reply: Reply) -> int:
    value = reply.headers.get("retry-after", "").strip()
    return min(int(value), _LONGEST_WAIT) if value.isdecimal() and len(value) < 10 else 0
