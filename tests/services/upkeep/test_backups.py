import zipfile

import pytest
from django.db import connection

from memory.services.upkeep import backups, health
from tests.support.clients import ok, run_jobs

pytestmark = pytest.mark.skipif(connection.vendor != "sqlite", reason="about the embedded store")


def stored_in_backups():
    return [zipfile.ZipFile(backup.path).read("tembory.sqlite3") for backup in backups.list_backups()]


def test_backups_keep_their_number_show_in_settings_and_honour_erasure(
    transactional_db, api, owner, settings, tmp_path
):
    settings.BACKUP_DIR, settings.BACKUPS_KEPT = tmp_path, 2
    api.save(input="Quero zebrina", output="Certo")
    for _ in range(3):
        backups.request_backup(actor="ana")
        run_jobs()
    assert [b"zebrina" in stored for stored in stored_in_backups()] == [True, True]
    assert len(owner.get("/p/salon/settings/project").context["backups"]) == 2
    ok(api.post("erase", {"threadId": "t1"}))
    run_jobs()
    assert [b"zebrina" in stored for stored in stored_in_backups()] == [False]


def test_a_disk_that_fills_is_first_a_warning_and_then_unhealthy(owner, client, monkeypatch):
    monkeypatch.setattr(health, "free_bytes", lambda: 500 * 2**20)
    assert "nearly full" in owner.get("/p/salon/settings").text and client.get("/healthz").status_code == 200
    monkeypatch.setattr(health, "free_bytes", lambda: 0)
    assert (client.get("/healthz").status_code, client.get("/healthz").json()["code"]) == (503, "disk_full")
