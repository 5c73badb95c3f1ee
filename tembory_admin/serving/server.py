"""Serving through waitress, which gives a request a thread only once all of it has arrived.

It has one size limit for all routes, no deadline for a request and no gentle stop, so those are added here.
"""

import contextlib
import socket
import time
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from wsgiref.types import WSGIApplication

from django.conf import settings
from waitress import create_server, wasyncore
from waitress.channel import HTTPChannel
from waitress.parser import HTTPRequestParser

SLOWEST_BYTES_A_SECOND = 16 * 1024
# Longer than proxies keep an idle connection (Caddy 120 s, Traefik 90 s), so that none reuses one as it closes.
_KEEP_ALIVE_SECONDS = 130
_FINISH_SECONDS = 20
# Windows can watch 512 sockets.
_CONNECTIONS = 500
# The work on a body grows with its size, and Python runs one thread at a time. So bodies from each of these sizes
# up share this many threads, and the ordinary turn has the others.
_THREADS_FROM_BYTES = {1024 * 1024: 1, 64 * 1024: 2}
_UPLOAD_THREADS = 2
# It is given a request's path and headers.
MayUpload = Callable[[str, Mapping[str, str]], bool]
_TIMED_OUT = b"HTTP/1.1 408 Request Timeout\r\nConnection: close\r\nContent-Length: 0\r\n\r\n"


def serve(
    application: WSGIApplication, listener: socket.socket, *, should_stop: Callable[[], bool], may_upload: MayUpload
) -> None:
    """Answers until `should_stop`. Then it closes the port and lets the requests in flight finish."""
    sockets: dict[int, object] = {}
    server = create_server(
        application,
        map=sockets,
        sockets=[listener],
        threads=0,
        connection_limit=_CONNECTIONS,
        channel_timeout=_KEEP_ALIVE_SECONDS,
        recv_bytes=1024 * 1024,
        max_request_body_size=2**63,
        clear_untrusted_proxy_headers=False,
        log_socket_errors=False,
    )
    server.channel_class, server.may_upload, server.add_task = _Connection, may_upload, _Threads().take

    def run_while(condition: Callable[[], bool]) -> None:
        next_look = 0.0
        while condition():
            wasyncore.loop(timeout=0.25, map=sockets, use_poll=True, count=1)
            if (now := time.time()) >= next_look:
                next_look = now + 0.25
                for connection in list(server.active_channels.values()):
                    connection.close_if_too_slow(now)

    run_while(lambda: not should_stop())
    # Refusing at once lets a client or a proxy try elsewhere. `server.close` would also end the threads' wake-up pipe.
    wasyncore.dispatcher.close(server)
    deadline = time.time() + _FINISH_SECONDS
    run_while(lambda: time.time() < deadline and any(each.is_busy for each in server.active_channels.values()))


class _Threads:
    """In place of waitress's own, which would put every request in one queue."""

    def __init__(self) -> None:
        sizes = _THREADS_FROM_BYTES | {0: settings.WEB_THREADS}
        self._by_size = {size: ThreadPoolExecutor(count, "web") for size, count in sizes.items()}
        self._for_files = ThreadPoolExecutor(_UPLOAD_THREADS, "upload")

    def take(self, connection: "_Connection") -> None:
        request = connection.requests[0]
        size = 0 if request.is_cut_short else request.body_bytes_received
        threads = next(threads for least, threads in self._by_size.items() if size >= least)
        (self._for_files if size and request.is_file else threads).submit(connection.service)


class _Request(HTTPRequestParser):  # type: ignore[misc]
    """Stops storing a body at its route's limit. Django then sees the length, and words the 413."""

    is_cut_short = False

    def __init__(self, adjustments: object, may_upload: MayUpload) -> None:
        super().__init__(adjustments)
        self.began, self.may_upload, self.limit = time.time(), may_upload, settings.MAX_BODY_BYTES

    @property
    def is_file(self) -> bool:
        """Only for a request that has a body."""
        return bool(self.path.rstrip("/").endswith(("/import", "/upload")))

    def received(self, data: bytes) -> int:
        consumed: int = super().received(data)
        if self.body_rcv is None or self.error:
            return consumed
        length = max(self.content_length, len(self.body_rcv))
        if length > self.limit == settings.MAX_BODY_BYTES and self.may_upload(self.path, self.headers):
            self.limit = settings.MAX_IMPORT_BYTES
        if length <= self.limit:
            return consumed
        self.headers |= {"CONTENT_LENGTH": str(length), "CONNECTION": "close", "X_BODY_LIMIT": str(self.limit)}
        self.completed = self.is_cut_short = True
        self.expect_continue = False
        return len(data)


class _Connection(HTTPChannel):  # type: ignore[misc]
    will_close: bool
    has_been_served = has_unread_body = False
    discarding_since: float | None = None

    @property
    def is_busy(self) -> bool:
        return bool(self.request or self.requests or self.total_outbufs_len)

    def parser_class(self, adjustments: object) -> _Request:
        return _Request(adjustments, self.server.may_upload)

    def service(self) -> None:
        self.has_been_served, self.has_unread_body = True, self.requests[0].is_cut_short
        super().service()

    def received(self, data: bytes) -> bool:
        return self.discarding_since is None and bool(super().received(data))

    def handle_close(self) -> None:
        # Closing over unread bytes resets the connection, and the client would never see its 413.
        if self.has_unread_body and self.will_close and self.discarding_since is None:
            with contextlib.suppress(OSError):
                self.socket.shutdown(socket.SHUT_WR)
                self.will_close, self.discarding_since = False, time.time()
                return
        super().handle_close()

    def close_if_too_slow(self, now: float) -> None:
        overdue = now - settings.CLIENT_TIMEOUT_SECONDS
        if self.requests or self.total_outbufs_len:
            return
        if self.request:
            # Every byte earns the client some time, but never a longer pause.
            earned = self.request.began + self.request.body_bytes_received / SLOWEST_BYTES_A_SECOND
            if min(earned, self.last_activity) < overdue:
                with contextlib.suppress(OSError):
                    self.socket.send(_TIMED_OUT)
                self.handle_close()
        elif (self.discarding_since or (now if self.has_been_served else self.creation_time)) < overdue:
            self.handle_close()
