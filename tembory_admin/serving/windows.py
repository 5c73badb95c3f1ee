"""Serving through waitress, where gunicorn does not run."""

import socket
from collections.abc import Callable
from wsgiref.types import WSGIApplication

import waitress
from django.conf import settings


def serve(
    application: WSGIApplication, listener: socket.socket, *, started: Callable[[], None], stopping: Callable[[], None]
) -> None:
    server = waitress.create_server(
        application,
        sockets=[listener],
        threads=settings.WEB_THREADS,
        max_request_body_size=settings.MAX_IMPORT_BYTES,
        clear_untrusted_proxy_headers=False,
    )
    started()
    server.run()
    stopping()
