"""The header and the rows of a CSV of reference notes, as people export them from a spreadsheet."""

import re
from itertools import zip_longest
from typing import TextIO

from memory.engine.errors import Refusal
from memory.engine.values import gettext_noop
from memory.formats.tables import table_rows

_SAMPLE_ROWS = 40
_FIGURE = re.compile(r"(?:[A-Z]{0,2}[$€£] ?)?[-+]?\d")


def read_table(text: TextIO) -> tuple[list[str], list[list[str]]]:
    rows = [row.cells for row in table_rows(text)]
    if not all(rows):
        raise Refusal(gettext_noop("The CSV cannot be read. Check for a quote that is not closed."), field="file")
    header, *rows = rows[_header_position(rows[:_SAMPLE_ROWS]) :] or [[]]
    if len(rows) > 1 and _continues_header(header, rows[0], rows[1:_SAMPLE_ROWS]):
        return _joined(header, rows[0]), rows[1:]
    return header, rows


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
