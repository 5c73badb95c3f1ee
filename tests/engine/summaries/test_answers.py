import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memory.engine.summaries.answers import read_answer
from memory.engine.summaries.grounding import Grounds

SOURCE = "Customer: I am ana@example.com, (11) 90000-0101. Tool book, success: bk_9001, ZFA04Y. Total 1,200.00 on 14/03"
GOOD = '{"goal": "Book a cut", "nextAction": "", "evidence": ["Booked bk_9001"]}'


def read(answer, language="en", limit=500, kind="active"):
    return read_answer(answer, kind=kind, source=SOURCE, language=language, limit=limit)


def test_a_good_answer_becomes_bullets_in_the_conversations_language():
    reading = read(GOOD, "pt")
    assert (reading.text, reading.repairs) == ("- Objetivo: Book a cut\n- Booked bk_9001", [])


@pytest.mark.parametrize(
    "answer",
    [
        f"```json\n{GOOD}\n```",
        f"Sure {{here}}: {GOOD} Hope it helps!",
        f'<think>maybe {{"goal": "secret"}}</think>{GOOD}',
        f'{{"summary": {GOOD}}}',
        '{"goal": "Book a cut", "evidence": ["Booked bk_9001",],}',
        '{"Goal": ["Book a cut"], "next_action": null, "evidence": "- Booked bk_9001"}',
        '{"goal": "Book a cut", "nextAction": "N/A", "evidence": [{"text": "Booked bk_9001"}]}',
        "- Goal: Book a cut\n* Booked bk_9001",
    ],
)
def test_harmless_slips_are_repaired_and_listed(answer):
    reading = read(answer)
    assert reading.text == "- Goal: Book a cut\n- Booked bk_9001"
    assert reading.repairs


@pytest.mark.parametrize(
    "answer", ["", "I cannot help.", GOOD[:-9], '{"weather": 1}', '{"a":' * 5000, "<think>" + GOOD]
)
def test_junk_gives_an_error_that_names_the_keys(answer):
    assert '"nextAction"' in read(answer).errors[0]


def test_a_value_that_would_need_guessing_is_an_error():
    assert read('{"goal": true, "evidence": [[1]]}').errors == [
        '"goal" must be a string.',
        '"evidence" must be a list of strings.',
    ]


def test_only_the_bullet_with_an_invented_id_is_dropped():
    reading = read('{"goal": "Book a cut", "evidence": ["Booked bk_7777", "Code ZFA04Y"]}')
    assert (reading.text, reading.invented) == ("- Goal: Book a cut\n- Code ZFA04Y", ["bk_7777"])


def test_an_answer_that_is_all_invented_is_an_error():
    assert "bk_7777" in read('{"goal": "Cancel bk_7777"}').errors[0]


@pytest.mark.parametrize("value", ["bk_900", "bk_90011", "P-77", "#12", "48213", "rui@example.com", "QWERTY", "4WQ150"])
def test_an_id_must_stand_whole_in_the_input(value):
    assert Grounds(SOURCE).missing_from(f"The code is {value}.") == [value]


@pytest.mark.parametrize(
    "text", ["BK-9001", "11900000101", "R$1200", "2026-03-14 at 14h30", "the 2nd, 10am-2pm", "a 3-day wait in 2026"]
)
def test_reworded_numbers_and_dates_are_not_inventions(text):
    assert Grounds(SOURCE).missing_from(f"It is {text}.") == []


VALUES = st.recursive(st.none() | st.integers() | st.text(st.characters()), st.lists, max_leaves=6)


@given(
    st.text() | st.dictionaries(st.sampled_from(["goal", "evidence", "summary"]), VALUES).map(json.dumps),
    st.integers(1, 200),
    st.sampled_from(["active", "conversation"]),
)
def test_any_answer_gives_storable_text_within_the_limit(answer, limit, kind):
    text = read(answer, limit=limit, kind=kind).text
    assert len(text) <= limit
    assert b"\x00" not in text.encode()


def test_a_word_in_capitals_is_an_id_only_where_something_introduces_it_as_one():
    grounds = Grounds("I want a cut")

    assert grounds.missing_from("URGENT: prefers WHATSAPP, then call create_booking") == []
    assert grounds.missing_from("Her booking is ZFAXYK, code SUMMER") == ["ZFAXYK", "SUMMER"]
