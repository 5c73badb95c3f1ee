"""In a file with commas, a typed 12,50 is two cells. They are joined where only one reading fits the header."""

import re
from dataclasses import replace
from itertools import combinations

from memory.engine.values import fold, gettext_noop
from memory.formats.imports.results import Place, Remarks
from memory.formats.note_headers import Column, figure_columns, is_figure
from memory.formats.tables import TableRow
from memory.formats.text import Unreadable

_WHOLE_PART = re.compile(r"(?:[A-Z]{0,2}[$€£] ?)?\d[\d.]*")
_CENTS = re.compile(r"\d\d?(?: ?[€$])?")
_PRICE_NAME = re.compile(r"pre[cz]|pric|valor|cust|cost|tax|\$")
_MAX_SPLIT_PRICES = 12
_SHIFTED = gettext_noop(
    "Line %(line)s has more cells than the header, so its values would land under the wrong columns. "
    'Put quotes around what holds a comma, as in "12,50", or save the file with semicolons.'
)
_JOINED_CENTS = gettext_noop("A price such as 12,50 had no quotes around it, and was read as one value.")


def with_whole_prices(columns: list[Column], rows: list[TableRow], remarks: Remarks) -> list[TableRow]:
    width = len(columns)
    prices = {index for index, column in enumerate(columns) if _PRICE_NAME.search(fold(column.name))}
    figures = prices | figure_columns([row for row in rows if len(row.cells) <= width])
    whole = [_fitted(row, width, prices, figures) for row in rows]
    mended = [row for row, typed in zip(whole, rows, strict=True) if row.cells != typed.cells]
    # A row that leaves out its last cell fits the header even with a price in two. Other rows give it away: by a
    # price that was joined with no figure beside it, or by cents such as 00.
    split = {index for row in mended for index, cell in enumerate(row.cells) if "," in cell and is_figure(cell)}
    split -= {index - 1 for index in figure_columns(mended)}
    split |= {index for row in whole for index in _splits(row) if index in prices and row.cells[index + 1] == "00"}
    for number, (row, typed) in enumerate(zip(whole, rows, strict=True)):
        for cells, _ in _readings(row.cells, [index for index in _splits(row) if index in split], 1)[:1]:
            whole[number] = replace(row, cells=cells)
        if whole[number].cells != typed.cells:
            remarks.add(_JOINED_CENTS, Place("line", row.lines))
    return whole


def _fitted(row: TableRow, width: int, prices: set[int], figures: set[int]) -> TableRow:
    excess = len(row.cells) - width
    readings = _readings(row.cells, _splits(row), excess) if excess > 0 else []
    if len(readings) > 1:
        readings = [(cells, joined) for cells, joined in readings if joined <= prices]
    if len(readings) == 1:
        return replace(row, cells=readings[0][0])
    if "".join(row.cells[width:]) and (_splits(row) or _is_shifted(row.cells, figures)):
        raise Unreadable(_SHIFTED, code="shifted_row", line=row.lines)
    return row


def _splits(row: TableRow) -> list[int]:
    pairs = enumerate(zip(row.cells, row.cells[1:], strict=False))
    found = [index for index, (left, right) in pairs if _WHOLE_PART.fullmatch(left) and _CENTS.fullmatch(right)]
    return found if row.delimiter == "," else []


def _readings(cells: list[str], splits: list[int], excess: int) -> list[tuple[list[str], set[int]]]:
    """Each way to lose `excess` cells by joining prices, with the columns that the prices then stand in."""
    readings = []
    for chosen in combinations(splits if len(splits) <= _MAX_SPLIT_PRICES else (), excess):
        if not any(index + 1 in chosen for index in chosen):
            joined = list(cells)
            for index in reversed(chosen):
                joined[index : index + 2] = [f"{cells[index]},{cells[index + 1]}"]
            readings.append((joined, {index - before for before, index in enumerate(chosen)}))
    return readings


def _is_shifted(cells: list[str], figures: set[int]) -> bool:
    return any(any(map(is_figure, cells[index + 1 :])) and not is_figure(cells[index]) for index in figures)
