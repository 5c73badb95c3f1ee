import sqlite3

import pytest
from django.core.exceptions import ImproperlyConfigured

from tembory_admin import backends

HOSTS = "postgresql://railway@db/railway"


@pytest.fixture(autouse=True)
def no_database_of_ours(monkeypatch):
    monkeypatch.delenv("TEMBORY_DATABASE_URL")


def test_the_hosts_database_url_is_used_unless_ours_is_set(tmp_path, monkeypatch):
    monkeypatch.setenv("DATABASE_URL", HOSTS)
    assert backends.database_url(tmp_path) == HOSTS
    monkeypatch.setenv("TEMBORY_DATABASE_URL", "postgresql://db/ours")
    assert backends.database_url(tmp_path) == "postgresql://db/ours"


@pytest.mark.parametrize(("url", "reason"), [(HOSTS, "tembory transfer"), ("mysql://db/shop", "postgresql://")])
def test_a_database_url_that_is_not_used_is_not_ignored_silently(tmp_path, monkeypatch, capsys, url, reason):
    monkeypatch.setenv("DATABASE_URL", url)
    if url == HOSTS:
        (tmp_path / "tembory.sqlite3").touch()
    assert backends.database_url(tmp_path) == ""
    assert reason in capsys.readouterr().err


@pytest.mark.parametrize("processes", [1, 2, 3])
def test_a_small_installation_stays_under_fifteen_connections(processes):
    assert backends.postgresql(HOSTS, processes=processes)["OPTIONS"]["pool"]["max_size"] * processes < 15


def test_an_old_sqlite_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 34, 1))
    with pytest.raises(ImproperlyConfigured, match=r"3\.35 or later"):
        backends.sqlite(tmp_path)


def test_a_misspelt_tls_option_does_not_turn_the_check_off():
    with pytest.raises(ImproperlyConfigured, match="ssl_cert_reqs"):
        backends.verified_redis("rediss://redis/0?ssl_cert_reqs=CERT_REQUIERD")
