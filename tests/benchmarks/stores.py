"""Stores to measure. A seed is played through the real server; larger stores are copies of its rows, made in SQL."""

import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import closing, contextmanager
from datetime import UTC, datetime, timedelta

import sqlcipher3
from django.apps import apps
from django.db import models

from memory.engine.agents.topics import TOPICS
from tests.benchmarks.workload import Client, make_turn
from tests.support.server import ROOT, Deployment, wait_until

ADMIN = {"ADMIN_USER": "bench", "ADMIN_PASSWORD": "correct horse battery"}
SEED_THREADS, SEED_TURNS = 100, 20
SEED_EXECUTIONS = SEED_THREADS * SEED_TURNS
# Work that is waiting, as opposed to history.
_NOT_COPIED = {"Job", "QuietCheck", "SummaryRequest"}


class Store(Deployment):
    """A deployment with no rate limit to speak of."""

    def __init__(self, postgres="", broker="", program=None):
        super().__init__(postgres=postgres, broker=broker, program=program, RATE_LIMIT=10**7, **ADMIN)

    def environment(self, **variables):
        environment = super().environment(**variables)
        environment.pop("PYTHONDONTWRITEBYTECODE", None)
        return environment

    def copy_tables(self):
        """Another commit's program makes its own tables."""

    def connect(self):
        if not (key := self.variables.get("STORE_KEY")):
            return super().connect()
        connection = sqlcipher3.connect(self.data_dir / "tembory.sqlite3", timeout=60, isolation_level=None)
        connection.execute(f"PRAGMA key=\"x'{key}'\"")
        return connection

    def copy_of(self, seed):
        shutil.copytree(seed.data_dir, self.data_dir)
        if self.postgres:
            self.run("transfer")
        return self

    def settle(self):
        """Waits for what saves leave to the background: summaries, the search index and the roll-ups."""
        self.wait_for_jobs()
        behind = (
            "SELECT 1 FROM memory_thread WHERE unindexed_from IS NOT NULL "
            "UNION ALL SELECT 1 FROM memory_execution WHERE needs_counting LIMIT 1"
        )
        wait_until(lambda: not self.rows(behind), "the index and the roll-ups", seconds=7200)

    def bytes_used(self):
        if self.postgres:
            self.rows("VACUUM")
            return self.rows("SELECT pg_database_size(current_database())")[0][0]
        self.rows("PRAGMA wal_checkpoint(TRUNCATE)")
        return os.path.getsize(self.data_dir / "tembory.sqlite3")


@contextmanager
def program_at(commit):
    """The command of another commit, with the libraries that it pinned."""
    with tempfile.TemporaryDirectory(prefix="tembory-") as folder:
        archive = subprocess.run(["git", "archive", commit], cwd=ROOT, capture_output=True, check=True).stdout
        subprocess.run(["tar", "-x"], input=archive, cwd=folder, check=True)
        install = ["make", ".venv/run.installed", "VENV=.venv", f"PYTHON={sys.executable}"]
        subprocess.run(install, cwd=folder, capture_output=True, check=True)
        yield [f"{folder}/.venv/bin/python", f"{folder}/manage.py"]


def play_seed(store):
    """Fills an empty store with a month of threads, and returns its key."""
    key, server = store.key("salon"), store.serve()
    client, now = Client(server.port, key), datetime.now(UTC)
    for thread in range(SEED_THREADS):
        began = now - timedelta(days=30) * (1 - thread / SEED_THREADS)
        for number in range(SEED_TURNS):
            more = {"contactId": f"contact-{thread}", "at": (began + timedelta(minutes=number)).isoformat()}
            client.play(f"seed-{thread}", number, tags=["vip"] if thread % 10 == 0 else [], **more)
    store.settle()
    server.stop()
    return key


def play_thread(client, thread, turns):
    """Saves alone are quicker, and leave the same thread behind for the next load."""
    for number in range(turns):
        client.post("save", make_turn(thread, number))


