"""The queries of load, save and the report, and how much the database does to answer them."""

from contextlib import contextmanager
from datetime import timedelta

import pytest
from django.db import connection
from django.utils import timezone

from memory.models.executions import Execution
from memory.models.storage import sql
from memory.models.threads import Thread
from memory.models.tool_events import FactEntry, ToolEvent
from memory.services.reports.client_report import Days, report
from memory.services.threads import totals
from tests.benchmarks.workload import make_turn

TURNS = 60


@contextmanager
def watching():
    """Collects the statements, and the work: steps of SQLite's engine, or index entries and rows on PostgreSQL."""
    seen = {"queries": [], "work": 0}

    def note(execute, query, *rest):
        if "SAVEPOINT" not in query and "memory_keyuse" not in query:
            seen["queries"].append(query)
        return execute(query, *rest)

    def step():
        seen["work"] += 1

    def rows_read():
        ours = "SELECT oid FROM pg_class WHERE relnamespace='public'::regnamespace"
        return int(sql.rows(f"SELECT sum(pg_stat_get_xact_tuples_returned(oid)) FROM ({ours}) ours")[0][0])

    if connection.vendor == "sqlite":
        connection.connection.set_progress_handler(step, 10)
    else:
        seen["work"] = -rows_read()
    with connection.execute_wrapper(note):
        yield seen
    if connection.vendor == "sqlite":
        connection.connection.set_progress_handler(None, 0)
    else:
        seen["work"] += rows_read()


def play(api, thread, number):
    turn = make_turn("same words", number) | {"threadId": thread, "runId": "one long n8n execution"}
    with watching() as load:
        loaded = api.load(**{name: turn[name] for name in ("threadId", "runId", "input")})
    with watching() as save:
        api.save(**turn, id=loaded["id"])
    return load, save


def lengthen(name, turns):
    """Repeats the thread's first turn, with its calls and facts, until the thread has this many."""
    thread = Thread.objects.get(external_id=name)
    first = thread.executions.get(turn=1)
    numbers = f"WITH RECURSIVE n(i) AS (SELECT 2 UNION ALL SELECT i+1 FROM n WHERE i<{turns}) SELECT i FROM n"
    public_id = "gen_random_uuid()" if connection.vendor == "postgresql" else "lower(hex(randomblob(16)))"
    execution = f"(SELECT id FROM memory_execution WHERE thread_id={thread.pk} AND turn=i)"
    replaced = {"turn": "i", "public_id": public_id, "execution_id": execution}
    for model, key in ((Execution, "id"), (ToolEvent, "execution_id"), (FactEntry, "execution_id")):
        columns = [field.column for field in model._meta.concrete_fields if not field.primary_key]
        table, values = model._meta.db_table, ", ".join(replaced.get(column, f'"{column}"') for column in columns)
        names = ", ".join(f'"{column}"' for column in columns)
        sql.rows(f"INSERT INTO {table} ({names}) SELECT {values} FROM ({numbers}) n, {table} WHERE {key}={first.pk}")
    Thread.objects.filter(pk=thread.pk).update(last_turn=turns, unindexed_from=None)


@pytest.fixture
def grown(api):
    def grow(name, turns):
        play(api, name, 0)
        lengthen(name, turns)
        return play(api, name, 1)

    return grow


def test_load_and_save_run_a_fixed_number_of_queries(grown):
    counts = [len(request["queries"]) for request in grown("t", TURNS)]
    assert counts == [14, 12]


def test_a_thread_of_20_000_messages_costs_what_one_that_just_fills_the_budget_does(grown):
    short, long = grown("short", 1_100), grown("long", 10_000)
    for in_short, in_long in zip(short, long, strict=True):
        assert in_long["queries"] == in_short["queries"]
        assert 0 < in_long["work"] < 1.5 * in_short["work"]


@pytest.mark.skipif(connection.vendor != "sqlite", reason="PostgreSQL plans by statistics, which a test's store lacks")
def test_the_report_s_work_does_not_grow_with_its_conversations(api, project):
    work, today = [], timezone.now().date()
    for batch in range(2):
        for number in range(40):
            api.save(threadId=f"{batch}-{number}", input="Oi", output="Olá")
        totals.count_executions()
        with watching() as seen:
            counted = report(project, Days(today - timedelta(days=2), today + timedelta(days=2))).conversations
        assert counted == 40 * (batch + 1)
        work.append(seen["work"])
    assert work[1] <= 1.1 * work[0]
