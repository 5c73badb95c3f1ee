"""Which rows of a table of notes name its columns. Any names will do, so a header is known by its shape."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import zip_longest

from memory.engine.values import clip, gettext_noop
from memory.formats.tables import TableRow
from memory.formats.text import Unreadable

_SAMPLE_ROWS = 60
_NAME_CHARS = 60
_FIGURE = re.compile(r"(?:[A-Z]{0,2}[$€£] ?)?[-+]?\d")
# A value and nothing else. "35 cm" and a year can be a column's name.
_AMOUNT = re.compile(r"(?!(19|20)\d\d$)(?:[A-Z]{0,2}[$€£] ?)?[-+]?\d[\d.,: ]*(?:[%€$]|reais)?")
_NO_HEADER = gettext_noop(
    "Line %(line)s holds values, and no row above it names the columns. Add a first row such as: Name;Price. "
    "If that line is the header, put a word beside each number in it."
)


@dataclass(frozen=True, slots=True)
class Column:
    """Under a merged heading, `name` is "Price Weekend" and `own_name` is "Weekend"."""

    name: str
    own_name: str


def filled(row: TableRow) -> list[str]:
    return [cell for cell in row.cells if cell]


def is_figure(cell: str) -> bool:
    return bool(_FIGURE.match(cell))


def figure_columns(rows: Sequence[TableRow]) -> set[int]:
    """The columns in which most cells start with a number."""
    balance: Counter[int] = Counter()
    for row in rows[:_SAMPLE_ROWS]:
        for index, cell in enumerate(row.cells if len(filled(row)) > 1 else ()):
            balance[index] += 1 if is_figure(cell) else -1 if cell else 0
    return {index for index, count in balance.items() if count > 0}


def is_header_over(row: TableRow, figures: set[int]) -> bool:
    """Whether the row has names, and no values, where other rows have figures."""
    has_names = any(cell for index, cell in enumerate(row.cells) if index in figures)
    return has_names and len(filled(row)) > 1 and not any(map(_AMOUNT.fullmatch, row.cells))


def split_header(rows: list[TableRow]) -> tuple[list[TableRow], list[Column], list[TableRow]]:
    """The titles above the header, the columns, and the rows below."""
    wide = [index for index, row in enumerate(rows) if len(filled(row)) > 1 and not row.cells[0].startswith("# ")]
    if len(wide) < 2 or len(wide) * 3 < len(rows) - wide[0]:
        wide = wide[:1] if wide and not any(map(is_figure, rows[wide[0]].cells)) and wide[0] < 2 else [0]
    if not rows:
        return [], [], []
    top = [rows[index] for index in wide[:_SAMPLE_ROWS]]
    while len(top) > 2 and _is_title(top[0], top[1:]):
        del top[0], wide[0]
    header, start = top[0], wide[0]
    has_values = any(map(_AMOUNT.fullmatch, header.cells))
    if has_values or (header.cells[0].endswith("?") and all(row.cells[0].endswith("?") for row in top[1:2])):
        raise Unreadable(_NO_HEADER, code="no_header", line=header.lines)
    if len(top) > 2 and wide[1] == start + 1 and _continues_header(header, top[1], top[2:]):
        return rows[:start], named_columns(header, top[1]), rows[start + 2 :]
    if start and _is_group_title(rows[start - 1], figure_columns(top[1:])) and not header.follows_blank:
        return rows[: start - 1], named_columns(rows[start - 1], header), rows[start + 1 :]
    return rows[:start], named_columns(header), rows[start + 1 :]


def named_columns(header: TableRow, second: TableRow | None = None) -> list[Column]:
    """A spreadsheet exports a merged heading in the first of its columns only."""
    columns, heading = [], ""
    for top, name in zip_longest(header.cells, second.cells if second else (), fillvalue=""):
        name = name.strip("-–")
        heading = top or (heading if name else "")
        whole = " ".join(dict.fromkeys(filter(None, (heading, name))))
        columns.append(Column(clip(whole, _NAME_CHARS), name or top))
    return columns


def _is_title(row: TableRow, below: list[TableRow]) -> bool:
    """A line such as "Updated:;01/03/2026", somewhere above a row that is fitter to be the header."""
    figures = figure_columns(below[1:])
    usual_width = max(len(filled(other)) for other in below[1:])
    is_label = any(cell.endswith(":") or any(map(str.isdigit, cell)) for cell in row.cells)
    for later in below[:5]:
        is_wider = min(len(filled(later)), usual_width) > len(filled(row))
        if is_header_over(later, figures) and not any(map(is_figure, later.cells)) and later is not below[-1]:
            is_apart = later.follows_blank or len(later.cells) > len(row.cells)
            return (is_label and len(filled(later)) >= len(filled(row)) and not _fills(row, figures)) or (
                is_wider and is_apart
            )
        if not figures and is_wider and (is_label or later.follows_blank):
            return True
        if _fills(later, figures):
            break
    return False


def _is_group_title(row: TableRow, figures: set[int]) -> bool:
    """A lone cell such as "Price", merged over several columns of figures."""
    index = row.cells.index(filled(row)[0])
    return len(filled(row)) == 1 and index > 0 and {index, index + 1} <= figures


def _fills(row: TableRow, figures: set[int]) -> bool:
    """Whether the row has an amount in every column of figures, as an item does."""
    return all(index < len(row.cells) and _AMOUNT.fullmatch(row.cells[index]) for index in figures)


def _continues_header(header: TableRow, row: TableRow, below: list[TableRow]) -> bool:
    """Whether `row` holds words that divide a merged heading, or that name the units of the figures below."""
    if any(map(_AMOUNT.fullmatch, row.cells)):
        return False
    figures = figure_columns(below)
    tops = header.cells + [""] * len(row.cells)
    used = {index for other in below for index, cell in enumerate(other.cells) if cell}
    named = [index for index, name in enumerate(row.cells) if name and index]
    lacks_subject = row.cells[0] in ("", tops[0]) and all(other.cells[0] for other in below)
    is_merged = any(tops[index] in ("", tops[index - 1]) and index in used for index in named)
    is_over_figures = bool(named) and (figures.issuperset(named) or (is_merged and not figures.isdisjoint(named)))
    has_gap = not tops[0] and bool(row.cells[0])
    return lacks_subject + is_merged + is_over_figures >= 2 or (has_gap and is_merged)
