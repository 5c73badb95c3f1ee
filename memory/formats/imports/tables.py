"""The records in a table of messages."""

from collections.abc import Iterator
from itertools import chain, islice
from typing import TextIO

from memory.engine.values import gettext_noop
from memory.formats.imports.columns import columns, kind_of, opened
from memory.formats.imports.results import Place, Record, Report
from memory.formats.tables import TableRow, table_rows
from memory.formats.text import Unreadable

_TITLE_ROWS = 50
_POSTGRES_COLUMNS = ["id", "session_id", "message"]
_NO_HEADER = gettext_noop(
    "The format was not recognised. A file must be JSON, or a table whose header names the columns "
    "session_id, role and content; session_id, user_message and bot_message; or session_id and message."
)
_MISSING_COLUMN = gettext_noop("The table has no %(column)s column. Name one so in the header, at line %(line)s.")
_BAD_QUOTES = gettext_noop("A quote in the row is not closed, or not doubled.")
_TOO_MANY_CELLS = gettext_noop("The row has more cells than the header. Put quotes around text that holds a separator.")


def table_records(text: TextIO, report: Report, *, needs_session: bool) -> Iterator[Record]:
    names, rows = _split_header(table_rows(text), needs_session)
    for row in rows:
        place = Place("line", row.lines)
        if row.has_bad_quotes:
            report.skipped.add(_BAD_QUOTES, place)
        elif "".join(row.cells[len(names) :]).strip():
            report.skipped.add(_TOO_MANY_CELLS, place)
        elif row.cells != names:
            yield Record(place, dict(zip(names, row.cells + [""] * len(names), strict=False)))


def _split_header(rows: Iterator[TableRow], needs_session: bool) -> tuple[list[str], Iterator[TableRow]]:
    """The header is the first row that names every column that we need, or else the one that names the most."""
    top: list[TableRow] = []
    for row in islice(rows, _TITLE_ROWS):
        cells = row.cells
        if not top and len(cells) == 3 and cells[0].isdigit() and kind_of(opened(cells[2])) == "message":
            return _POSTGRES_COLUMNS, chain([row], rows)
        if _missing_column(cells, needs_session=True) is None:
            return cells, rows
        top.append(row)
    header = max(top, key=_known_columns, default=None)
    if header is None or _known_columns(header) < 2:
        raise Unreadable(_NO_HEADER, code="unknown_format")
    if column := _missing_column(header.cells, needs_session=needs_session):
        raise Unreadable(_MISSING_COLUMN, code="missing_column", column=column, line=header.lines)
    return header.cells, chain(top[top.index(header) + 1 :], rows)


def _known_columns(row: TableRow) -> int:
    return len(set(columns(tuple(row.cells)).values()))


def _missing_column(names: list[str], *, needs_session: bool) -> str | None:
    found = columns(tuple(names)).keys()
    has_session = bool(found & {"session", "contact"})
    is_execution_data = "data" in names and not {"workflowData", "executionId"}.isdisjoint(names)
    if is_execution_data or ("messages" in found and has_session):
        return None
    if not found & {"content", "reply"}:
        return "content"
    if not found & {"role", "from_me", "reply"} and not ("message" in found and has_session):
        return "session_id" if "message" in found else "role"
    return "session_id" if needs_session and not has_session else None
