"""Each folder here was written by that release, and is never made again: a backup, and its export."""

import gzip
import json
import sqlite3
import zipfile
from contextlib import closing
from pathlib import Path

import pytest

from tests.benchmarks.workload import Client
from tests.support.server import Deployment, embedded_deployment
from tests.support.traffic import export, records, restore

FILES = Path(__file__).parent / "first"
EXPORT = gzip.decompress((FILES / "export.jsonl.gz").read_bytes())
SECOND = Path(__file__).parent / "second"
THIRD = Path(__file__).parent / "third"
THIRD_EXPORT = gzip.decompress((THIRD / "export.jsonl.gz").read_bytes())
THIRD_RECORDS = records(THIRD_EXPORT)


def executions(exported):
    return [record for record in map(json.loads, exported.splitlines()) if record.get("type") == "execution"]


def exported_by(deployment, read=executions):
    """Call it before serving: a server closes conversations that have been idle this long, and summarizes them."""
    deployment.run("migrate")
    deployment.run("export", "--project", "salon", "--output", "now.jsonl")
    return read((deployment.folder / "now.jsonl").read_bytes())


def as_released(now, then):
    """Today's records without the fields that were added since. All the rest must be as it was."""
    if isinstance(now, dict) and isinstance(then, dict):
        return {key: as_released(value, then[key]) for key, value in now.items() if key in then}
    if isinstance(now, list) and isinstance(then, list) and len(now) == len(then):
        return list(map(as_released, now, then))
    return now


def copy_rows(store, deployment, migration="0002"):
    """The same rows in PostgreSQL, in the tables that that release made there."""
    deployment.run("migrate", "memory", migration)
    with closing(sqlite3.connect(store)) as source, deployment.connect() as target, target.transaction():
        for (table,) in target.execute("SELECT tablename FROM pg_tables WHERE tablename ~ '^memory_'").fetchall():
            rows = source.execute(f"SELECT * FROM {table}")
            columns = [column[0] for column in rows.description]
            with target.cursor().copy(f"""COPY {table} ("{'","'.join(columns)}") FROM STDIN""") as copy:
                for row in rows:
                    copy.write_row(row)
            if "id" in columns:
                target.execute(f"SELECT setval(pg_get_serial_sequence('{table}', 'id'), 10000)")


@pytest.fixture
def deployment():
    with Deployment(SECRET="the secret of a store that only tests open") as deployment:
        yield deployment


def test_the_first_store_opens_whole_and_goes_on(deployment):
    store = zipfile.ZipFile(FILES / "backup.zip").extract("tembory.sqlite3", deployment.data_dir)
    if deployment.postgres:
        copy_rows(store, deployment)
    assert len(executions(EXPORT)) == 7
    assert as_released(exported_by(deployment), executions(EXPORT)) == executions(EXPORT)
    server, key = deployment.serve(with_worker=False), deployment.key()

    tagged = "SELECT name, external_id FROM memory_tag JOIN memory_thread t ON t.id=thread_id"
    assert deployment.rows(tagged) == [("vip", "bia")]
    assert server.post("/api/v1/search", {"threadId": "caio", "query": "cancelar"}, key=key)[1]["results"]

    loaded = Client(server.port, key).post("load", {"threadId": "ana", "input": "E agora?"})[1]
    assert deployment.rows("SELECT count(base_id) FROM memory_load") == [(1,)]
    assert server.get(f"/api/v1/executions/{loaded['id']}", key=key)[1]["context"] == loaded["context"]


def test_the_tags_that_the_first_closed_a_conversation_with_are_found_by_the_lists(deployment):
    store = zipfile.ZipFile(FILES / "backup.zip").extract("tembory.sqlite3", deployment.data_dir)
    with closing(sqlite3.connect(store)) as connection, connection:
        connection.execute("UPDATE memory_conversation SET tags=? WHERE last_turn=2", [b'["vip","100%",7]'])
    if deployment.postgres:
        copy_rows(store, deployment)
    server, key = deployment.serve(with_worker=False), deployment.key()
    listed = server.get("/api/v1/threads?tag=100%25", key=key)[1]["results"]
    assert [thread["threadId"] for thread in listed] == ["bia"]
    tagged = deployment.rows("SELECT name, turn FROM memory_tag JOIN memory_execution e ON e.id=execution_id")
    assert sorted(tagged) == [("100%", 1), ("100%", 2), ("vip", 1), ("vip", 2)]


