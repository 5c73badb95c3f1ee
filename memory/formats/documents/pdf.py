"""A PDF's pages. It knows only where each word is drawn, so a table is told by words that stand in columns."""

import io
import re
from collections.abc import Iterator

from pypdf import PageObject, PdfReader
from pypdf.errors import LimitReachedError

from memory.engine.values import gettext_noop
from memory.formats.documents.parts import MAX_UNPACKED_BYTES, PASSWORD, Part, too_large
from memory.formats.text import Unreadable

MAX_PAGES = 300
_CELL = re.compile(r"\S+(?: {1,2}\S+)*")
_BULLET = re.compile(r"^\s*(?:[^\w\s]|\d{1,2}[.)])\s{2,}")
# Longer cells are columns of prose.
_HEADER_CHARS = 40
_SCAN = gettext_noop("This PDF holds pictures of pages and no text. Run text recognition (OCR) on it first.")
_TOO_MANY_PAGES = gettext_noop("The PDF has over 300 pages. Split it.")
_Cells = list[re.Match[str]]


def read_parts(content: bytes) -> Iterator[Part]:
    reader = PdfReader(io.BytesIO(content))
    if reader.is_encrypted and not reader.decrypt(""):
        raise Unreadable(PASSWORD)
    if len(reader.pages) > MAX_PAGES:
        raise Unreadable(_TOO_MANY_PAGES, code="too_large")
    room = MAX_UNPACKED_BYTES
    for page in reader.pages:
        if (room := room - _drawing_bytes(page)) < 0:
            raise too_large()
    texts = [_text_of(page) for page in reader.pages]
    if not any(text.strip() for text in texts):
        raise Unreadable(_SCAN)
    header: list[str] = []
    for number, text in enumerate(texts, 1):
        for at, part in enumerate(_parts(f"p. {number}", text)):
            # A table that runs over the page's end has figures in its first row there, and no header.
            if (
                at <= 1
                and part.rows
                and len(part.rows[0]) == len(header)
                and re.search(r"\d", "".join(part.rows[0]))
                and part.rows[0] != header
            ):
                part.rows.insert(0, header)
            header = part.rows[0] if part.rows else header
            yield part


def _drawing_bytes(page: PageObject) -> int:
    try:
        return len(drawing.get_data()) if (drawing := page.get_contents()) is not None else 0
    except LimitReachedError:
        raise too_large() from None


def _text_of(page: PageObject) -> str:
    """The layout mode keeps columns, and misses text that is turned or drawn inside a form."""
    if "/Contents" not in page:
        return ""
    laid_out, plain = page.extract_text(extraction_mode="layout"), page.extract_text()
    return laid_out if len("".join(laid_out.split())) >= 0.9 * len("".join(plain.split())) else plain


def _parts(place: str, text: str) -> Iterator[Part]:
    lines = [list(_CELL.finditer(_BULLET.sub("- ", line))) for line in text.splitlines() if line.strip()]
    prose: list[str] = []
    at = 0
    while at < len(lines):
        rows, used = _table_at(lines, at)
        if len(rows) > 1:
            yield from (Part(place, "\n".join(prose)), Part(place, rows=rows))
            prose, at = [], at + used
        else:
            prose.append(" ".join(word for cell in lines[at] for word in cell[0].split()))
            at += 1
    yield Part(place, "\n".join(prose))


def _table_at(lines: list[_Cells], start: int) -> tuple[list[list[str]], int]:
    header = lines[start]
    if len(header) < 2 or max(len(cell[0]) for cell in header) > _HEADER_CHARS:
        return [], 0
    rows, end = [[cell[0] for cell in header]], start + 1
    for cells in lines[start + 1 :]:
        columns = list(range(len(cells))) if len(cells) == len(header) else [_column_of(cell, header) for cell in cells]
        is_prose = len(cells) == 1 and cells[0].start() < header[0].end() and cells[0].end() > header[1].start()
        is_last = (
            len(cells) == 1 and columns == [0] and not (end + 1 < len(lines) and len(lines[end + 1]) == len(header))
        )
        if is_prose or is_last or len(cells) > len(header):
            break
        # A cell's second line leaves the first column empty, or goes on in lower case.
        if len(cells) == len(header) or (columns[0] == 0 and not cells[0][0][0].islower()):
            rows.append([""] * len(header))
        for column, cell in zip(columns, cells, strict=True):
            rows[-1][column] = " ".join([*rows[-1][column].split(), *cell[0].split()])
        end += 1
    return rows, end - start


def _column_of(cell: re.Match[str], header: _Cells) -> int:
    """Columns may be aligned at their left, their right or their middle."""
    distances = [
        min(abs(cell.start() - top.start()), abs(cell.end() - top.end()), abs(sum(cell.span()) - sum(top.span())) / 2)
        for top in header
    ]
    return distances.index(min(distances))