def multiply(store, executions):
    """Grows a copy of the seed to this many executions. Each copy has its own threads, contacts and ids."""
    copied = _copied_models()
    highest = {model: store.rows(f"SELECT max({model._meta.pk.column}) FROM {_table(model)}")[0][0] for model in copied}
    statements = [_copy_statement(model, highest, bool(store.postgres)) for model in copied if highest[model]]
    copies = executions // SEED_EXECUTIONS
    with closing(store.connect()) as connection:
        # The copies are whole by construction, and a crash here costs only a rerun.
        fast = ["SET session_replication_role=replica", "SET synchronous_commit=off", "SET maintenance_work_mem='1GB'"]
        for setting in fast if store.postgres else ["PRAGMA synchronous=OFF", "PRAGMA cache_size=-2000000"]:
            connection.execute(setting)
        indexes = _drop_indexes(connection, copied) if store.postgres else []
        for first in range(1, copies, 25):
            connection.execute("BEGIN")
            for copy in range(first, min(first + 25, copies)):
                for statement in statements:
                    connection.execute(statement.format(copy=copy))
            connection.execute("COMMIT")
        connection.execute(f"UPDATE memory_rollup SET count=count*{copies}, total=total*{copies}")
        if store.postgres:
            for definition in indexes:
                connection.execute(definition)
            for model in copied:
                if model._meta.auto_field and highest[model]:
                    sequence = f"pg_get_serial_sequence('{_table(model)}', 'id')"
                    connection.execute(f"SELECT setval({sequence}, {highest[model] * copies})")
            connection.execute("VACUUM ANALYZE")
    assert store.rows("SELECT count(*) FROM memory_execution") == [(executions,)]
    return store


def scatter(store):
    """Gives every five turns of a thread a topic and another moment of the seed, so that customers come back.

    The totals are emptied, and the server's worker counts every turn anew.
    """
    draw = "(memory_execution.thread_id * 7919 + memory_execution.turn / 5 * 104729) % 1000003"
    moment = f"SELECT at FROM memory_execution AS seed WHERE seed.id = 1 + {draw} % {SEED_EXECUTIONS}"
    topics = " ".join(f"WHEN {place} THEN '{topic}'" for place, topic in enumerate(TOPICS))
    with closing(store.connect()) as connection:
        connection.execute("DELETE FROM memory_rollup")
        connection.execute(
            f"UPDATE memory_execution SET at = CASE WHEN id > {SEED_EXECUTIONS} THEN ({moment}) ELSE at END, "
            f"topic = CASE {draw} % {len(TOPICS)} {topics} END, handed_off = {draw} % 53 = 0, "
            f"counted = CAST('[]' AS {'BYTEA' if store.postgres else 'BLOB'}), needs_counting = TRUE"
        )
    return store


def _drop_indexes(connection, copied):
    """Returns their definitions. PostgreSQL builds an index many times faster than it grows one."""
    query = "SELECT indexname, indexdef FROM pg_indexes WHERE tablename=ANY(%s) AND indexdef NOT LIKE '%%UNIQUE%%'"
    indexes = connection.execute(query, [[_table(model) for model in copied]]).fetchall()
    for name, _ in indexes:
        connection.execute(f'DROP INDEX "{name}"')
    return [definition for _, definition in indexes]


def _table(model):
    return model._meta.db_table


def _copied_models():
    """Contacts, threads, and every table that hangs from them."""
    found = [apps.get_model("memory", name) for name in ("Contact", "Thread")]
    for parent in found:
        for model in apps.get_app_config("memory").get_models():
            hangs = any(field.related_model is parent for field in model._meta.concrete_fields)
            if hangs and model not in found and model.__name__ not in _NOT_COPIED:
                found.append(model)
    return found


def _copy_statement(model, highest, is_postgres):
    def copy_of(field):
        column, owner = f'"{field.column}"', field.related_model or (model if field.primary_key else None)
        if highest.get(owner):
            return f"{column} + {highest[owner]} * {{copy}}"
        if isinstance(field, models.UUIDField):
            return "gen_random_uuid()" if is_postgres else "lower(hex(randomblob(16)))"
        if (model.__name__, field.name) == ("Thread", "key"):
            return f"substr({column}, 1, 26) || '-{{copy}}'"
        if field.name in ("external_id", "run_id"):
            return f"CASE WHEN {column}='' THEN '' ELSE {column} || '-{{copy}}' END"
        if (model.__name__, field.name) == ("Passage", "words"):
            other = f"thread_id + {highest[apps.get_model('memory', 'Thread')]} * {{copy}}"
            return f"replace({column}, '_t' || thread_id, '_t' || ({other}))"
        return column

    fields, table = model._meta.concrete_fields, _table(model)
    columns, values = ", ".join(f'"{field.column}"' for field in fields), ", ".join(map(copy_of, fields))
    return (
        f"INSERT INTO {table} ({columns}) SELECT {values} FROM {table} WHERE {model._meta.pk.column}<={highest[model]}"
    )
