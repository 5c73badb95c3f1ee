"""One call to a service that speaks JSON. Its errors never quote the answer, which may quote a customer."""

from collections.abc import Mapping

from memory.engine.values import Cleaner, Json, compact, gettext_noop, loads
from memory.providers.http import OutgoingError, send

_MAX_BYTES = 2_000_000
_BAD_KEY = gettext_noop("%(service)s rejected the key.")
_FAILED = gettext_noop("%(service)s answered with the status %(status)s.")
_NOT_IT = gettext_noop("The address did not answer like %(service)s.")


def call(
    service: str,
    method: str,
    url: str,
    body: Json = None,
    *,
    headers: Mapping[str, str],
    allow_private: bool,
    timeout: float = 30,
) -> Json:
    reply = send(
        method,
        url,
        headers={"Content-Type": "application/json", "Accept": "application/json", **headers},
        body=None if body is None else compact(body).encode(),
        timeout=timeout,
        max_bytes=_MAX_BYTES,
        allow_private=allow_private,
    )
    if reply.status >= 400:
        message = _BAD_KEY if reply.status in (401, 403) else _FAILED
        error = OutgoingError(message, reply.status >= 500 or reply.status == 429, service=service, status=reply.status)
        error.retry_after = reply.retry_after
        raise error
    try:
        return Cleaner().value(loads(reply.body)) if reply.body else {}
    except (ValueError, RecursionError):
        raise not_like(service) from None


def not_like(service: str) -> OutgoingError:
    return OutgoingError(_NOT_IT, service=service)
