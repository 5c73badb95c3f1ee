"""A loopback TCP proxy, so that a test can cut a service off without touching the service."""

import socket
import threading
from contextlib import suppress
from urllib.parse import urlsplit

_PORTS = {"postgresql": 5432, "postgres": 5432, "redis": 6379, "amqp": 5672}


class Proxy:
    def __init__(self, service_url):
        parts = urlsplit(service_url)
        self._target = (parts.hostname, parts.port or _PORTS[parts.scheme])
        self._listener = socket.create_server(("127.0.0.1", 0))
        self._sockets = []
        self._open = True
        self._lock = threading.Lock()
        self.address = f"127.0.0.1:{self._listener.getsockname()[1]}"

    def __enter__(self):
        threading.Thread(target=self._accept, daemon=True).start()
        return self

    def __exit__(self, *_):
        self.cut()
        _hang_up(self._listener)

    def in_front_of(self, url):
        parts = urlsplit(url)
        user, at, _ = parts.netloc.rpartition("@")
        return parts._replace(netloc=f"{user}{at}{self.address}").geturl()

    def cut(self):
        """Drops every connection, and each new one, until `restore`."""
        with self._lock:
            self._open = False
            while self._sockets:
                _hang_up(self._sockets.pop())

    def restore(self):
        self._open = True

    def _accept(self):
        with suppress(OSError):
            while True:
                client, _ = self._listener.accept()
                with self._lock:
                    if not self._open:
                        _hang_up(client)
                        continue
                    service = socket.create_connection(self._target)
                    self._sockets += [client, service]
                for ends in ((client, service), (service, client)):
                    threading.Thread(target=_relay, args=ends, daemon=True).start()


def _relay(source, destination):
    with suppress(OSError):
        destination.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        while data := source.recv(65536):
            destination.sendall(data)
    _hang_up(destination)


def _hang_up(sock):
    with suppress(OSError):
        sock.shutdown(socket.SHUT_RDWR)
    sock.close()
