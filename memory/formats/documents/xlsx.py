"""A workbook's sheets, with each cell much as the spreadsheet shows it."""

import re
from collections.abc import Iterator
from datetime import datetime, time, timedelta
from decimal import ROUND_HALF_UP, Decimal
from typing import Any

from openpyxl import load_workbook

from memory.engine.values import gettext_noop
from memory.formats.documents.parts import Part, office_file, too_large
from memory.formats.text import Unreadable

_MOST_CELLS = 500_000
_CURRENCY = re.compile(r"\[\$([^\]-]+)|(R\\?\$|US\$|[€£]|(?<!\[)\$)")
_UNCALCULATED = gettext_noop("The sheet %(sheet)s has formulas with no saved result. Open the file and save it again.")


def read_parts(content: bytes) -> Iterator[Part]:
    """Hidden sheets are left out, since they often hold what customers should not be told."""
    results, formulas = (load_workbook(office_file(content), read_only=True, data_only=only) for only in (True, False))
    room = _MOST_CELLS
    for sheet in (sheet for sheet in results.worksheets if sheet.sheet_state == "visible"):
        twins: list[Any] = [sheet, formulas[sheet.title]]
        for twin in twins:
            twin.reset_dimensions()  # Many programs state a wrong size.
        rows = []
        for row, written in zip(*twins, strict=True):
            if (room := room - len(row) - 1) < 0:
                raise too_large()
            if any(
                source.data_type == "f" and cell.value is None and cell.data_type == "n"
                for cell, source in zip(row, written, strict=True)
            ):
                raise Unreadable(_UNCALCULATED, sheet=sheet.title)
            rows.append([_shown(cell.value, cell.number_format or "") for cell in row])
        yield Part(sheet.title, rows=rows)


def _shown(value: Any, number_format: str) -> str:
    if isinstance(value, datetime):
        return value.isoformat(" ", "minutes").removesuffix(" 00:00")
    if isinstance(value, time | timedelta):
        return ":".join(str(value).split(":")[:2])
    if isinstance(value, bool) or not isinstance(value, int | float):
        return "" if value is None else str(value)
    form = number_format.partition(";")[0]
    number = Decimal(f"{value * 100 if '%' in form else value:.15g}")
    if (decimals := re.search(r"0\.(0{1,9})", form)) and abs(number) < 10**15:
        number = number.quantize(Decimal(10) ** -len(decimals[1]), ROUND_HALF_UP)
    # A format of zeros alone pads a code, such as a postcode.
    text = f"{number:f}".zfill(form.count("0") if re.fullmatch(r"[0\\-]+", form) else 0)
    if currency := _CURRENCY.search(form):
        symbol = (currency[1] or currency[2]).replace("\\", "")
        return f"{symbol} {text.replace('.', ',') if symbol in ('R$', '€') else text}"
    return text + "%" * ("%" in form)
