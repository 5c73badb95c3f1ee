"""The rows of a CSV file, as spreadsheets and database tools write them."""

import csv
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from memory.engine.values import gettext_noop
from memory.formats.imports.columns import columns, kind_of, opened, plain
from memory.formats.imports.json_files import lines_of
from memory.formats.imports.results import MAX_RECORD_CHARS, Place, Record, Report, Unreadable
from memory.formats.imports.text import Text

_TITLE_LINES = 50
_POSTGRES_COLUMNS = ["id", "session_id", "message"]
_NO_HEADER = gettext_noop(
    "The format was not recognised. A file must be JSON, or a table whose header names the columns "
    "session_id, role and content, or session_id and message."
)
_MISSING_COLUMN = gettext_noop("The table has no %(column)s column. Name one so in the header, at line %(line)s.")
_BAD_QUOTES = gettext_noop("A quote in the row is not closed, or not doubled.")
_TOO_MANY_CELLS = gettext_noop("The row has more cells than the header. Put quotes around text that holds a separator.")

csv.field_size_limit(max(csv.field_size_limit(), MAX_RECORD_CHARS))


@dataclass(frozen=True, slots=True)
class _Header:
    names: list[str]
    delimiter: str
    line: int


def table_records(text: Text, report: Report, *, needs_session: bool) -> Iterator[Record]:
    header = _find_header(text)
    _check_columns(header, needs_session)
    text.rewind()
    lines = islice(lines_of(text), header.line, None)
    reader = csv.reader(lines, delimiter=header.delimiter, skipinitialspace=True, strict=True)
    while True:
        first = header.line + reader.line_num + 1
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error:
            last = header.line + reader.line_num
            report.skipped.add(_BAD_QUOTES, Place("line", f"{first}-{last}" if last > first else str(first)))
            continue
        place = Place("line", str(first))
        if "".join(cells).strip() in ("", "```") or cells == header.names:
            continue
        if "".join(cells[len(header.names) :]).strip():
            report.skipped.add(_TOO_MANY_CELLS, place)
        else:
            cells += [""] * (len(header.names) - len(cells))
            yield Record(place, dict(zip(header.names, cells, strict=False)))


def _find_header(text: Text) -> _Header:
    """The first line that names every column that we need, or else the one that names the most."""
    candidates = []
    for number in range(1, _TITLE_LINES + 1):
        line = text.readline(1_000_000)
        for delimiter in ",;\t|":
            cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
            if number == 1 and len(cells) == 3 and cells[0].isdigit() and kind_of(opened(cells[2])) == "message":
                return _Header(_POSTGRES_COLUMNS, delimiter, 0)
            header = _Header(cells, delimiter, number)
            if _missing_column(header, needs_session=True) is None:
                return header
            candidates.append(header)
    best = max(candidates, key=lambda header: len(set(columns(tuple(header.names)).values())))
    if len(set(columns(tuple(best.names)).values())) < 2:
        raise Unreadable(_NO_HEADER, code="unknown_format")
    return best


def _check_columns(header: _Header, needs_session: bool) -> None:
    if column := _missing_column(header, needs_session=needs_session):
        raise Unreadable(_MISSING_COLUMN, code="missing_column", column=column, line=header.line)


def _missing_column(header: _Header, *, needs_session: bool) -> str | None:
    found = columns(tuple(header.names)).keys()
    has_session = bool(found & {"session", "contact"})
    if {"workflowdata", "data"} <= set(map(plain, header.names)) or ("messages" in found and has_session):
        return None
    if "content" not in found:
        return "content"
    if "role" not in found and not ("message" in found and has_session):
        return "session_id" if "message" in found else "role"
    return "session_id" if needs_session and not has_session else None