def test_the_first_backup_is_restored():
    with embedded_deployment(SECRET="the secret of a store that only tests open") as deployment:
        deployment.run("restore", FILES / "backup.zip")
        assert as_released(exported_by(deployment), executions(EXPORT)) == executions(EXPORT)


def test_the_first_export_is_imported(deployment):
    deployment.copy_tables()
    (deployment.folder / "old.jsonl").write_bytes(EXPORT)
    deployment.run("import", "old.jsonl", "--project", "salon")
    for now, then in zip(exported_by(deployment), executions(EXPORT), strict=True):
        assert as_released(now, then) | {"restore": None} == then | {"restore": None}


def test_the_second_store_opens_whole_and_its_chain_of_contexts_goes_on(deployment):
    store = zipfile.ZipFile(SECOND / "backup.zip").extract("tembory.sqlite3", deployment.data_dir)
    if deployment.postgres:
        copy_rows(store, deployment, "0003")
    then = executions(gzip.decompress((SECOND / "export.jsonl.gz").read_bytes()))
    assert len(then) == 5 and as_released(exported_by(deployment), then) == then
    server, key = deployment.serve(with_worker=False), deployment.key()
    replayed = server.post(f"/api/v1/executions/{then[-1]['id']}/replay", {}, key=key)[1]
    assert all(turn["input"] in replayed["context"] for turn in then[-3:-1])

    loaded = Client(server.port, key).post("load", {"threadId": "ana", "input": "E agora?"})[1]
    assert deployment.rows("SELECT count(base_id) FROM memory_load") == [(4,)]
    assert server.get(f"/api/v1/executions/{loaded['id']}", key=key)[1]["context"] == loaded["context"]


def test_the_second_export_is_imported(api, project):
    then = gzip.decompress((SECOND / "export.jsonl.gz").read_bytes())
    restore(project, then)
    assert [record["context"] for record in executions(export(api))] == [old["context"] for old in executions(then)]


def test_the_third_store_opens_whole_and_goes_on(deployment):
    store = zipfile.ZipFile(THIRD / "backup.zip").extract("tembory.sqlite3", deployment.data_dir)
    if deployment.postgres:
        copy_rows(store, deployment, "0004")
    assert len(executions(THIRD_EXPORT)) == 7
    assert as_released(exported_by(deployment, records), THIRD_RECORDS) == THIRD_RECORDS

    server, key = deployment.serve(with_worker=False), deployment.key()
    for old in executions(THIRD_EXPORT):
        assert server.get(f"/api/v1/executions/{old['id']}", key=key)[1]["context"] == old["context"]
    # A late call rewrote this thread's first turn.
    assert server.post("/api/v1/search", {"threadId": "caio", "query": "custa"}, key=key)[1]["results"]
    assert server.post("/api/v1/save", {"threadId": "caio", "input": "Oi", "output": "Olá"}, key=key)[1]["turn"] == 3
    assert "Marina" in server.post("/api/v1/load", {"threadId": "ana", "input": "E agora?"}, key=key)[1]["context"]


def test_the_third_backup_is_restored_with_its_account_and_key():
    with embedded_deployment(SECRET="the secret of a store that only tests open") as deployment:
        deployment.run("restore", THIRD / "backup.zip")
        assert as_released(exported_by(deployment, records), THIRD_RECORDS) == THIRD_RECORDS
        assert deployment.rows("SELECT username FROM auth_user") == [("ana",)]
        assert "active" in deployment.run("key", "list", "--project", "salon").stdout


def test_the_third_export_is_imported(api, project):
    restore(project, THIRD_EXPORT)
    for now, then in zip(records(export(api)), records(THIRD_EXPORT), strict=True):
        for finding in (*now.get("findings", ()), *then.get("findings", ())):
            del finding["id"]  # A row number, which the new store gives.
        assert as_released(now, then) | {"restore": None} == then | {"restore": None}
