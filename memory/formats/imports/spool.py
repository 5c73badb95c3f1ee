"""Puts messages and turns in order on disk, so that a file of any size takes the same memory."""

import json
import sqlite3
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, replace

from memory.engine.values import JsonObject
from memory.formats.imports.dates import Moment
from memory.formats.imports.results import DateOrder, Place, Turn


@dataclass(frozen=True, slots=True)
class Entry:
    """A message in its session. `at` is Unix seconds."""

    place: Place
    session: str
    contact: str
    number: int | None
    at: float | None
    message: JsonObject
    metadata: JsonObject
    person: str = ""
    at_as_written: float | None = None


class Spool:
    """SQLite's nameless temporary database, which is gone when it is closed or the process dies."""

    def __init__(self) -> None:
        self._database = sqlite3.connect("")
        self._database.executescript(
            """
            PRAGMA journal_mode = OFF;
            PRAGMA temp_store = FILE;
            CREATE TABLE messages (session TEXT, number INTEGER, dmy REAL, mdy REAL, rest TEXT);
            CREATE TABLE turns (at REAL, unit TEXT, number TEXT, body BLOB);
            CREATE INDEX turns_in_order ON turns (at);
            """
        )
        self.turn_count = 0

    def close(self) -> None:
        self._database.close()

    def add_message(self, entry: Entry, moment: Moment | None, reply: str) -> None:
        """A `reply` from the same row stays right after the message, however the rows are sorted."""
        place, as_written = entry.place, moment.as_written if moment else None
        own = [entry.message, entry.metadata, entry.person, as_written]
        rest = json.dumps([place.unit, place.number, entry.contact, *own, reply])
        times = (moment.dmy, moment.mdy) if moment else (None, None)
        self._database.execute(
            "INSERT INTO messages VALUES (?, ?, ?, ?, ?)", (entry.session, entry.number, *times, rest)
        )

    def messages(self, order: DateOrder, *, by_number: bool) -> Iterator[Entry]:
        """By session, then time, then row id, then place in the file. A row with no time follows its neighbour."""
        at = "coalesce(dmy, mdy)" if order == "dmy" else "coalesce(mdy, dmy)"
        sequence = "number, rowid" if by_number else "rowid DESC" if self._is_newest_first(at) else "rowid"
        latest = f"max({at}) OVER (PARTITION BY session ORDER BY {sequence})"
        query = (
            f"SELECT session, number, {at}, rest FROM messages ORDER BY session, coalesce({at}, {latest}), {sequence}"
        )
        for session, number, seconds, rest in self._database.execute(query):
            unit, position, contact, message, metadata, person, as_written, reply = json.loads(rest)
            entry = Entry(
                Place(unit, position), session, contact, number, seconds, message, metadata, person, as_written
            )
            yield entry
            if reply:
                yield replace(entry, message={"role": "assistant", "content": reply})

    def add_turn(self, turn: Turn, at: float) -> None:
        body = zlib.compress(json.dumps(turn.body).encode(), 1)
        self._database.execute("INSERT INTO turns VALUES (?, ?, ?, ?)", (at, turn.place.unit, turn.place.number, body))
        self.turn_count += 1

    def turns(self, start: int = 0) -> Iterator[Turn]:
        query = "SELECT unit, number, body FROM turns ORDER BY at, rowid LIMIT -1 OFFSET ?"
        for unit, number, body in self._database.execute(query, (start,)):
            yield Turn(Place(unit, number), json.loads(zlib.decompress(body)))

    def _is_newest_first(self, at: str) -> bool:
        """It decides between a question and a reply that bear the same time."""
        down, up = self._steps(at, "PARTITION BY session")
        if down or up:
            return down > up
        down, up = self._steps(at, "")
        first = self._database.execute("SELECT rest FROM messages ORDER BY rowid LIMIT 1").fetchone()
        return down > 0 and up == 0 and json.loads(first[0])[3]["role"] == "assistant"

    def _steps(self, at: str, partition: str) -> tuple[float, float]:
        """How often the time goes back, and how often forward, from one row to the next."""
        steps = f"SELECT {at} - lag({at}) OVER ({partition} ORDER BY rowid) AS step FROM messages"
        down, up = self._database.execute(f"SELECT total(step < 0), total(step > 0) FROM ({steps})").fetchone()
        return down, up
