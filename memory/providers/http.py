"""The one guard on outgoing requests: models, webhooks and n8n."""

import math
import socket
import ssl
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from http.client import HTTPException

from django import db
from urllib3.connection import HTTPConnection
from urllib3.exceptions import HTTPError, InvalidHeader
from urllib3.util import Retry

from memory.engine.values import gettext_noop
from memory.providers.addresses import DEFAULT_PORTS, OutgoingError, Resolver, Target, check_address, look_up

__all__ = ["OutgoingError", "Reply", "TimedOut", "TooLarge", "check_address", "send"]

_LONGEST_WAIT = 6 * 3600


@dataclass(frozen=True, slots=True)
class Reply:
    """Any status but a redirect. Header names are in lower case."""

    status: int
    headers: Mapping[str, str]
    body: bytes

    @property
    def retry_after(self) -> int:
        """Seconds, from a number or a date. Zero when the header is missing or makes no sense."""
        with suppress(InvalidHeader, ValueError, OverflowError):
            return math.ceil(min(Retry().parse_retry_after(self.headers.get("retry-after", "")), _LONGEST_WAIT))
        return 0


class TimedOut(OutgoingError):
    """No whole answer came in time."""


class TooLarge(OutgoingError):
    """The answer was longer than the caller allows."""


def send(
    method: str,
    url: str,
    *,
    headers: Mapping[str, str],
    body: bytes | None = None,
    timeout: float,
    max_bytes: int,
    allow_private: bool,
    resolve: Resolver = look_up,
) -> Reply:
    """One request, to an address that was checked. `timeout` covers all of it, from look-up to last byte."""
    _give_back_connection()
    deadline = time.monotonic() + timeout
    target = check_address(url, allow_private=allow_private, resolve=resolve, timeout=timeout)
    try:
        with _connect(target, deadline) as plain, _cut_at(deadline, plain), _secure(plain, target) as channel:
            reply = _exchange(channel, method, target, headers, body, max_bytes)
    except (OSError, HTTPError, HTTPException, ValueError) as error:
        raise _explain(error, target.host, timeout, late=time.monotonic() >= deadline) from None
    if time.monotonic() >= deadline:  # A reply that declares no length looks whole when it was cut.
        raise _explain(TimeoutError(), target.host, timeout, late=True)
    if 300 <= reply.status < 400:
        message = gettext_noop("%(host)s answered with a redirect, which is never followed. Use the final address.")
        raise OutgoingError(message, host=target.host)
    if len(reply.body) > max_bytes:
        message = gettext_noop("The answer from %(host)s is larger than %(limit)s bytes.")
        raise TooLarge(message, host=target.host, limit=max_bytes)
    return reply


def _give_back_connection() -> None:
    """PostgreSQL's pool is small, and threads that wait for a service that hangs would otherwise empty it."""
    if db.connection.vendor == "postgresql" and not db.connection.in_atomic_block:
        db.connection.close()


def _seconds_until(deadline: float) -> float:
    return max(deadline - time.monotonic(), 0.001)


def _connect(target: Target, deadline: float) -> socket.socket:
    for position, address in enumerate(target.addresses[:-1]):
        share = _seconds_until(deadline) / (len(target.addresses) - position)
        with suppress(OSError):
            return socket.create_connection((address, target.port), share)
    return socket.create_connection((target.addresses[-1], target.port), _seconds_until(deadline))


@contextmanager
def _cut_at(deadline: float, connection: socket.socket) -> Iterator[None]:
    """A socket's own time-out restarts at each byte, so a server that drips would outlast it."""
    connection.settimeout(_seconds_until(deadline))
    with connection.dup() as duplicate:  # TLS takes over the original.

        def cut() -> None:
            with suppress(OSError):
                duplicate.shutdown(socket.SHUT_RDWR)

        timer = threading.Timer(_seconds_until(deadline), cut)
        timer.daemon = True
        timer.start()
        try:
            yield
        finally:
            timer.cancel()
            timer.join()


@cache
def _tls() -> ssl.SSLContext:
    return ssl.create_default_context()


def _secure(plain: socket.socket, target: Target) -> socket.socket:
    return _tls().wrap_socket(plain, server_hostname=target.host) if target.scheme == "https" else plain


def _exchange(
    channel: socket.socket, method: str, target: Target, headers: Mapping[str, str], body: bytes | None, max_bytes: int
) -> Reply:
    name = f"[{target.host}]" if ":" in target.host else target.host
    host = name if target.port == DEFAULT_PORTS[target.scheme] else f"{name}:{target.port}"
    with closing(HTTPConnection(target.host, target.port, timeout=channel.gettimeout())) as connection:
        connection.sock = channel
        connection.request(
            method,
            target.path,
            body=body,
            headers={"User-Agent": "tembory-admin", **headers, "Host": host},
            preload_content=False,
            decode_content=False,
        )
        with closing(connection.getresponse()) as response:
            content = bytearray()
            while len(content) <= max_bytes and (chunk := response.read(65536)):
                content += chunk
            received = {name.lower(): value for name, value in response.headers.items()}
            return Reply(response.status, received, bytes(content))


def _explain(error: Exception, host: str, timeout: float, *, late: bool) -> OutgoingError:
    """Never quotes the error itself, which can hold a header and so a key."""
    if late or isinstance(error, TimeoutError):
        message = gettext_noop("%(host)s did not answer within %(seconds)s seconds.")
        return TimedOut(message, True, host=host, seconds=f"{timeout:g}")
    if isinstance(error, ssl.SSLCertVerificationError):
        return OutgoingError(gettext_noop("The certificate of %(host)s is not trusted."), host=host)
    if isinstance(error, ssl.SSLError):
        return OutgoingError(gettext_noop("%(host)s did not accept HTTPS. Check the address."), True, host=host)
    if isinstance(error, ValueError):
        return OutgoingError(gettext_noop("The key or a header holds a character that cannot be sent."))
    if isinstance(error, ConnectionRefusedError):
        return OutgoingError(gettext_noop("%(host)s refused the connection. Is the service running?"), True, host=host)
    return OutgoingError(gettext_noop("The connection to %(host)s failed before a whole answer came."), True, host=host)
