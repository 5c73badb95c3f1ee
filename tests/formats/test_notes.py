from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memory.engine.errors import Refusal
from memory.formats.notes import NoteDraft, read_notes


def test_markdown_gives_a_note_for_each_section_under_its_headings():
    text = b"Intro\n# Returns\n## Shoes\n30 days\n```\n# not a heading\n```\n# Hours\n9 to 5"
    assert [note.title for note in read_notes("faq.md", text)] == ["faq", "Returns › Shoes", "Hours"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16"])
def test_a_csv_from_excel_gives_a_note_for_each_row(encoding):
    content = 'Nome;Preço;Tags\r\nColoração;"120,00";"cabelo, cor"\r\n\r\n'.encode(encoding)
    assert read_notes("prices.CSV", content) == [NoteDraft("Coloração", "Preço: 120,00", ("cabelo", "cor"))]


def test_cells_beyond_the_header_are_kept():
    assert read_notes("a.csv", b"question,answer\nOpen?,Yes,until 5") == [NoteDraft("Open?", "Yes\nuntil 5")]


@pytest.mark.parametrize(
    ("name", "content"), [("a.pdf", b"%PDF"), ("a.txt", b"PK\x00"), ("a.csv", b"a,b"), ("a.md", b"")]
)
def test_other_and_empty_files_are_refused(name, content):
    with pytest.raises(Refusal):
        read_notes(name, content)


@given(st.sampled_from(["a.txt", "a.md", "a.csv"]), st.binary() | st.text('a,;"#\n\r ').map(str.encode))
def test_any_file_gives_storable_notes_or_a_refusal(name, content):
    with suppress(Refusal):
        assert all(note.text and "\x00" not in note.text for note in read_notes(name, content))


@pytest.mark.parametrize(
    "above", ["", "Price list, 2026\n\n", "Price list;\n", "sep=;\n", "# From: a; b\n", "```csv\n"]
)
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_the_header_is_found_under_a_title_and_decimal_commas_stay_in_their_cell(above, newline):
    content = f"{above}item;price\nCut;80,50\nDye;9,90\n".replace("\n", newline).encode()
    assert [note.text for note in read_notes("p.csv", content)] == ["item: Cut\nprice: 80,50", "item: Dye\nprice: 9,90"]


@pytest.mark.parametrize(
    ("header", "expected"),
    [
        ("Name,Price,,Time\n,Weekday,Weekend,", "Price Weekday: 80\nPrice Weekend: 90\nTime: 30"),
        ("Name,Price,Price,Time\nName,Weekday,Weekend,Time", "Price Weekday: 80\nPrice Weekend: 90\nTime: 30"),
        (",Price,,Time\nName,Weekday,Weekend,min", "Price Weekday: 80\nPrice Weekend: 90\nTime min: 30"),
        ("Name,Least,Most,Time\n,R$,R$,min", "Least R$: 80\nMost R$: 90\nTime min: 30"),
    ],
)
def test_a_header_of_two_rows_is_joined(header, expected):
    notes = read_notes("p.csv", f"{header}\nCut,80,90,30\nDye,120,140,60".encode())
    assert (notes[0], len(notes)) == (NoteDraft("Cut", expected), 2)


@pytest.mark.parametrize("first", ["Advice,free,varies", ",,see us", "Advice,free,varies,by phone"])
def test_a_first_row_of_words_is_still_a_row(first):
    assert len(read_notes("p.csv", f"Name,Price,Time\n{first}\nCut,80,half an hour\nDye,120,60".encode())) == 3


def test_a_quote_that_is_not_closed_is_refused_instead_of_swallowing_the_rows():
    with pytest.raises(Refusal, match="not closed"):
        read_notes("p.csv", b'name,text\nCut,"Short\nDye,Long\n')
