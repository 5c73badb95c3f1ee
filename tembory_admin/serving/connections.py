"""Gunicorn's threaded worker, changed so that no thread waits on a slow client.

Gunicorn gives a connection a thread at its first byte, and its main loop blocks while one closes. Here the main loop
does both kinds of waiting without blocking, and a thread gets a request only once it has arrived.
"""

import contextlib
import os
import re
import selectors
import signal
import socket
import struct
import time
from collections.abc import Callable
from concurrent.futures import Future
from types import FrameType

from django.conf import settings
from gunicorn.http.body import ChunkedReader
from gunicorn.http.errors import ParseException
from gunicorn.http.message import Request
from gunicorn.http.unreader import SocketUnreader
from gunicorn.workers.gthread import TConn, ThreadWorker

# A longer request goes to a thread at this point, and must then keep up the pace below.
GATHERED_BYTES = 256 * 1024
SLOWEST_BYTES_A_SECOND = 16 * 1024
_LENGTH = re.compile(rb"\r\ncontent-length:[ \t]*(\d{1,18})")
_TIMED_OUT = b"HTTP/1.1 408 Request Timeout\r\nConnection: close\r\nContent-Length: 0\r\n\r\n"


def arrival(received: bytes | bytearray) -> tuple[bool, bool]:
    """Whether a request is ready for a thread, and whether all of it is here. Gunicorn does the real parsing."""
    head_end = received.find(b"\r\n\r\n")
    long = len(received) >= GATHERED_BYTES
    if head_end < 0:
        return long, False
    head, body_bytes = received[:head_end].lower(), len(received) - head_end - 4
    declared = int(match[1]) if (match := _LENGTH.search(head)) else 0
    if b"\r\ntransfer-encoding:" in head:
        whole = body_bytes > 0 and received.endswith(b"0\r\n\r\n")
    else:
        whole = body_bytes >= declared
    return whole or long or declared > settings.MAX_BODY_BYTES or b"\r\nexpect:" in head, whole


class PacedReader(SocketUnreader):  # type: ignore[misc]
    """Reads the rest of a long body. Every byte earns the client some time, and waiting spends it."""

    def __init__(self, sock: socket.socket) -> None:
        super().__init__(sock)
        self.allowance = float(settings.CLIENT_TIMEOUT_SECONDS)

    def chunk(self, size_hint: int | None = None) -> bytes:
        started = time.monotonic()
        data: bytes = super().chunk(size_hint)
        self.allowance += len(data) / SLOWEST_BYTES_A_SECOND - (time.monotonic() - started)
        if self.allowance < 0:
            raise TimeoutError("The client is sending too slowly.")
        return data


class _Chunks:
    """Reports bad framing as the read error that an application expects."""

    def __init__(self, reader: ChunkedReader) -> None:
        self._reader = reader

    def read(self, size: int) -> bytes:
        try:
            return bytes(self._reader.read(size))
        except ParseException as error:
            raise OSError("The body is badly chunked.") from error


class PatientWorker(ThreadWorker):  # type: ignore[misc]
    alive: bool
    nr_conns: int

    def init_process(self) -> None:
        # Oldest first: each connection's deadline, and what has arrived of its next request.
        self.watched: dict[TConn, tuple[float, bytearray]] = {}
        super().init_process()

    def init_signals(self) -> None:
        super().init_signals()
        signal.signal(signal.SIGINT, self._interrupted)

    def set_accept_enabled(self, enabled: bool) -> None:
        super().set_accept_enabled(enabled and self.alive)
        if not self.alive:
            # Refusing at once lets a client or a proxy try elsewhere while the last requests finish.
            for listener in self.sockets:
                listener.close()

    def is_parent_alive(self) -> bool:
        if self.ppid and self.ppid != os.getppid():
            os._exit(1)  # The master was killed. Free the port for its successor at once.
        return True

    def enqueue_req(self, conn: TConn) -> None:
        if not conn.initialized:
            conn.init()
            conn.parser.unreader = PacedReader(conn.sock)
            for option in (socket.SO_RCVTIMEO, socket.SO_SNDTIMEO):
                conn.sock.setsockopt(socket.SOL_SOCKET, option, struct.pack("ll", settings.CLIENT_TIMEOUT_SECONDS, 0))
        conn.sock.setblocking(False)
        self._gather(conn, bytearray(conn.parser.unreader.take_buffered()))

    def handle_request(self, req: Request, conn: TConn) -> bool:
        if not conn.arrived_whole:
            req.force_close()  # Otherwise this thread would wait for whatever the view left unread.
        if isinstance(req.body.reader, ChunkedReader):
            req.body.reader = _Chunks(req.body.reader)
        return bool(super().handle_request(req, conn))

    def finish_request(self, conn: TConn, fs: "Future[bool]") -> None:
        if not fs.cancelled() and not fs.exception() and fs.result():
            super().finish_request(conn, fs)
            return
        # Closing over unread bytes resets the connection, and the client would never see its 413.
        try:
            conn.sock.setblocking(False)
            conn.sock.shutdown(socket.SHUT_WR)
            self._watch(conn, bytearray(), lambda: self._discard(conn))
        except OSError:
            self._close(conn)

    def murder_pending(self) -> None:
        now = time.monotonic()
        for conn, (deadline, received) in list(self.watched.items()):
            if deadline <= now or not (self.alive or received):
                if received:
                    with contextlib.suppress(OSError):
                        conn.sock.send(_TIMED_OUT)
                self._close(conn)
            elif self.alive:
                return

    def _gather(self, conn: TConn, received: bytearray) -> None:
        data = _receive(conn.sock)
        received += data or b""
        ready, conn.arrived_whole = arrival(received)
        if ready:
            self._unwatch(conn)
            conn.parser.unreader.allowance = settings.CLIENT_TIMEOUT_SECONDS
            conn.parser.unreader.unread(received)
            super().enqueue_req(conn)
        elif data == b"":
            self._close(conn)
        elif conn not in self.watched:
            self._watch(conn, received, lambda: self._gather(conn, received))

    def _discard(self, conn: TConn) -> None:
        if _receive(conn.sock) == b"":
            self._close(conn)

    def _watch(self, conn: TConn, received: bytearray, on_data: Callable[[], None]) -> None:
        self.poller.register(conn.sock, selectors.EVENT_READ, lambda _: on_data())
        self.watched[conn] = (time.monotonic() + settings.CLIENT_TIMEOUT_SECONDS, received)

    def _unwatch(self, conn: TConn) -> None:
        if self.watched.pop(conn, None):
            self.poller.unregister(conn.sock)

    def _close(self, conn: TConn) -> None:
        self._unwatch(conn)
        self.nr_conns -= 1
        conn.close()

    def _interrupted(self, number: int, frame: FrameType | None) -> None:
        if not self.alive:
            os._exit(130)  # A second Ctrl+C does not wait.
        self.handle_exit(number, frame)


def _receive(sock: socket.socket) -> bytes | None:
    """What has arrived: None for nothing yet, and empty once the client has gone."""
    try:
        return sock.recv(64 * 1024)
    except BlockingIOError:
        return None
    except OSError:
        return b""
