"""JSON requests to an OpenAI-compatible endpoint."""

from dataclasses import dataclass, field

from memory.engine.values import JsonObject, clean_text, compact, embedded_json, gettext_noop, whole_number
from memory.providers.http import OutgoingError, send
from memory.providers.rejections import Rejection, error_in


@dataclass(frozen=True, slots=True)
class Endpoint:
    url: str
    model: str
    key: str = field(default="", repr=False)
    allow_private: bool = False
    # Set for Tess AI, whose `model` is an agent's id.
    workspace: str = ""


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
    error = error_in(answer)
    if error or reply.status >= 400:
        error = error or (answer if isinstance(answer, dict) else {})
        stated = whole_number(str(error.get("code"))) or 0
        status = reply.status if reply.status >= 400 else stated if 400 <= stated < 600 else 502
        raise Rejection(status, error, key=endpoint.key, retry_after=reply.retry_after)
    if not isinstance(answer, dict):
        raise unreadable()
    return answer


def unreadable() -> OutgoingError:
    return OutgoingError(gettext_noop("The answer is not in OpenAI's format. The address usually ends in /v1."))


def _route_url(base: str, route: str) -> str:
    """People paste the base address or the whole route; both work."""
    path, mark, query = base.strip().partition("?")
    return f"{path.rstrip('/').removesuffix(route)}{route}{mark}{query}"
