import json
import re

import pytest
from hypothesis import given

from memory.engine.privacy import Masker
from memory.engine.privacy.masking import STAND_IN
from tests.support.personal_data import planted_values, shows

masker = Masker(b"key")


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("Write to marina.s@example.com.", "Write to X."),
        ("+55 (11) 90000-0101", "X"),
        ("(ligue 11 90000-0101)", "(ligue X)"),
        ("5511900000101@s.whatsapp.net", "X@s.whatsapp.net"),
        ("wa_5521987650002", "wa_X"),
        ("tel11987654321 cpf52998224725", "telX cpfX"),
        ("(11) 98765 - 4336", "X"),
        ("11.987654324", "X"),
        ("ligue 90000-0101", "ligue X"),
        ("\u202a+55 11 98765\u20110001\u202c", "\u202aX\u202c"),
        ("+44 20 7946 0958", "X"),
        ("CPF 529.982.247-25", "CPF X"),
        ("CNPJ 11.222.333/0001-81", "CNPJ X"),
        ("12.ABC.345/01DE-35 ou 12ABC34501DE35", "X ou X"),
        ("4111 1111 1111 1111 12/29 123", "X X"),
        ("11987650001 (21) 98765-0002 31 98765 0003 41987650004/51987650005", "X X X X/X"),
        ("11987650001 2 pizzas", "X 2 pizzas"),
        ("2025-03-01 11900000101", "2025-03-01 X"),
        ('"tel:\\n11900000101"', '"tel:\\nX"'),
        ("https://x.example/?to=ana%40example.com&tel=%2B55%2011%2098765-0001", "https://x.example/?to=X&tel=X"),
        ("?next=%3Fto%3Dana%2540example.com", "?next=%3Fto%3DX"),
        ("wamid.HBgNNTUxMTk4NzY1MDAwMRUCABIYFjNFQjA=", "X"),
        ("event?eid=YWJjMTIzIGFuYUBleGFtcGxlLmNvbQ", "event?eid=X"),
        ("…11 1111 e o cartão 4111 11…", "…X e o cartão X…"),
        ("escreva para marina@exam…", "escreva para X…"),
    ],
)
def test_personal_data_is_masked(text, masked):
    assert STAND_IN.sub("X", masker.text(text)) == masked


@pytest.mark.parametrize(
    "text",
    [
        "2025-03-01 14:00",
        "01/03/2025 10 am",
        "11/12/25 14:00",
        "2025-03-01T14:00:00.123456Z",
        "2025-03-01T14:00:00-03:00",
        "pedido #556677, CEP 01310-100, safra 2025-2026",
        "R$ 1.234.567.890,00",
        "0.12345678901",
        "192.168.100.200",
        "12345678-1234-4234-8234-123456789012",
        "9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822cd15d6c1512345678901",
        "internationalization",
    ],
)
def test_dates_amounts_and_ids_stay_readable(text):
    assert masker.text(text) == text


def test_a_person_has_one_stand_in_which_nobody_else_has_and_another_key_does_not_give():
    spellings = ["5511987650001", "(11) 98765-0001", "551187650001", "%2B55%2011%20987650001"]
    assert len({masker.text(spelling) for spelling in spellings}) == 1
    assert masker.text("5511987650001@s.whatsapp.net").startswith(masker.text(spellings[0]))
    assert len({masker.text(str(5511987650000 + number)) for number in range(2000)}) == 2000
    assert Masker(b"other").text(spellings[0]) != masker.text(spellings[0])


def test_numbers_and_keys_are_masked_at_every_level_and_json_stays_json():
    value = {
        "ana@example.com": [{"wa_id": 5511987650001, "card": {"number": 4111111111111111.0}, "cents": 15000}],
        "ANA@example.com": {"telefone": 34567890, "raw": '{"wa_id":5511987650001}'},
    }
    masked = json.loads(STAND_IN.sub("X", json.dumps(masker.value(value), ensure_ascii=False)))
    assert masked == {
        "X": [{"wa_id": "X", "card": {"number": "X"}, "cents": 15000}],
        "X (1)": {"telefone": "X", "raw": '{"wa_id":"X"}'},
    }


@given(planted_values())
def test_no_spelling_gets_through_and_masking_twice_changes_nothing(planted):
    masked = masker.text(planted.text)
    assert not shows(masked, planted) and re.search(STAND_IN, masked)
    assert masker.text(masked) == masked
