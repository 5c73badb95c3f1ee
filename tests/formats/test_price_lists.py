"""A price list as people lay it out gives the notes of a clean one, or a message that names the cause."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memory.engine.search.notes import PIECE_CHARS, pieces_of
from memory.formats.imports.results import Remarks
from memory.formats.notes import read_notes
from memory.formats.text import Unreadable

HEADER = "Categoria;Nome;Preço\n"
PIZZAS = "Pizzas;Calabresa;42,50\nPizzas;Quatro queijos;49,90\n"
DRINKS = "Bebidas;Guaraná 2L;12,00\nBebidas;Água;4,00\n"
CLEAN = HEADER + PIZZAS + DRINKS


def notes(content, name="p.csv", remarks=None):
    content = content.encode() if isinstance(content, str) else content
    return [(note.title, note.text) for note in read_notes(name, content, remarks)]


def test_a_clean_list_gives_a_note_for_each_item_and_no_remark():
    remarks = Remarks()
    assert notes(CLEAN, remarks=remarks)[0] == ("Calabresa", "Categoria: Pizzas\nPreço: 42,50")
    assert (len(notes(CLEAN)), remarks.entries) == (4, [])


SAVED_AS = {
    "a title of several cells": "Pizzaria do Zé;;Março de 2026\n" + CLEAN,
    "labels above": "Loja:;Centro;\nAtualizado em:;01/03/2026;\n;;\n" + CLEAN,
    "a typed title": "Cardápio;Centro\n" + CLEAN,
    "merged categories": HEADER + "Pizzas;Calabresa;42,50\n;Quatro queijos;49,90\nBebidas;Guaraná 2L;12,00\n;Água;4,00",
    "a total": CLEAN + "Total;;108,40\n",
    "subtotals": HEADER + PIZZAS + ";Subtotal;92,40\n" + DRINKS + "TOTAL GERAL:;;R$ 108,40\n",
    "a header on each page": HEADER + PIZZAS + HEADER + DRINKS,
    "commas, with prices unquoted": CLEAN.replace(";", ","),
    "bars": CLEAN.replace(";", "|"),
    "empty columns around it": "".join(f";{line};;\n" for line in CLEAN.splitlines()),
    "windows-1252": CLEAN.encode("cp1252"),
    "accents as a Mac writes them": CLEAN.replace("ç", "c\u0327").replace("á", "a\u0301"),
}


@pytest.mark.parametrize("way", SAVED_AS)
def test_the_way_a_list_was_laid_out_changes_nothing(way):
    assert notes(SAVED_AS[way]) == notes(CLEAN)


@pytest.mark.parametrize(
    "content",
    [
        "Nome;Preço\nPIZZAS;\nCalabresa;42\nAtum;45\nBEBIDAS;\nÁgua;4\n",
        "Nome,Preço\nPIZZAS\nCalabresa,42\nAtum,45\n\nBEBIDAS:\nÁgua,4\n",
        "Cardápio\nPIZZAS;\nNome;Preço\nCalabresa;42\nAtum;45\nTotal pizzas;87\nBEBIDAS;\nNome;Preço\nÁgua;4\n",
    ],
)
def test_a_section_row_names_the_items_below_it(content):
    assert notes(content) == [
        ("PIZZAS › Calabresa", "Preço: 42"),
        ("PIZZAS › Atum", "Preço: 45"),
        ("BEBIDAS › Água", "Preço: 4"),
    ]


def test_an_item_with_no_price_and_a_footnote_are_no_sections():
    found = notes("Nome;Preço\nCorte;80\nMechas;\nEscova;60\nValores válidos até março;\n")
    assert found[1:] == [("", "Mechas"), ("Escova", "Preço: 60"), ("", "Valores válidos até março")]


def test_a_second_table_in_the_sheet_has_its_own_header():
    found = notes("PIZZAS;Média;Grande\nCalabresa;35;45\nAtum;38;48\nBEBIDAS;Lata;Garrafa\nGuaraná;6;12\n")
    assert found[-1] == ("", "BEBIDAS: Guaraná\nLata: 6\nGarrafa: 12")


@pytest.mark.parametrize(
    ("titles", "first"),
    [(";;Preço;", "Tipo: Salgada"), ("Produto;;Preço;", "Produto Tipo: Salgada")],
)
def test_group_titles_above_the_header_join_their_columns(titles, first):
    found = notes(f"{titles}\nNome;Tipo;25 cm;35 cm\nCalabresa;Salgada;35;45\nBanana;Doce;30;40\n")
    assert found[0] == ("Calabresa", f"{first}\nPreço 25 cm: 35\nPreço 35 cm: 45")


@pytest.mark.parametrize(
    ("content", "text"),
    [
        ("Nome,Média,Grande\nAtum,38,50,48,90\n", "Média: 38,50\nGrande: 48,90"),
        ("Nome,Preço,Minutos\nCorte,80,50,30\nEscova,60,45\n", "Preço: 80,50\nMinutos: 30"),
        ("Nome,Preço,Obs\nCorte,R$ 1.080,50,\n", "Preço: R$ 1.080,50"),
        ("Nome,Preço,Obs\nCorte,80,50\nEscova,60,00,com hora\n", "Preço: 80,50"),
        ("Nome,Preço,Minutos\nCorte,80,30\n", "Preço: 80\nMinutos: 30"),
    ],
)
def test_an_unquoted_price_is_joined_where_only_one_reading_fits(content, text):
    assert notes(content)[0][1] == text


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (PIZZAS + DRINKS, "Line 1 holds values"),
        ("Cardápio\n\nCalabresa;R$ 42\nAtum;R$ 45\n", "Line 3 holds values"),
        ("Calabresa,42,50\n", "Line 1 holds values"),
        ("Abre domingo?;Não\nAceita Pix?;Sim\n", "Line 1 holds values"),
        ("Nome,Média,Grande\nAtum,38,50,48\n", "Line 2 has more cells"),
        ("Nome,Preço\nCorte,80\nLavar, secar,60\n", "Line 3 has more cells"),
        ('Nome,Preço\nCorte,80\n"Escova,60\nTinta,90\n', "quote at line 3"),
        (HEADER, "holds no text"),
    ],
)
def test_a_list_that_could_be_misread_is_refused_with_its_line(content, message):
    with pytest.raises(Unreadable, match=message):
        notes(content)


@pytest.mark.parametrize(
    ("content", "last"),
    [
        ("Código;Nome;Preço\nA1;Corte;80\n;Escova;60\n", ("Escova", "Preço: 60")),
        ("Oferta;Nome;Preço\nsim;Corte;80\nsim;Tinta;90\n;Escova;60\n", ("Escova", "Preço: 60")),
        ("Nome;Preço\nCorte;80\nTotal Repair;60\n", ("Total Repair", "Preço: 60")),
        ("Nome;2025;2026\nCorte;70;80\nEscova;50;60\n", ("Escova", "2025: 50\n2026: 60")),
        ("Serviço\nCorte\nEscova\n", ("", "Serviço: Escova")),
    ],
)
def test_what_only_looks_like_layout_is_read_as_it_stands(content, last):
    assert notes(content)[-1] == last


def test_what_was_assumed_is_told_with_its_lines():
    remarks = Remarks()
    notes("Cardápio\nNome,Preço\nPIZZAS\nAtum,45,50\nTotal,45\n", remarks=remarks)
    assert sorted(entry["places"] for entry in remarks.entries) == [["line 1"], ["line 3"], ["line 4"], ["line 5"]]


def test_a_heading_with_no_body_is_a_note_and_an_underlined_one_is_a_heading():
    found = notes("Horários\n===\n## Fechado aos domingos\n## Sábado\n9 às 13\n# Aceitamos Pix\n", "faq.md")
    assert found == [("Horários", "Fechado aos domingos"), ("Horários › Sábado", "9 às 13"), ("faq", "Aceitamos Pix")]


def test_every_piece_of_a_long_markdown_table_has_its_header():
    rows = [f"| Pizza {number} | {number},00 |" for number in range(200)]
    pieces = pieces_of("\n".join(["| Sabor | Preço |", "|---|--:|", *rows, "x" * 690]))
    assert all(piece.startswith("| Sabor | Preço |\n") and len(piece) <= PIECE_CHARS for piece in pieces[:-1])
    assert ([line for piece in pieces for line in piece.split("\n") if "Pizza" in line], pieces[-1]) == (
        rows,
        "x" * 690,
    )


CELLS = st.sampled_from(["", "", "Nome", "Preço", "PIZZAS", "Total", "12", "50", "R$ 3", "Atum", "a:", "Abre?"])


@given(st.lists(st.lists(CELLS, max_size=5), max_size=7), st.sampled_from(",;"))
def test_any_layout_gives_notes_or_a_message(rows, delimiter):
    try:
        assert all(text for _, text in notes("\n".join(map(delimiter.join, rows))))
    except Unreadable as refusal:
        assert refusal.detail
