"""Reference notes from an uploaded text, Markdown or CSV file."""

import io
import re
from dataclasses import dataclass
from pathlib import PurePath

from memory.engine.errors import Refusal
from memory.engine.values import clean_text, clip, fold, gettext_noop
from memory.formats.note_tables import read_table
from memory.formats.text import open_text

TITLE_CHARS = 200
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
    with open_text(io.BytesIO(content)) as file:
        text = file.read()
    if "\x00" in text:
        raise Refusal(gettext_noop("This file is not text. Save it as .txt, .md or .csv first."), field="file")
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
    header, rows = read_table(io.StringIO(text))
    return [_row(header, row) for row in rows]


def _row(header: list[str], row: list[str]) -> NoteDraft:
    names = [clip(name.strip(), 60) for name in header[: len(row)]] + [""] * (len(row) - len(header))
    cells = [(name, cell.strip()) for name, cell in zip(names, row, strict=True) if cell.strip()]
    tags = [tag.strip() for name, cell in cells if fold(name) == "tags" for tag in re.split("[,;|]", cell)]
    cells = [(name, cell) for name, cell in cells if fold(name) != "tags"]
    title = next((pair for pair in cells if fold(pair[0]) in _TITLE_COLUMNS), None) if len(cells) > 1 else None
    rest = [pair for pair in cells if pair is not title]
    lines = [cell if not name or fold(name) in _TEXT_COLUMNS else f"{name}: {cell}" for name, cell in rest]
    return NoteDraft(title[1] if title else "", "\n".join(lines), tuple(filter(None, tags)))
