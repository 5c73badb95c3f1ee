"""The items of a price list or a table of questions, as people lay them out in a spreadsheet."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest
from typing import TextIO

from memory.engine.values import fold, gettext_noop
from memory.formats.imports.results import Place, Remarks
from memory.formats.note_headers import (
    Column,
    figure_columns,
    filled,
    is_figure,
    is_header_over,
    named_columns,
    split_header,
)
from memory.formats.split_prices import with_whole_prices
from memory.formats.tables import TableRow, table_rows
from memory.formats.text import Unreadable

_TOTAL = re.compile(r"(?:(?:sub-? ?|grand |valor )?tota(?:l|le)|soma)(?: gera?l| general| d[aeo]s?)?[ :]*(.*?)[ :]*")
_FAILED_FORMULA = re.compile(r"#(DIV/0!|REF!|VALUE!|VALOR!|NAME\?|NOME\?|NUM!|NÚM!|ERROR!|N/[AD])")

_FORMULA_ERROR = gettext_noop("Line %(line)s holds a spreadsheet's error, such as #REF!, in the place of a value.")
_OPEN_QUOTE = gettext_noop("The CSV cannot be read. A quote at line %(line)s is not closed.")
_SECTION = gettext_noop("A row that only names a section was put in the titles of the rows below it.")
_FILLED_DOWN = gettext_noop("An empty first cell was read as merged with the cell above it.")
_LEFT_OUT_TOTAL = gettext_noop("A row of totals was left out.")
_LEFT_OUT_TITLE = gettext_noop("The lines above the header were left out.")


@dataclass(frozen=True, slots=True)
class Item:
    """A row's cells that are not empty, each with its column."""

    section: str
    cells: list[tuple[Column, str]]


def read_items(text: TextIO, remarks: Remarks) -> list[Item]:
    rows = [replace(row, cells=[cell.strip() for cell in row.cells]) for row in table_rows(text)]
    if broken := next((row for row in rows if not row.cells), None):
        raise Unreadable(_OPEN_QUOTE, line=broken.lines.partition("-")[0])
    if broken := next((row for row in rows if any(map(_FAILED_FORMULA.fullmatch, row.cells))), None):
        raise Unreadable(_FORMULA_ERROR, line=broken.lines)
    margin = min((row.cells.index(filled(row)[0]) for row in rows), default=0)
    rows = [replace(row, cells=row.cells[margin:]) for row in rows]
    above, columns, body = split_header(rows)
    blocks = _blocks(columns, body)
    # Where each section repeats the header, the first section's name stands above it.
    if len(blocks) > 1 and above and len(filled(above[-1])) == 1 and any(len(filled(row)) == 1 for row in body):
        blocks[0][1].insert(0, above.pop())
    for row in above:
        remarks.add(_LEFT_OUT_TITLE, Place("line", row.lines))
    return [item for columns, rows in blocks for item in _items(columns, rows, remarks)]


def _blocks(columns: list[Column], body: list[TableRow]) -> list[tuple[list[Column], list[TableRow]]]:
    """One sheet often holds several tables, or repeats its header on each page."""
    blocks: list[tuple[list[Column], list[TableRow]]] = [(columns, [])]
    figures = figure_columns(body)
    for index, row in enumerate(body):
        columns, rows = blocks[-1]
        names = [fold(column.own_name) for column in columns if column.own_name]
        repeats = list(map(fold, filled(row))) == names
        is_named_alike = fold(row.cells[0]) == fold(columns[0].own_name)
        is_in_capitals = row.cells[0].isupper() and columns[0].own_name.isupper()
        below = body[index + 1 : index + 2]
        starts_table = is_named_alike or (is_in_capitals and below and not below[0].cells[0].isupper())
        if repeats or (starts_table and is_header_over(row, figures)):
            section = [rows.pop()] if rows and len(filled(rows[-1])) == 1 < len(columns) else []
            blocks.append((columns if repeats else named_columns(row), section))
        else:
            rows.append(row)
    return blocks


def _items(columns: list[Column], rows: list[TableRow], remarks: Remarks) -> list[Item]:
    rows = with_whole_prices(columns, rows, remarks)
    is_table = sum(len(filled(row)) > 1 for row in rows) * 3 >= len(rows) and len(columns) > 1
    merged = _merged_columns(rows)
    items: list[Item] = []
    section = ""
    above: list[str] = []
    for row, following in zip_longest(rows, rows[1:]):
        place, cells, first = Place("line", row.lines), list(row.cells), filled(row)[0]
        total = _TOTAL.fullmatch(fold(first))
        if total and total[1] in ("", fold(section)) and all(map(is_figure, filled(row)[1:])):
            remarks.add(_LEFT_OUT_TOTAL, place)
        elif is_table and _names_a_section(row, following, section, is_first=not items):
            section, above = first.strip("-=*#: "), []
            remarks.add(_SECTION, place)
        elif is_table and len(filled(row)) == 1 and cells[0]:
            items.append(Item(section if following else "", [(Column("", ""), first)]))
        else:
            blanks = next(index for index, cell in enumerate(cells) if cell)
            if above and 0 < blanks <= merged:
                cells[:blanks] = above[:blanks]
                remarks.add(_FILLED_DOWN, place)
            above = cells
            named = zip(columns + [Column("", "")] * len(cells), cells, strict=False)
            items.append(Item(section, [(column, cell) for column, cell in named if cell]))
    return items


def _names_a_section(row: TableRow, following: TableRow | None, section: str, *, is_first: bool) -> bool:
    """Otherwise a lone cell is an item with no price, or a footnote."""
    name, *others = filled(row)
    if others or following is None or len(name) > 60 or is_figure(name) and not name.isupper():
        return False
    if len(filled(following)) < 2 or row.cells.index(name) > following.cells.index(filled(following)[0]):
        return False
    stands_out = name.isupper() and not filled(following)[0].isupper() or name.endswith((":", "-", "=", "*"))
    return is_first or stands_out or row.follows_blank or (bool(section) and section.isupper() == name.isupper())


def _merged_columns(rows: Sequence[TableRow]) -> int:
    """How many of the first columns hold merged cells, which a spreadsheet exports in their top row only."""
    full = [row.cells for row in rows if len(filled(row)) > 1]
    for index, column in enumerate(zip(*full, strict=False)):
        values = [cell for cell in column if cell]
        # A column of codes, or of marks such as "yes", is only partly filled in.
        is_optional = any(any(map(str.isdigit, cell)) and " " not in cell for cell in values) or (
            index == 0 and len(set(values)) == 1 < len(values)
        )
        if len(values) == len(column) or not column[0] or is_optional:
            return index
    return 0
