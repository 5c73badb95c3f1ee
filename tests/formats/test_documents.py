"""The files in documents/ were written by LibreOffice, from an invented price list."""

import io
import zipfile
import zlib
from pathlib import Path

import pytest
from openpyxl import Workbook
from pypdf import PdfWriter
from pypdf.generic import NameObject, StreamObject

from memory.formats.notes import read_notes
from memory.formats.text import Unreadable

FOLDER = Path(__file__).parent / "documents"


def notes_of(name):
    return {note.title: note.text for note in read_notes(name, (FOLDER / name).read_bytes())}


@pytest.mark.parametrize(
    ("name", "first", "last"),
    [
        ("precos.pdf", "p. 1", "p. 2"),
        ("precos.docx", "Clínica › Preços", "Clínica › Preços"),
        ("precos.xlsx", "Serviços", "Serviços"),
    ],
)
def test_every_row_keeps_its_headers_and_names_its_place(name, first, last):
    notes = notes_of(name)
    assert notes[f"{name} › {first} › Limpeza"] == "Duração: 40 min\nPreço: R$ 150,00"
    assert notes[f"{name} › {first} › Avaliação"] == "Preço: R$ 0,00"
    assert notes[f"{name} › {last} › Pacote 60"] == "Duração: 30 min\nPreço: R$ 60,50"
    assert "custo interno" not in str(notes)


@pytest.mark.parametrize("name", ["precos.pdf", "precos.docx"])
def test_running_text_stays_whole(name):
    content = (FOLDER / name).read_bytes()
    assert "confirmação fica para o dia anterior" in " ".join(
        str(read_notes(name, content)).replace("\\n", " ").split()
    )


def packed_pdf():
    writer, drawing = PdfWriter(), StreamObject()
    drawing[NameObject("/Filter")], drawing._data = NameObject("/FlateDecode"), zlib.compress(b"0 0 m " * 2_000_000)
    writer.add_blank_page(100, 100)[NameObject("/Contents")] = writer._add_object(drawing)
    writer.write(file := io.BytesIO())
    return file.getvalue()


def packed_zip():
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("word/document.xml", b" " * 9_000_000)
    return file.getvalue()


def uncalculated():
    workbook = Workbook()
    workbook.active.append(["Corte", "=40*2"])
    workbook.save(file := io.BytesIO())
    return file.getvalue()


@pytest.mark.parametrize(
    ("name", "make", "cause"),
    [
        ("scan.pdf", (FOLDER / "scan.pdf").read_bytes, "OCR"),
        ("locked.pdf", (FOLDER / "locked.pdf").read_bytes, "password"),
        ("locked.docx", lambda: b"\xd0\xcf\x11\xe0" + bytes(600), "password"),
        ("big.pdf", packed_pdf, "8 MB"),
        ("big.docx", packed_zip, "8 MB"),
        ("sums.xlsx", uncalculated, "no saved result"),
        ("cut.xlsx", lambda: (FOLDER / "precos.xlsx").read_bytes()[:900], "damaged"),
        ("renamed.pdf", (FOLDER / "precos.docx").read_bytes, "damaged"),
    ],
)
def test_a_file_that_cannot_be_read_gets_its_cause(name, make, cause):
    with pytest.raises(Unreadable, match=cause):
        read_notes(name, make())
