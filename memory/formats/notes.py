"""Reference notes from an uploaded text, Markdown or CSV file."""

import csv
import io
import re
from collections import Counter
from dataclasses import dataclass
from pathlib import PurePath

from memory.engine.errors import Refusal
from memory.engine.values import clean_text, clip, fold, gettext_noop

TITLE_CHARS = 200
_SAMPLE_CHARS = 20_000
_SAMPLE_ROWS = 40
_STATED_DELIMITER = re.compile(r"sep=([,;|\t])\n")
_DECIMAL_COMMA = re.compile(r"(?<=\d),(?=\d)")
_HEADING = re.compile(r"(#{1,6}) (.*)")
_TITLE_COLUMNS = ("title", "titulo", "titolo", "question", "pergunta", "pregunta", "domanda", "name", "nome", "nombre")
_TEXT_COLUMNS = ("text", "texto", "testo", "content", "conteudo", "answer", "resposta", "respuesta", "risposta")


@dataclass(frozen=True, slots=True)
class NoteDraft:
    title: str
    text: str
    tags: tuple[str, ...] = ()


def read_notes(name: str, content: bytes) -> list[NoteDraft]:
    """A CSV gives a note for each row, Markdown one for each section, and plain text a single note."""
    path = PurePath(clean_text(name))
    suffix = path.suffix.lower()
    if suffix not in (".txt", ".md", ".markdown", ".csv", ".tsv", ""):
        raise Refusal(gettext_noop("Upload a text, Markdown or CSV file (.txt, .md or .csv)."), field="file")
    text = _decoded(content).replace("\r\n", "\n").replace("\r", "\n")
    if suffix in (".csv", ".tsv"):
        notes = _rows(text)
    elif suffix in (".md", ".markdown"):
        notes = _sections(text, path.stem)
    else:
        notes = [NoteDraft(path.stem, text)]
    notes = [
        NoteDraft(clip(note.title, TITLE_CHARS), note.text.strip(), note.tags) for note in notes if note.text.strip()
    ]
    if not notes:
        raise Refusal(
            gettext_noop("The file holds no text. A CSV needs a header row and at least one more."), field="file"
        )
    return notes


def _decoded(content: bytes) -> str:
    """Excel and Notepad write UTF-16 and Windows-1252 as well as UTF-8."""
    if content.startswith((b"\xff\xfe", b"\xfe\xff")):
        return clean_text(content.decode("utf-16", errors="replace"))
    if b"\x00" in content[:2000]:
        raise Refusal(gettext_noop("This file is not text. Save it as .txt, .md or .csv first."), field="file")
    try:
        return clean_text(content.decode("utf-8-sig"))
    except UnicodeDecodeError:
        return clean_text(content.decode("cp1252", errors="replace"))


def _sections(text: str, name: str) -> list[NoteDraft]:
    """A section's title holds the headings above it, which often carry its subject."""
    sections: list[tuple[str, list[str]]] = [(name, [])]
    headings: dict[int, str] = {}
    in_code = False
    for line in text.splitlines():
        in_code ^= line.startswith("```")
        if not in_code and (heading := _HEADING.fullmatch(line)):
            depth = len(heading[1])
            headings = {level: title for level, title in headings.items() if level < depth}
            headings[depth] = heading[2].strip("# ")[:TITLE_CHARS]
            sections.append((" › ".join(headings.values()), []))
        else:
            sections[-1][1].append(line)
    return [NoteDraft(title, "\n".join(lines)) for title, lines in sections]


def _rows(text: str) -> list[NoteDraft]:
    text = text.strip()
    if text.startswith("```"):
        text = text.partition("\n")[2].removesuffix("```")
    stated = _STATED_DELIMITER.match(text)
    text = text[stated.end() :] if stated else text
    delimiter = stated[1] if stated else _delimiter(text[:_SAMPLE_CHARS])
    try:
        rows = list(csv.reader(io.StringIO(text, newline=""), delimiter=delimiter))
    except csv.Error:
        raise Refusal(
            gettext_noop("The CSV cannot be read. Check for a quote that is not closed."), field="file"
        ) from None
    header = _header_position(rows[:_SAMPLE_ROWS])
    return [_row(rows[header], row) for row in rows[header + 1 :]]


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


def _row(header: list[str], row: list[str]) -> NoteDraft:
    names = [clip(name.strip(), 60) for name in header[: len(row)]] + [""] * (len(row) - len(header))
    cells = [(name, cell.strip()) for name, cell in zip(names, row, strict=True) if cell.strip()]
    tags = [tag.strip() for name, cell in cells if fold(name) == "tags" for tag in re.split("[,;|]", cell)]
    cells = [(name, cell) for name, cell in cells if fold(name) != "tags"]
    title = next((pair for pair in cells if fold(pair[0]) in _TITLE_COLUMNS), None) if len(cells) > 1 else None
    rest = [pair for pair in cells if pair is not title]
    lines = [cell if not name or fold(name) in _TEXT_COLUMNS else f"{name}: {cell}" for name, cell in rest]
    return NoteDraft(title[1] if title else "", "\n".join(lines), tuple(filter(None, tags)))
