"""Gathers a file's messages by session, whatever order they came in."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import groupby

from memory.engine.values import Json, JsonObject, gettext_noop
from memory.formats.imports.columns import known_fields, opened
from memory.formats.imports.dates import OrderEvidence, read_moment
from memory.formats.imports.results import Options, Place, Record, Report, Turn
from memory.formats.imports.rows import GAP, BadRow, Row, read_id, read_row, read_session
from memory.formats.imports.spool import Entry, Spool
from memory.formats.imports.turns import digest, makes_calls, session_turns
from memory.formats.text import Unreadable

_NO_SESSION = gettext_noop("The row has no session id.")
_BAD_TIME = gettext_noop("The time could not be read, so the message keeps its place in the file.")
_NO_ZONE = gettext_noop("Times with no time zone were read as UTC.")
_PROJECT_ZONE = gettext_noop("Times with no time zone were read in the project's time zone.")
_NO_TIMES = gettext_noop(
    "The messages have no times. They keep their order, and go before the newer turns that a thread already has."
)
_ALL_TIMES_BAD = gettext_noop("The times cannot be read, starting at %(place)s. Write them like 2026-03-25 14:05:00.")


class Sessions:
    def __init__(self, spool: Spool, options: Options, report: Report) -> None:
        self.formats: Counter[str] = Counter()
        self._spool = spool
        self._options = options
        self._report = report
        self._dates = OrderEvidence()
        self._has_calls = self._has_times = self._has_local_times = self._has_named_rows = False
        self._all_numbered = True
        self._first_bad_time: Place | None = None
        # Messages that name no session are one conversation, which is named after its content.
        self._unnamed = ""
        self._unnamed_ends: list[Row] = []

    def add_row(self, record: Record) -> None:
        row = self._read(record.value, record.place)
        if row is None:
            return
        session = row.session or row.contact
        if session:
            self._has_named_rows = True
            self.formats["postgres_chat_memory" if row.is_stored_by_langchain else "message_table"] += 1
        else:
            self._unnamed = digest([self._unnamed, *row.said])
            self._unnamed_ends[1:] = [row]
            self.formats["redis_chat_memory" if row.is_stored_by_langchain else "openai_messages"] += 1
        self._add(replace(row, session=session), record.place)

    def add_conversation(self, record: Record) -> None:
        fields: JsonObject = known_fields(record.value) if isinstance(record.value, dict) else {}
        items = opened(fields["messages"]) if fields else record.value
        rows = [row for item in items if (row := self._read(opened(item), record.place))]
        try:
            contact = read_id(fields.get("contact"))
            session = read_session(record.key or fields.get("session") or fields.get("id")) or contact
        except BadRow as error:
            self._report.skipped.add(str(error), record.place)
            return
        if not rows:
            return
        self.formats["redis_chat_memory" if rows[0].is_stored_by_langchain else "openai_messages"] += 1
        session = session or self._options.thread or f"import-{digest([said for row in rows for said in row.said])}"
        metadata = opened(fields.get("metadata"))
        for row in reversed(rows) if _is_newest_first(rows) else rows:
            row = replace(
                row,
                session=row.session or session,
                contact=row.contact or contact,
                number=None,
                time=row.time or fields.get("time"),
                metadata={**metadata, **row.metadata} if isinstance(metadata, dict) else row.metadata,
            )
            self._add(row, record.place)

    def turns(self) -> Iterator[tuple[Turn, float]]:
        """Each turn with the time to sort it by, which never goes back within a session."""
        if self._first_bad_time and not self._has_times:
            raise Unreadable(_ALL_TIMES_BAD, code="unreadable_date", place=str(self._first_bad_time))
        order = self._dates.order(self._options.date_order)
        if self._has_local_times and self._options.zone is None:
            self._report.notes.add(_NO_ZONE if str(self._options.project_zone) == "UTC" else _PROJECT_ZONE)
        if self.formats and not self._has_times:
            self._report.notes.add(_NO_TIMES)
        entries = self._spool.messages(order, by_number=self._all_numbered)
        for session, group in groupby(entries, key=lambda entry: entry.session):
            thread = session or self._options.thread or f"import-{self._unnamed}"
            ordered = self._in_order(group, is_named=bool(session))
            latest = 0.0
            for turn in session_turns(ordered, thread, self._report, has_calls=self._has_calls):
                moment = read_moment(turn.body.get("at"), None)
                latest = max(latest, moment and moment.dmy or 0)
                yield turn, latest

    def _in_order(self, entries: Iterable[Entry], *, is_named: bool) -> Iterable[Entry]:
        if is_named:
            return entries
        if self._has_named_rows and not self._options.thread:
            for entry in (entry for entry in entries if entry.message["role"] != GAP):
                self._report.skipped.add(_NO_SESSION, entry.place)
            return ()
        return reversed(list(entries)) if not self._has_times and _is_newest_first(self._unnamed_ends) else entries

    def _read(self, value: Json, place: Place) -> Row | None:
        try:
            row = read_row(value)
        except BadRow as error:
            self._report.skipped.add(str(error), place)
            return None
        if row.fault:
            self._report.skipped.add(row.fault, place)
        return row

    def _add(self, row: Row, place: Place) -> None:
        moment = read_moment(row.time, self._options.zone or self._options.project_zone)
        if moment:
            self._dates.see(moment, str(row.time), place)
            self._has_times = True
            self._has_local_times |= not moment.has_zone
        elif row.time is not None and not row.fault:
            self._first_bad_time = self._first_bad_time or place
            self._report.notes.add(_BAD_TIME, place)
        self._has_calls |= makes_calls(row.message)
        self._all_numbered &= row.number is not None
        entry = Entry(place, row.session, row.contact, row.number, None, row.message, row.metadata, row.person)
        self._spool.add_message(entry, moment, row.reply)


def _is_newest_first(rows: list[Row]) -> bool:
    """Redis keeps the newest first. Other stores write the same form oldest first, which a leading question shows."""
    is_in_order = rows[0].message["role"] in ("user", "system") and rows[-1].message["role"] != "user"
    return rows[0].is_stored_by_langchain and rows[0].number is None and not is_in_order
