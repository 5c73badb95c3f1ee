"""Serving through gunicorn."""

import contextlib
import logging
import resource
import socket
from collections.abc import Callable
from wsgiref.types import WSGIApplication

from django.conf import settings
from gunicorn.app.base import BaseApplication
from gunicorn.config import Config
from gunicorn.glogging import Logger

from tembory_admin.serving.connections import PatientWorker

_CONNECTIONS = 1000
_SPARE_FILES = 150


def serve(
    application: WSGIApplication, listener: socket.socket, *, started: Callable[[], None], stopping: Callable[[], None]
) -> None:
    """Answers until told to stop. `started` and `stopping` are called in every process that answers."""
    options = {
        "worker_class": PatientWorker,
        "logger_class": _Log,
        "workers": settings.WEB_PROCESSES,
        "threads": settings.WEB_THREADS,
        "worker_connections": _most_connections(),
        # Longer than proxies and Node keep an idle connection, so that they never reuse one as it closes.
        "keepalive": 75,
        "graceful_timeout": 20,
        "timeout": 120,
        "limit_request_line": 8190,
        "sendfile": False,
        "umask": 0o077,
        "control_socket_disable": True,
        "post_worker_init": lambda _worker: started(),
    }
    if settings.WEB_PROCESSES > 1:
        options["bind"] = f"fd://{listener.detach()}"
        options["worker_exit"] = lambda _master, worker: stopping() if worker.booted else None
        _Application(application, options).run()
    else:
        # One process needs no master, which would double the memory and could leave an orphan.
        server = _Application(application, options)
        PatientWorker(1, 0, [listener], server, server.cfg.timeout, server.cfg, _Log(server.cfg)).init_process()
        stopping()


class _Application(BaseApplication):  # type: ignore[misc]
    def __init__(self, application: WSGIApplication, options: dict[str, object]) -> None:
        self.application, self.options = application, options
        super().__init__()

    def load_config(self) -> None:
        for name, value in self.options.items():
            self.cfg.set(name, value)

    def load(self) -> WSGIApplication:
        return self.application


class _Log(Logger):  # type: ignore[misc]
    """Sends gunicorn's lines to the server's own log."""

    def setup(self, cfg: Config) -> None:
        super().setup(cfg)
        self.error_log.handlers.clear()
        self.error_log.propagate = True
        self.error_log.setLevel(logging.WARNING)


def _most_connections() -> int:
    """As many as the limit on open files allows, after raising it where the system lets us."""
    wanted = _CONNECTIONS + _SPARE_FILES + 3 * settings.WEB_THREADS
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if 0 <= soft < wanted:
        with contextlib.suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (min(wanted, hard) if hard >= 0 else wanted, hard))
        soft = resource.getrlimit(resource.RLIMIT_NOFILE)[0]
        return max(2 * int(settings.WEB_THREADS), _CONNECTIONS - int(wanted - soft))
    return _CONNECTIONS
