"""The Redis lists and the PostgreSQL table that n8n's own memory nodes keep, in LangChain's layout."""

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from importlib import import_module
from typing import Any, Protocol
from urllib.parse import parse_qs, unquote, urlsplit

from memory.engine.values import JsonObject, compact, embedded_json, gettext_noop
from memory.providers.http import OutgoingError, check_address

PORTS = {"redis": 6379, "rediss": 6379, "postgres": 5432, "postgresql": 5432}
_SECONDS = 15
_BATCH = 1000
_BAD_ADDRESS = gettext_noop("The address must start with redis://, rediss:// or postgresql://, and name a host.")
_NO_ANSWER = gettext_noop("%(host)s could not be reached, or refused the user, the password or the database.")
_NO_TABLE = gettext_noop("The database has no such table with n8n's columns, or the user may not use it.")
_NOT_A_CHAT = gettext_noop("Redis has something other than a chat under a thread's id, so that thread was not written.")


class ChatMemory(Protocol):
    """A message is `{"type", "content", …}`, as the table holds it."""

    def new_rows(self, position: JsonObject) -> Iterator[JsonObject]:
        """As `id`, `session_id` and `message`, each session's oldest first. It moves `position` past them."""

    def latest(self, session: str, count: int) -> list[JsonObject]:
        """Newest first."""

    def append(self, session: str, messages: Sequence[JsonObject]) -> None: ...

    def delete(self, session: str) -> None: ...


@contextmanager
def opened(url: str, password: str, where: str, *, allow_private: bool) -> Iterator[ChatMemory]:
    """`where` is a table, or a pattern of keys. The address's options could name files, so only `sslmode` is read."""
    host, port = host_and_port(url)
    parts, address = urlsplit(url), check_address(guarded_url(url), allow_private=allow_private).addresses[0]
    user, name = unquote(parts.username or "") or None, unquote(parts.path.strip("/"))
    library = import_module("redis" if parts.scheme.startswith("redis") else "psycopg")
    failure: type[Exception] = library.RedisError if parts.scheme.startswith("redis") else library.Error
    try:
        if parts.scheme.startswith("redis"):
            # With TLS it is the certificate that ties the name to the server.
            is_tls, waits = (
                parts.scheme == "rediss",
                dict.fromkeys(("socket_timeout", "socket_connect_timeout"), _SECONDS),
            )
            given = {"db": int(name or 0), "username": user, "password": password or None, "ssl": is_tls, "protocol": 2}
            with closing(library.Redis(host if is_tls else address, port, retry=None, **given, **waits)) as client:
                client.ping()
                yield _Lists(client, where or "*")
        else:
            mode = parse_qs(parts.query).get("sslmode", ["prefer"])[0]
            # An empty password would let the server's own .pgpass or PGPASSWORD stand in.
            given = {
                "host": host,
                "hostaddr": address,
                "port": port,
                "dbname": name,
                "user": user,
                "password": password or "-",
            }
            with library.connect(**given, sslmode=mode, connect_timeout=_SECONDS, prepare_threshold=None) as session:
                session.execute(f"SET LOCAL statement_timeout='{_SECONDS}s'")
                yield _Table(session, where or "n8n_chat_histories")
    except (failure, ValueError) as error:
        if str(getattr(error, "sqlstate", "")).startswith("42"):
            raise OutgoingError(_NO_TABLE) from None
        raise OutgoingError(_NO_ANSWER, True, host=host) from None


def host_and_port(url: str) -> tuple[str, int]:
    with suppress(ValueError):
        parts = urlsplit(url)
        if parts.hostname and parts.scheme in PORTS:
            return parts.hostname, parts.port or PORTS[parts.scheme]
    raise OutgoingError(_BAD_ADDRESS)


def guarded_url(url: str) -> str:
    """The same host and port, in the form that the outgoing guard reads."""
    host, port = host_and_port(url)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


class _Lists:
    def __init__(self, client: Any, pattern: str) -> None:
        self.client, self.pattern = client, pattern

    def new_rows(self, position: JsonObject) -> Iterator[JsonObject]:
        for key in self.client.scan_iter(self.pattern, _BATCH, _type="list"):
            # How many were read, the last of them, and how many earlier lists under this key had.
            count, last, before = position.get(_digest(key), (0, "", 0))
            if count and _digest(self.client.lindex(key, -count) or b"") != last:
                count, before = 0, before + count
            if _message(self.client.lindex(key, 0)) and (items := self.client.lrange(key, 0, -count - 1)):
                for number, item in enumerate(reversed(items), before + count + 1):
                    yield {"id": number, "session_id": key.decode(errors="replace"), "message": _message(item)}
                position[_digest(key)] = [count + len(items), _digest(items[0]), before]

    def latest(self, session: str, count: int) -> list[JsonObject]:
        if not self._is_a_chat(session):
            raise OutgoingError(_NOT_A_CHAT)
        return [_message(item) for item in self.client.lrange(session, 0, count - 1)]

    def append(self, session: str, messages: Sequence[JsonObject]) -> None:
        stored = ({"type": one["type"], "data": {key: one[key] for key in one if key != "type"}} for one in messages)
        self.client.lpush(session, *map(compact, stored))

    def delete(self, session: str) -> None:
        if self._is_a_chat(session):
            self.client.delete(session)

    def _is_a_chat(self, session: str) -> bool:
        """n8n may keep its queue in the same Redis."""
        kind = self.client.type(session)
        return bool(kind == b"none" or (kind == b"list" and _message(self.client.lindex(session, 0))))


class _Table:
    def __init__(self, session: Any, table: str) -> None:
        self.session = session
        self.table = import_module("psycopg.sql").Identifier(*table.split(".", 1)).as_string(session).replace("%", "%%")

    def new_rows(self, position: JsonObject) -> Iterator[JsonObject]:
        query = f"SELECT id, session_id, message FROM {self.table} WHERE id>%s ORDER BY id LIMIT {_BATCH}"
        while rows := self.session.execute(query, [position.get("id", 0)]).fetchall():
            yield from (dict(zip(("id", "session_id", "message"), row, strict=True)) for row in rows)
            position["id"] = rows[-1][0]

    def latest(self, session: str, count: int) -> list[JsonObject]:
        query = f"SELECT message FROM {self.table} WHERE session_id=%s ORDER BY id DESC LIMIT %s"
        return [message for (message,) in self.session.execute(query, [session, count])]

    def append(self, session: str, messages: Sequence[JsonObject]) -> None:
        for message in messages:
            self.session.execute(
                f"INSERT INTO {self.table} (session_id, message) VALUES (%s, %s)", [session, compact(message)]
            )

    def delete(self, session: str) -> None:
        self.session.execute(f"DELETE FROM {self.table} WHERE session_id=%s", [session])


def _message(item: bytes | None) -> JsonObject:
    """Empty for what is not a chat's message."""
    stored = embedded_json((item or b"").decode(errors="replace"))
    is_one = isinstance(stored, dict) and "type" in stored and isinstance(stored.get("data"), dict)
    return stored["data"] | {"type": stored["type"]} if is_one else {}


def _digest(raw: bytes) -> str:
    return hashlib.sha256(raw).hexdigest()[:16]
