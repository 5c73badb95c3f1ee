"""The header and the rows of a CSV of reference notes, as people export them from a spreadsheet."""

import csv
import io
import re
from collections import Counter
from itertools import zip_longest

from memory.engine.errors import Refusal
from memory.engine.values import gettext_noop

_SAMPLE_CHARS = 20_000
_SAMPLE_ROWS = 40
_STATED_DELIMITER = re.compile(r"sep=([,;|\t])\n")
_DECIMAL_COMMA = re.compile(r"(?<=\d),(?=\d)")
_FIGURE = re.compile(r"(?:[A-Z]{0,2}[$€£] ?)?[-+]?\d")
_END = "\x00"


def read_table(text: str) -> tuple[list[str], list[list[str]]]:
    text = text.strip("\n ")
    if text.startswith("```"):
        text = text.partition("\n")[2].removesuffix("```")
    stated = _STATED_DELIMITER.match(text)
    text = text[stated.end() :] if stated else text
    delimiter = stated[1] if stated else _delimiter(text[:_SAMPLE_CHARS])
    rows = _parsed(text, delimiter)
    header, *rows = rows[_header_position(rows[:_SAMPLE_ROWS]) :] or [[]]
    if len(rows) > 1 and _continues_header(header, rows[0], rows[1:_SAMPLE_ROWS]):
        return _joined(header, rows[0]), rows[1:]
    return header, rows


def _parsed(text: str, delimiter: str) -> list[list[str]]:
    """An open quote would silently make one cell of all the rest. It shows by swallowing a last line too."""
    try:
        *rows, last = csv.reader(io.StringIO(f"{text}\n{_END}", newline=""), delimiter=delimiter)
    except csv.Error:
        rows, last = [], []
    if last != [_END]:
        raise Refusal(gettext_noop("The CSV cannot be read. Check for a quote that is not closed."), field="file")
    return rows


def _delimiter(sample: str) -> str:
    """The one that cuts most rows into the same number of cells. A comma between digits may be decimal."""
    sample = _DECIMAL_COMMA.sub(".", sample)

    def regularity(delimiter: str) -> tuple[int, int]:
        widths = Counter(len(row) for row in csv.reader(io.StringIO(sample), delimiter=delimiter) if len(row) > 1)
        return max(((count, width) for width, count in widths.items()), default=(0, 0))

    return max(",;\t", key=regularity)


def _header_position(rows: list[list[str]]) -> int:
    """Exports often put a title or comments above the names of the columns."""
    filled = [[cell for cell in row if cell.strip()] for row in rows]
    named = [position for position, cells in enumerate(filled) if len(cells) > 1 and not cells[0].startswith("# ")]
    is_table = len(named) > 1 and len(named) * 2 > sum(map(bool, filled[named[0] :]))
    return named[0] if is_table else 0


def _continues_header(header: list[str], row: list[str], below: list[list[str]]) -> bool:
    """Whether `row` holds words that divide a merged heading, or that name the units of the figures below."""
    columns = [[cell.strip() for cell in column] for column in zip_longest(header, row, *below, fillvalue="")]
    named = [(at, top, [cell for cell in rest if cell]) for at, (top, name, *rest) in enumerate(columns) if name and at]
    if not named or any(_FIGURE.match(name) for _, name, *_ in columns):
        return False
    first_top, first_name, *first_cells = columns[0]
    lacks_subject = first_name in ("", first_top) and all(first_cells)
    is_merged = any(top in ("", columns[at - 1][0]) and cells for at, top, cells in named)
    is_over_figures = all(cells and all(map(_FIGURE.match, cells)) for _, _, cells in named)
    return lacks_subject + is_merged + is_over_figures >= 2


def _joined(header: list[str], row: list[str]) -> list[str]:
    """A spreadsheet exports a merged heading in the first of its columns only."""
    names, heading = [], ""
    for top, name in zip_longest(map(str.strip, header), map(str.strip, row), fillvalue=""):
        heading = top or heading
        names.append(" ".join(dict.fromkeys(filter(None, (heading, name)))))
        heading = heading if name else ""
    return names
