import pytest
from hypothesis import given
from hypothesis import strategies as st

from memory.engine.spellings import Spellings, canonical

ONE_VALUE = [
    ["+55 (11) 98765-0001", "(11) 98765 - 0001", "1187650001", "5511987650001", "011 9 8765.0001", "551187650001"],
    ["(11) 3456-7890", "+551134567890"],
    ["529.982.247-25", "52998224725", "529 982 247 25"],
    ["12.ABC.345/01DE-35", "12abc34501de35"],
    ["4111 1111 1111 1111", "4111-1111-1111-1111", "4111111111111111"],
    ["556677", "556.677"],
    ["PED-556677", "ped 556677", "ped556677"],
    ["José da Conceição", "JOSE DA CONCEICAO", "Jose\u0301  da Conceic\u0327a\u0303o"],
    ["svc_1", "SVC-1", "svc1"],
    ["Ana@Example.com", "ana@example.com"],
    ["125,50", "125.50"],
]
TWO_VALUES = [
    ("(11) 93456-7890", "(11) 3456-7890"),
    ("(11) 98765-0001", "(21) 98765-0001"),
    ("125,50", "12550"),
    ("1/11/2026", "11/1/2026"),
    ("ana.lima@example.com", "analima@example.com"),
    ("A+", "A-"),
    ("svc_1", "svc_10"),
    ("Ana", "Mariana"),
    ("11987650001", "119876500012"),
]


@pytest.mark.parametrize("spellings", ONE_VALUE)
def test_each_spelling_has_the_key_of_the_others_and_finds_them(spellings):
    assert len(set(map(canonical, spellings))) == 1
    for value in spellings:
        for other in spellings:
            assert Spellings([value]).replace(f"Olá, ﬁca: {other}, né?", "X") == "Olá, ﬁca: X, né?"


@pytest.mark.parametrize(("one", "other"), TWO_VALUES)
def test_different_values_stay_apart(one, other):
    assert canonical(one) != canonical(other)
    assert not Spellings([one]).found_in(f"é {other}, sim")


def test_an_address_or_a_label_around_a_number_changes_nothing():
    assert canonical("5511987650001@s.whatsapp.net") == canonical("whatsapp:+5511987650001") == "1187650001"
    assert canonical("#556677") == "556677"
    assert Spellings(["(11) 98765-0001"]).replace("tel11987650001 wa_5511987650001", "X") == "telX wa_X"


def test_the_longer_value_wins_and_no_value_finds_nothing():
    assert Spellings(["Ana", "Ana Paula"]).replace("ana paula e ana", "X") == "X e X"
    assert not Spellings(["", " "]).found_in("anything at all")


@given(st.text(st.sampled_from("aZéç019 .-_/(@+,"), min_size=1, max_size=20).filter(str.strip))
def test_a_value_finds_itself(value):
    assert Spellings([value]).found_in(f"« {value} »")
