"""A Word file has no pages until it is printed, so its parts are named by their headings."""

from collections.abc import Iterator

from docx import Document
from docx.table import Table

from memory.formats.documents.parts import Part, office_file

_MOST_COLUMNS = 100


def read_parts(content: bytes) -> Iterator[Part]:
    document = Document(office_file(content))
    styles = {style.style_id: style.name or "" for style in document.styles}
    headings: dict[str, str] = {}
    lines: list[str] = []
    for block in document.iter_inner_content():
        style = "" if isinstance(block, Table) else styles.get(block._p.style, "")
        if isinstance(block, Table) or style.startswith("Heading") and block.text.strip():
            yield Part(" › ".join(headings.values()), "\n".join(lines))
            lines = []
            if isinstance(block, Table):
                yield Part(" › ".join(headings.values()), rows=_rows(block))
            else:
                headings = {level: words for level, words in headings.items() if level < style} | {
                    style: block.text.strip()
                }
        else:
            lines.append(block.text)
    yield Part(" › ".join(headings.values()), "\n".join(lines))


def _rows(table: Table) -> list[list[str]]:
    """As a spreadsheet would export it: a merged cell has its words once, and the cells that it covers are empty."""
    rows = []
    for row in table._tbl.tr_lst:
        cells = [""] * min(row.grid_before, _MOST_COLUMNS)
        for cell in row.tc_lst:
            words = " ".join(paragraph.text for paragraph in cell.xpath(".//w:p")).strip()
            cells += [words, *[""] * min(cell.grid_span - 1, _MOST_COLUMNS)]
        rows.append(cells)
    return rows
