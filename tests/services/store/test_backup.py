import sqlite3
import subprocess
import threading
import zipfile
from contextlib import closing

import pytest
from django.core.management import CommandError, call_command
from django.db import connection

from memory.services.store.backup import back_up
from tests.support.server import embedded_deployment, wait_until

only_embedded = pytest.mark.skipif(connection.vendor != "sqlite", reason="about the embedded store")


def inputs(deployment):
    return [text for (text,) in deployment.rows("SELECT input FROM memory_execution ORDER BY id")]


@pytest.fixture(scope="module")
def source():
    """A server that was backed up while it took saves."""
    with embedded_deployment() as deployment:
        deployment.token, deployment.server = deployment.key(), deployment.serve()
        deployment.backup, statuses, done = deployment.folder / "monday.backup", [], threading.Event()

        def keep_saving():
            while not done.wait(0.02):
                body = {"threadId": "1", "input": f"message {len(statuses)}", "output": "ok"}
                statuses.append(deployment.server.post("/api/v1/save", body, key=deployment.token)[0])

        (saver := threading.Thread(target=keep_saving)).start()
        deployment.saved_before = wait_until(lambda: len(statuses))
        deployment.run("backup", deployment.backup)
        done.set()
        saver.join()
        assert set(statuses) == {200}
        yield deployment


@only_embedded
def test_a_backup_restores_over_a_ruined_store_with_its_keys_and_signature(source):
    source.run("export", "--project", "salon", "--output", source.folder / "signed.jsonl")
    with embedded_deployment() as target:
        target.data_dir.mkdir()
        (target.data_dir / "tembory.sqlite3").write_bytes(b"not a database" * 1000)
        target.run("restore", source.backup)
        restored = inputs(target)
        assert len(restored) >= source.saved_before and restored == inputs(source)[: len(restored)]
        assert target.rows("SELECT digest FROM memory_apikey") == source.rows("SELECT digest FROM memory_apikey")
        target.run("verify", source.folder / "signed.jsonl")
        private = [source.backup, target.data_dir / "secret", target.data_dir / "tembory.sqlite3"]
        assert [path.stat().st_mode & 0o077 for path in private] == [0, 0, 0]


@only_embedded
def test_a_restore_while_serving_goes_back_and_keeps_what_it_replaced(source):
    source.server.post("/api/v1/save", {"threadId": "1", "input": "zebrina", "output": "ok"}, key=source.token)
    printed = source.run("restore", source.backup).stdout
    status, loaded = source.server.post("/api/v1/load", {"threadId": "1"}, key=source.token)
    assert status == 200 and "message" in loaded["context"] and "zebrina" not in loaded["context"]
    [kept] = source.data_dir.glob("before-restore-*")
    assert str(kept) in printed and b"zebrina" in zipfile.ZipFile(kept).read("tembory.sqlite3")


@only_embedded
def test_a_bad_file_is_refused_and_changes_nothing(project, tmp_path):
    back_up(sound := tmp_path / "sound")
    whole = sound.read_bytes()
    (tmp_path / "cut").write_bytes(whole[: len(whole) // 2])
    (tmp_path / "changed").write_bytes(whole[:2000] + b"oops" + whole[2004:])
    with closing(sqlite3.connect(zipfile.ZipFile(sound).extract("tembory.sqlite3", tmp_path))) as copy, copy:
        copy.execute("INSERT INTO django_migrations (app, name, applied) VALUES ('memory', '0999_later', '')")
    with zipfile.ZipFile(tmp_path / "newer", "w") as archive:
        archive.write(tmp_path / "tembory.sqlite3", "tembory.sqlite3")
        archive.writestr("secret", "s")
    for name, cause in (("cut", "damaged"), ("changed", "damaged"), ("newer", "newer version"), ("no", "No such file")):
        with pytest.raises(CommandError, match=cause):
            call_command("restore", str(tmp_path / name))
    project.refresh_from_db()


@only_embedded
def test_a_backup_of_the_wrong_folder_says_so(source):
    assert source.run("backup", "right.zip").stderr == ""
    assert "TEMBORY_DATA_DIR" in source.run("backup", "wrong.zip", DATA_DIR=source.folder / "elsewhere").stderr


@only_embedded
def test_a_backup_that_runs_out_of_room_says_so_and_keeps_the_last_one(source):
    before = source.backup.read_bytes()
    command = ["sh", "-c", 'ulimit -f 200 && exec "$@"', "sh", *source.program, "backup", source.backup]
    done = subprocess.run(command, env=source.environment(), capture_output=True, text=True)
    assert done.returncode == 1 and "could not be copied" in done.stderr and "Traceback" not in done.stderr
    assert source.backup.read_bytes() == before


@pytest.mark.skipif(connection.vendor == "sqlite", reason="about PostgreSQL")
def test_on_postgresql_the_commands_point_to_pg_dump(db, tmp_path):
    for command in ("backup", "restore"):
        with pytest.raises(CommandError, match="pg_dump"):
            call_command(command, str(tmp_path / "file"))
