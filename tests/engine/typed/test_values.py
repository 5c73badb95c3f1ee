"""Values are the same whether they were said or sent in a payload."""

from datetime import date, datetime, time
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memory.engine.typed import payload_values, spoken_values
from tests.engine.saves import likely_json

# A Monday evening, when it is already Tuesday in UTC.
NOW = datetime(2026, 3, 9, 22, tzinfo=ZoneInfo("America/Sao_Paulo"))
FRIDAY, TWO = date(2026, 3, 13), time(14)


def likeliest(values):
    return [value.readings[0] for value in values]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("sexta às 2 da tarde", [FRIDAY, TWO]),
        ("*Sexta-feira, 13/03*, às 14h", [FRIDAY, TWO]),
        ("dia 13 às duas e meia", [FRIDAY, time(14, 30)]),
        ("13 de março de 2026, 14h00", [FRIDAY, TWO]),
        ("amanhã ao meio-dia", [date(2026, 3, 10), time(12)]),
        ("depois de amanhã 9:30", [date(2026, 3, 11), time(9, 30)]),
        ("Friday, March 13th at 2 PM", [FRIDAY, TWO]),
        ("it is on 03/13", [FRIDAY]),
        ("mañana a las 9 de la mañana", [date(2026, 3, 10), time(9)]),
        ("venerdì alle 14.00", [FRIDAY, TWO]),
        ("R$ 1.250,00, $1,250.00, 1250 € ou R$ 2 mil", [125000, 125000, 125000, 200000]),
        ("somos 4 pessoas, 2x pizza", [(4, "people"), (2, "pizz")]),
        ("Protocolo *DV-2026-558143*, referência 604 118 773", ["dv2026558143", "604118773"]),
        ("Pague em https://www.Example.com/a_b/12-03.", ["example.com/a_b/12-03"]),
        ("a segunda via sai em 2h, com 24h de antecedência; aula 1/4; 31/11", ["3111"]),
        ("as 5 parcelas", [(5, "parc")]),
    ],
)
def test_speech_is_read_in_four_languages(text, expected):
    assert likeliest(spoken_values(text, NOW.date())) == expected


@pytest.mark.parametrize(
    ("said", "payload"),
    [
        ("sexta às 2", {"start": {"dateTime": "2026-03-13T17:00:00.000Z"}}),
        ("13/03 às 22h", {"inicio": "2026-03-14T01:00:00+00:00"}),
        ("sexta 14h", {"Data": "13/03/2026", "Hora": "14:00"}),
        ("dia 13", {"dueDate": "2026-03-13T00:00:00Z"}),
        ("R$ 1.250,00", {"amount": 125000}),
        ("R$ 189,90", {"valor": "189.90"}),
        ("9 pessoas e 4 águas", {"guests": 9, "itens": [{"nome": "Água 20L", "qtd": 4}]}),
    ],
)
def test_what_was_said_is_found_in_the_payload_that_means_it(said, payload):
    spoken = spoken_values(said, NOW.date())
    assert spoken
    assert all(value.is_among(payload_values(payload, NOW)) for value in spoken)


def test_an_hour_in_utc_is_not_the_same_hour_here():
    (said,) = spoken_values("14h", NOW.date())
    assert not said.is_among(payload_values({"start": "2026-03-13T14:00:00Z"}, NOW))


def test_a_date_with_the_wrong_weekday_equals_no_day():
    assert [value.readings for value in spoken_values("quinta, 13/03", NOW.date())] == [()]


def test_stamps_and_ids_are_no_values():
    assert payload_values({"created_at": "2026-03-09T10:00:00Z", "id": 12, "row_number": 4}, NOW) == []


@given(
    st.lists(st.sampled_from([*"0139/:-.,h$ İß", "31", "às ", "dia ", "sexta", "março", "pm", "www.", "T"])).map(
        "".join
    )
)
def test_a_value_quotes_its_text(text):
    assert all(text[value.start :].startswith(value.text) for value in spoken_values(text, NOW.date()))


@given(likely_json)
def test_any_payload_can_be_read(payload):
    assert all(value.readings for value in payload_values({"total": payload}, NOW))
