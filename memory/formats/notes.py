"""Reference notes from an uploaded text, Markdown, CSV, PDF, Word or Excel file."""

import csv
import io
import re
import unicodedata
from dataclasses import dataclass
from importlib import import_module
from pathlib import PurePath

from memory.engine.values import clean_text, clip, fold, gettext_noop
from memory.formats.documents.parts import DAMAGED, Part
from memory.formats.imports.results import Remarks
from memory.formats.note_headers import Column
from memory.formats.note_tables import Item, read_items
from memory.formats.text import Unreadable, open_text

TITLE_CHARS = 200
DOCUMENTS = (".pdf", ".docx", ".xlsx")
_LIGATURES = {code: unicodedata.normalize("NFKC", chr(code)) for code in (0xA0, *range(0xFB00, 0xFB07))}
_HEADING = re.compile(r" {0,3}(#{1,6})\s(.*)")
_UNDERLINE = re.compile(r"(={3,}|-{3,})\s*")
_OTHER_KIND = gettext_noop("Upload a .pdf, .docx, .xlsx, .csv, .md or .txt file.")
_NOT_TEXT = gettext_noop("This file is not text. Save it as .txt, .md or .csv first.")
_EMPTY = gettext_noop("The file holds no text. A CSV needs a header row and at least one more.")
_TITLE_COLUMNS = ("title", "titulo", "titolo", "question", "pergunta", "pregunta", "domanda", "name", "nome", "nombre")
_TEXT_COLUMNS = ("text", "texto", "testo", "content", "conteudo", "answer", "resposta", "respuesta", "risposta")


@dataclass(frozen=True, slots=True)
class NoteDraft:
    title: str
    text: str
    tags: tuple[str, ...] = ()


def read_notes(name: str, content: bytes, remarks: Remarks | None = None) -> list[NoteDraft]:
    """A CSV gives a note for each row, Markdown one for each section, and plain text a single note.

    What was read on an assumption, or left out, is added to `remarks`.
    """
    path = PurePath(clean_text(name))
    read = _document_notes if path.suffix.lower() in DOCUMENTS else _text_notes
    found = (note for note in read(path, content, remarks or Remarks()) if note.text.strip())
    if not (notes := [NoteDraft(clip(note.title, TITLE_CHARS), note.text.strip(), note.tags) for note in found]):
        raise Unreadable(_EMPTY, code="empty_file")
    return notes


def _document_notes(path: PurePath, content: bytes, remarks: Remarks) -> list[NoteDraft]:
    """Each title starts with the file, and its page, sheet or headings."""
    reader = import_module(f"memory.formats.documents{path.suffix.lower()}")
    try:
        parts: list[Part] = list(reader.read_parts(content))
    except Unreadable:
        raise
    except Exception:  # These libraries fail on a damaged file in any number of ways.
        raise Unreadable(DAMAGED) from None
    notes = []
    for part in parts:
        found = [NoteDraft("", part.text)]
        if sum(map(any, part.rows)) > 1:
            csv.writer(table := io.StringIO(), delimiter="\t", lineterminator="\n").writerows(part.rows)
            found += map(_note_of, read_items(io.StringIO(f"sep=\t\n{table.getvalue()}"), remarks))
        else:
            found += [NoteDraft("", " ".join(row)) for row in part.rows]
        for note in found:
            title = " › ".join(filter(None, (clip(path.name, 80), part.place, note.title)))
            notes.append(NoteDraft(_tidy(title), _tidy(note.text), note.tags))
    return notes


def _tidy(text: str) -> str:
    """A PDF may hold a ligature in the place of "fi"."""
    return clean_text(unicodedata.normalize("NFC", text.translate(_LIGATURES)))


def _text_notes(path: PurePath, content: bytes, remarks: Remarks) -> list[NoteDraft]:
    suffix = path.suffix.lower()
    if suffix not in (".txt", ".md", ".markdown", ".csv", ".tsv", ""):
        raise Unreadable(_OTHER_KIND)
    with open_text(io.BytesIO(content)) as file:
        text = unicodedata.normalize("NFC", file.read())
    # Fixed-width exports pad their text with NUL. A file that starts with them is not text.
    if "\x00" in text[:16]:
        raise Unreadable(_NOT_TEXT)
    text = "\n".join(line.rstrip(" ") for line in text.replace("\x00", "").replace("\xa0", " ").split("\n"))
    if suffix in (".csv", ".tsv"):
        return [_note_of(item) for item in read_items(io.StringIO(text), remarks)]
    return _sections(text, path.stem) if suffix in (".md", ".markdown") else [NoteDraft(path.stem, text)]


def _sections(text: str, name: str) -> list[NoteDraft]:
    """A section's title holds the headings above it, which often carry its subject."""
    sections: list[tuple[dict[int, str], list[str]]] = [({}, [])]
    in_code = False
    for line in text.splitlines():
        in_code ^= line.startswith("```")
        headings, lines = sections[-1]
        if not in_code and (heading := _HEADING.fullmatch(line)):
            depth, title = len(heading[1]), heading[2]
        elif not in_code and _UNDERLINE.fullmatch(line) and _may_be_underlined(lines):
            depth, title = 1 if "=" in line else 2, lines.pop()
        else:
            lines.append(line)
            continue
        above = {level: words for level, words in headings.items() if level < depth}
        sections.append(({**above, depth: title.strip("# \t")[:TITLE_CHARS]}, []))
    notes = []
    for (headings, lines), (following, _) in zip(sections, [*sections[1:], ({}, [])], strict=True):
        titles, body = list(headings.values()), "\n".join(lines).strip()
        # A heading with nothing under it says it all itself: "## Closed on Sundays".
        if titles and not body and max(following, default=0) <= max(headings):
            body = titles.pop()
        notes.append(NoteDraft(" › ".join(titles) or name, body))
    return notes


def _may_be_underlined(lines: list[str]) -> bool:
    """A heading is one line of words on its own. Under anything else, dashes are only a rule."""
    return bool(lines) and lines[-1][:1].isalnum() and not "".join(lines[-2:-1]).strip()


def _note_of(item: Item) -> NoteDraft:
    tags = [tag.strip() for column, cell in item.cells if _is(column, "tags") for tag in re.split("[,;|]", cell)]
    cells = [(column, cell) for column, cell in item.cells if not _is(column, "tags")]
    title = next((pair for pair in cells if _is(pair[0], *_TITLE_COLUMNS)), None) if len(cells) > 1 else None
    lines = [
        cell if not column.name or _is(column, *_TEXT_COLUMNS) else f"{column.name}: {cell}"
        for column, cell in (pair for pair in cells if pair is not title)
    ]
    titles = filter(None, (item.section, title[1] if title else ""))
    return NoteDraft(" › ".join(titles), "\n".join(lines), tuple(filter(None, tags)))


def _is(column: Column, *names: str) -> bool:
    return fold(column.own_name) in names
