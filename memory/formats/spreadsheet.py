"""CSV that a spreadsheet opens as it is: accents intact, no cell too long, and no cell taken for a formula."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from memory.engine.values import Json, as_text

_BYTE_ORDER_MARK = b"\xef\xbb\xbf"
_FORMULA = re.compile(r"[\t\r\n]|\s*[-=+@＝＋－＠]")
# Excel holds 32,767 UTF-16 units a cell, and spills the rest into rows of its own.
_CELL_UNITS = 32_700
_CUT = "… [cut: whole in the JSON export]"


def csv_lines(columns: Sequence[str], rows: Iterable[Sequence[Json]], *, separator: str = ",") -> Iterator[bytes]:
    yield _BYTE_ORDER_MARK
    for row in chain([columns], rows):
        line = io.StringIO()
        csv.writer(line, delimiter=separator).writerow(_cell(value) for value in row)
        yield line.getvalue().encode()


def _cell(value: Json) -> str:
    text = "" if value is None else as_text(value)
    if len(text) > _CELL_UNITS // 2 and len(units := text.encode("utf-16-le")) > 2 * _CELL_UNITS:
        text = units[: 2 * _CELL_UNITS].decode("utf-16-le", "ignore") + _CUT
    return f"'{text}" if isinstance(value, str) and _FORMULA.match(text) else text
