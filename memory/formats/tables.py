"""The rows of a CSV file, as spreadsheets and database tools write them."""

import csv
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TextIO

from memory.formats.text import MAX_RECORD_CHARS, lines_of

_SAMPLE_CHARS = 20_000
_DELIMITERS = ",;\t|"
# Excel's way to state the delimiter, on a first line of its own.
_STATED_DELIMITER = re.compile(r"\s*sep=([,;|\t])\n")
_DECIMAL_COMMA = re.compile(r"(?<=\d),(?=\d)")
_NOT_A_ROW = re.compile(r"\s*(```\w*|sep=.?)?\s*")

csv.field_size_limit(max(csv.field_size_limit(), MAX_RECORD_CHARS))


@dataclass(frozen=True, slots=True)
class TableRow:
    """`lines` is one line's number, or a range for a row with bad quotes that ran on. Such a row has no cells."""

    lines: str
    cells: list[str]
    delimiter: str
    follows_blank: bool = False
    has_bad_quotes: bool = False


def table_rows(text: TextIO) -> Iterator[TableRow]:
    """Every row that is not blank, a header and any titles above it included."""
    delimiter = _delimiter(text.read(_SAMPLE_CHARS))
    text.seek(0)
    line, follows_blank = "", False
    lines = (line := read for read in lines_of(text))  # noqa: F841 (the latest line is read again below)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    while True:
        first = reader.line_num + 1
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error:
            if reader.line_num > first:
                yield TableRow(f"{first}-{reader.line_num}", [], delimiter, has_bad_quotes=True)
            else:
                cells = [] if line.count('"') % 2 else next(csv.reader([line], delimiter=delimiter))
                yield TableRow(str(first), cells, delimiter, has_bad_quotes=True)
        else:
            is_blank = bool(_NOT_A_ROW.fullmatch("".join(cells)))
            if not is_blank:
                yield TableRow(str(first), cells, delimiter, follows_blank)
            follows_blank = is_blank


def _delimiter(sample: str) -> str:
    # Imported here, since it would add to the start of every process and command.
    from clevercsv.consistency import ConsistencyDetector
    from clevercsv.dialect import SimpleDialect

    if stated := _STATED_DELIMITER.match(sample):
        return stated[1]
    dialects = {delimiter: SimpleDialect(delimiter, '"', "") for delimiter in _DELIMITERS}
    # Prices such as 12,50 would make the comma look like a delimiter.
    sample = _DECIMAL_COMMA.sub(".", sample).replace("\0", "")
    scores = ConsistencyDetector().compute_consistency_scores(sample, list(dialects.values()))
    return max(dialects, key=lambda delimiter: scores[dialects[delimiter]].Q or 0)
