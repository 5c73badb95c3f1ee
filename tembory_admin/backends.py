"""The settings for the database and the broker, from their addresses."""

import os
import re
import sqlite3
import ssl
import sys
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import dj_database_url
from django.core.exceptions import ImproperlyConfigured

from tembory_admin import environment as env
from tembory_admin.store import DATABASE_NAME

# A server and its worker stay under the 15 that Supabase's smallest plans allow, with room for a command.
_CONNECTIONS_IN_ALL = 12
_FEWEST_CONNECTIONS = 4
_OLDEST_SQLITE = (3, 35)


def database_url(data_dir: Path) -> str:
    """Hosts such as Railway set DATABASE_URL. It may also be another program's, so it never replaces a store."""
    url, from_host = env.url("DATABASE_URL", "postgresql", "postgres"), os.environ.get("DATABASE_URL", "").strip()
    if url or not from_host:
        return url
    if (data_dir / DATABASE_NAME).exists():
        reason = f"{data_dir} already holds a store. To move it, set TEMBORY_DATABASE_URL and run `tembory transfer`"
    elif not from_host.startswith(("postgresql://", "postgres://")):
        reason = "it does not start with postgresql://"
    else:
        return from_host
    print(f"DATABASE_URL is not used, because {reason}.", file=sys.stderr)
    return ""


def postgresql(url: str, *, processes: int) -> dict[str, Any]:
    try:
        database: dict[str, Any] = dict(dj_database_url.parse(url, conn_health_checks=True))
    except ValueError:
        raise env.bad_address("DATABASE_URL") from None
    size = env.number("DATABASE_POOL", max(_CONNECTIONS_IN_ALL // processes, _FEWEST_CONNECTIONS))
    database["OPTIONS"] = {
        "connect_timeout": 3,
        "tcp_user_timeout": 10_000,
        # A short reconnect_timeout stops the pool from backing off for minutes while the database is away.
        "pool": {"min_size": 1, "max_size": size, "timeout": 3, "reconnect_timeout": 3, "max_idle": 60},
        **database.get("OPTIONS", {}),
    }
    # Supabase offers an address with this flag, which is meant for Prisma and which the driver refuses.
    database["OPTIONS"].pop("pgbouncer", None)
    return database


def store_key(database_url: str) -> str:
    key = env.text("STORE_KEY")
    if key and database_url:
        raise ImproperlyConfigured(
            "TEMBORY_STORE_KEY encrypts only the embedded store. For PostgreSQL, unset it and encrypt the database's "
            "disk or use your provider's encryption at rest, as docs/privacy.md describes."
        )
    if key and not re.fullmatch("[0-9a-fA-F]{64}", key):
        raise ImproperlyConfigured("TEMBORY_STORE_KEY must be 64 hexadecimal digits. `openssl rand -hex 32` makes one.")
    return key


def sqlite(data_dir: Path, *, encrypted: bool = False) -> dict[str, Any]:
    if sqlite3.sqlite_version_info < _OLDEST_SQLITE:
        raise ImproperlyConfigured(
            f"This Python has SQLite {sqlite3.sqlite_version}, and the embedded store needs 3.35 or later. "
            "Use a newer Python or the Docker image, or set TEMBORY_DATABASE_URL."
        )
    return {
        "ENGINE": "tembory_admin.encryption" if encrypted else "django.db.backends.sqlite3",
        "NAME": data_dir / DATABASE_NAME,
        "CONN_MAX_AGE": None,
        "OPTIONS": {
            "timeout": 5,
            "transaction_mode": "IMMEDIATE",
            "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA secure_delete=ON",
        },
    }


def verified_redis(url: str) -> str:
    """Celery checks no certificate unless the address says so, and redis-py refuses Celery's spelling of that."""
    if not url.startswith("rediss://"):
        return url
    url = re.sub(r"(?<=ssl_cert_reqs=)(?:CERT_)?(\w+)", lambda found: found[1].lower(), url)
    for name, value in (("ssl_cert_reqs", "required"), ("ssl_check_hostname", "true")):
        if f"{name}=" not in url:
            url += f"{'&' if '?' in url else '?'}{name}={value}"
    if not re.search(r"ssl_cert_reqs=(required|optional|none)\b", url):
        # Celery would take a misspelt value for "none".
        raise ImproperlyConfigured("ssl_cert_reqs, in the address of Redis, must be required, optional or none.")
    return url


def amqp_tls(url: str) -> dict[str, object] | None:
    """Without the host's name, any certificate from a trusted authority would pass."""
    is_tls = url.startswith("amqps://")
    return {"cert_reqs": ssl.CERT_REQUIRED, "server_hostname": urlsplit(url).hostname} if is_tls else None
