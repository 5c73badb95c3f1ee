"""Real `tembory` processes on a store of their own.

    with Deployment(SLM_URL=model.url, SLM_MODEL="m") as deployment:   # keywords are TEMBORY_* variables
        key = deployment.key("salon")
        server = deployment.serve()
        status, reply = server.post("/api/v1/load", {"threadId": "1"}, key=key)

The store is SQLite with the embedded worker, or a new database on the PostgreSQL in TEMBORY_TEST_DATABASE_URL. With
TEMBORY_TEST_BROKER_URL, `serve` also starts a worker. `embedded=True` ignores both. Everything is removed on leaving.
"""

import atexit
import http.client
import json
import os
import re
import secrets
import shutil
import signal
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import closing, suppress
from functools import cache
from pathlib import Path
from urllib.parse import urlsplit

import pytest

ROOT = Path(__file__).resolve().parents[2]
POSTGRES_URL = os.environ.get("TEMBORY_TEST_DATABASE_URL", "")
BROKER_URL = os.environ.get("TEMBORY_TEST_BROKER_URL", "")


def wait_until(condition, what="the condition", seconds=90):
    """The first true value of `condition()`. The limit only ends a test that would hang."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"Gave up waiting for {what}."
        time.sleep(0.03)
    return value


class Process:
    def __init__(self, command, environment, folder):
        descriptor, path = tempfile.mkstemp(suffix=".log", dir=folder)
        self.log_path = Path(path)
        self.popen = subprocess.Popen(
            command, env=environment, cwd=folder, stdout=descriptor, stderr=descriptor, start_new_session=True
        )
        self.pid = self.popen.pid
        os.close(descriptor)

    @property
    def log(self):
        return self.log_path.read_text()

    def wait_for_output(self, pattern):
        def found():
            ended = self.popen.poll() is not None
            match = re.search(pattern, self.log)
            assert match or not ended, f"The process ended:\n{self.log}"
            return match

        return wait_until(found, f"{pattern!r} in {self.log_path}")

    def stop(self):
        """SIGTERM, and the exit status."""
        self.popen.terminate()
        return self.popen.wait(60)

    def kill(self):
        """`kill -9` of this process alone."""
        self.popen.kill()
        self.popen.wait()


class Server(Process):
    def wait_until_serving(self):
        self.port = int(self.wait_for_output(r"(?:is at http://|Listening on )\S+:(\d+)\b")[1])
        self.url = f"http://127.0.0.1:{self.port}"
        assert self.get("/healthz")[0] == 200, self.log

    def connect(self):
        return http.client.HTTPConnection("127.0.0.1", self.port, timeout=90)

    def request(self, method, path, body=None, *, key="", headers=None):
        """The status, and the reply: parsed if it is JSON, else as text."""
        headers = {**({"Authorization": f"Bearer {key}"} if key else {}), **(headers or {})}
        if isinstance(body, dict | list):
            body, headers = json.dumps(body).encode(), {"Content-Type": "application/json", **headers}
        with closing(self.connect()) as connection:
            connection.request(method, path, body, headers)
            response = connection.getresponse()
            text = response.read().decode(errors="replace")
        is_json = response.getheader("Content-Type", "").startswith("application/json")
        return response.status, json.loads(text) if is_json else text

    def get(self, path, **options):
        return self.request("GET", path, **options)

    def post(self, path, body, **options):
        return self.request("POST", path, body, **options)


class Deployment:
    def __init__(self, *, embedded=False, postgres=POSTGRES_URL, broker=BROKER_URL, program=None, **variables):
        self.postgres, self.broker = ("", "") if embedded else (postgres, broker)
        self.program = program or [sys.executable, str(ROOT / "manage.py")]
        self.folder = Path(tempfile.mkdtemp(prefix="tembory-"))
        self.data_dir = self.folder / "data"
        self.name = f"tembory_test_{secrets.token_hex(6)}"
        self.variables = {"DATA_DIR": self.data_dir, "BACKUPS_KEPT": 0, **variables}
        self.other_variables, self.processes, self.workers = {}, [], []
        if self.postgres:
            self._administer(f"CREATE DATABASE {self.name}")
            self.database_url = urlsplit(self.postgres)._replace(path=f"/{self.name}").geturl()
            self.variables.setdefault("DATABASE_URL", self.database_url)
        if self.broker:
            self.variables = {"BROKER_URL": self.broker, "QUEUE": self.name, **self.variables}

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in self.processes:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)
            process.popen.wait()
        if self.postgres:
            self._administer(f"DROP DATABASE {self.name} WITH (FORCE)")
        if self.broker:
            self._delete_queue()
        shutil.rmtree(self.folder)

    def environment(self, **variables):
        inherited = {name: value for name, value in os.environ.items() if not name.startswith(("TEMBORY_", "DJANGO_"))}
        inherited |= self.other_variables
        return inherited | {f"TEMBORY_{name}": str(value) for name, value in (self.variables | variables).items()}

    def run(self, *arguments, check=True, **variables):
        command = [*self.program, *map(str, arguments)]
        environment = self.environment(**variables)
        done = subprocess.run(command, env=environment, cwd=self.folder, capture_output=True, text=True, timeout=3600)
        assert not (check and done.returncode), done.stderr
        return done

    def copy_tables(self):
        """Creating the tables takes seconds, so a store that has none yet gets a copy of them."""
        if self.processes or self.data_dir.exists():
            return
        template = _template(self.postgres)
        if self.postgres:
            self._administer(f"DROP DATABASE {self.name} WITH (FORCE)")
            self._administer(f"CREATE DATABASE {self.name} TEMPLATE {template.name}")
        else:
            self.data_dir.mkdir(mode=0o700)
            for file in template.data_dir.glob("tembory.sqlite3*"):
                shutil.copy(file, self.data_dir)

    def key(self, project="salon", permissions="memory,read,manage"):
        self.copy_tables()
        return self.run("key", "create", "--project", project, "--permissions", permissions).stdout.strip()

    def start(self, *arguments, kind=Process, **variables):
        process = kind([*self.program, *map(str, arguments)], self.environment(**variables), self.folder)
        self.processes.append(process)
        return process

    def serve(self, *arguments, port=0, with_worker=True, **variables):
        server = self.start("serve", "--port", port, *arguments, kind=Server, **variables)
        if self.broker and with_worker and not self.workers:
            self.worker("--beat", **variables)
        server.wait_until_serving()
        return server

    def worker(self, *arguments, **variables):
        self.workers.append(self.start("worker", *arguments, **variables))
        self.workers[-1].wait_for_output("The worker is running")
        return self.workers[-1]

    def connect(self):
        """A connection to the store that commits each statement."""
        if self.postgres:
            import psycopg

            return psycopg.connect(self.database_url, autocommit=True)
        return sqlite3.connect(self.data_dir / "tembory.sqlite3", timeout=60, isolation_level=None)

    def rows(self, query):
        with closing(self.connect()) as connection:
            cursor = connection.execute(query)
            return cursor.fetchall() if cursor.description else []

    def wait_for_jobs(self):
        """Until no job is running or waiting."""
        waiting = "SELECT 1 FROM memory_job WHERE status IN ('pending', 'running') LIMIT 1"
        wait_until(lambda: not self.rows(waiting), "the jobs to finish")

    def _administer(self, statement):
        import psycopg

        with psycopg.connect(urlsplit(self.postgres)._replace(path="/postgres").geturl(), autocommit=True) as admin:
            admin.execute(statement)

    def _delete_queue(self):
        from kombu import Connection, Exchange, Queue

        with Connection(self.broker) as connection:
            queue = Queue(self.name, Exchange(self.name), self.name)(connection.default_channel)
            queue.declare()
            queue.delete()
            queue.exchange.delete()


def embedded_deployment(**options):
    """For a test of the embedded store alone, which a run on PostgreSQL would only repeat."""
    if POSTGRES_URL:
        pytest.skip("about the embedded store")
    return Deployment(embedded=True, **options)


@cache
def _template(postgres):
    template = Deployment(postgres=postgres, broker="")
    atexit.register(template.__exit__)
    template.run("migrate")
    return template
