"""The socket that the server answers on."""

import errno
import socket
import time

from django.core.management.base import CommandError

# A server that was just killed may hold the port a moment longer.
_PATIENCE_SECONDS = 2


def listen(host: str, port: int) -> socket.socket:
    """The host `::` means every address: IPv4 and, where the machine has it, IPv6."""
    both = host == "::" and socket.has_dualstack_ipv6()
    host = "0.0.0.0" if host == "::" and not both else host
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while True:
        try:
            listener = socket.create_server((host, port), family=family, backlog=2048, dualstack_ipv6=both)
        except OverflowError:
            raise CommandError("--port must be from 0 to 65535.") from None
        except OSError as error:
            if error.errno != errno.EADDRINUSE:
                raise CommandError(f"Cannot listen on {host}, port {port}: {error.strerror}.") from None
            if time.monotonic() > deadline:
                raise CommandError(
                    f"Port {port} is in use. Stop what uses it, or choose another with --port."
                ) from None
            time.sleep(0.1)
        else:
            listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            return listener


def address_of(listener: socket.socket) -> str:
    """What to type into a browser on this machine."""
    host, port = listener.getsockname()[:2]
    host = "127.0.0.1" if host in ("0.0.0.0", "::") else host
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
