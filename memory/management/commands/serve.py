import gc
import os
import socket
import sys
from argparse import ArgumentParser
from collections.abc import Callable
from importlib import import_module
from typing import Any

from django.conf import settings
from django.core.management.base import BaseCommand
from django.db import connection
from django.urls import get_resolver

from memory.management import background
from memory.services.access import key_use, members, uploads
from memory.services.demo import add_demo
from memory.services.jobs import dispatch, runner
from memory.services.reports import metrics
from tembory_admin import __version__, container, schema
from tembory_admin.middleware import request_answered
from tembory_admin.serving.listener import address_of, listen
from tembory_admin.serving.processes import run_processes
from tembory_admin.serving.server import serve

_JOB_GRACE_SECONDS = 3
# After each query, a turn waits this long for a busy thread to let it run. Python's 5 ms would add up to a second.
_SWITCH_SECONDS = 0.0005
# A load makes a few thousand objects and frees them all. Python would stop to look at them every 700.
_OBJECTS_BETWEEN_COLLECTIONS = 10_000


class Command(BaseCommand):
    help = "Run the web server and, with no broker set, the worker and beat."
    requires_system_checks = ()

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--host", default="127.0.0.1", help="The address to listen on. :: is all of them.")
        parser.add_argument(
            "--port", type=int, default=os.environ.get("PORT") or 8000, help="PORT, or 8000. 0 takes any free port."
        )
        parser.add_argument("--demo", action="store_true", help="Add a sample project, once.")

    def handle(self, *args: Any, host: str, port: int, demo: bool, **options: Any) -> None:
        listener = listen(host, port)
        settings.SITE_URL = settings.PUBLIC_URL or address_of(listener)
        container.note_port(listener.getsockname()[1])
        schema.prepare(if_old="migrate")
        # Nothing that starts a thread may run before the web processes are forked.
        with dispatch.withheld():
            first_account_path = members.prepare_first_account()
            if demo:
                add_demo()
            if not settings.BROKER_URL:
                runner.release_leases()
        metrics.prepare()
        request_answered.connect(_observe)
        application = import_module("tembory_admin.wsgi").application
        get_resolver().reverse_dict  # noqa: B018 (imports every view now, not during the first request)
        self._announce(listener, first_account_path)
        _leave_database()
        # What is loaded by now lives as long as the process: the collector need not walk it in mid-request.
        gc.freeze()
        gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
        sys.setswitchinterval(_SWITCH_SECONDS)
        os.umask(0o077)

        def answer(should_stop: Callable[[], bool]) -> None:
            if not settings.BROKER_URL:
                background.start(beat=True)
            serve(application, listener, should_stop=should_stop, may_upload=uploads.may_upload)
            key_use.write_key_use()
            background.stop_and_exit(wait_seconds=_JOB_GRACE_SECONDS)

        run_processes(answer, count=settings.WEB_PROCESSES, listener=listener)

    def _announce(self, listener: socket.socket, first_account_path: str | None) -> None:
        address = settings.SITE_URL
        store = f"PostgreSQL, in {connection.settings_dict['NAME']}" if settings.DATABASE_URL else settings.DATA_DIR
        lines = [f"Tembory Admin {__version__} is at {address}", f"Data is kept in {store}."]
        if settings.PUBLIC_URL:
            lines.append(f"Listening on {address_of(listener)}")
        if settings.BROKER_URL:
            lines.append("A broker is set, so background work needs `tembory worker --beat`.")
        if first_account_path:
            lines += ["", "Create the first account with this one-time link:", f"  {address}{first_account_path}"]
        self.stdout.write("\n".join([*lines, "", ""]))
        self.stdout.flush()


def _observe(*, route: str, status: int, seconds: float, **_: object) -> None:
    metrics.observe_request(route=route, status=status, seconds=seconds)


def _leave_database() -> None:
    connection.close()
    if connection.vendor == "postgresql":
        connection.close_pool()  # type: ignore[attr-defined]
