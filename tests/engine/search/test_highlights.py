import pytest
from hypothesis import given
from hypothesis import strategies as st

from memory.engine.search.excerpts import excerpt, overlap
from memory.engine.search.highlights import TURNS_PER_WORD, highlights_of, relevant_turns, thinned
from memory.engine.search.notes import PIECE_CHARS, pieces_of
from memory.engine.search.query import read_message
from memory.engine.snapshot import Message, PastTurn, TurnMemo
from tests.support.snapshots import NOW


def test_small_talk_looks_for_nothing():
    assert read_message("Ok, thanks! Good morning").terms == read_message("oi, tudo bem?").terms == ()


def test_rare_words_find_turns_in_either_part_of_the_index():
    recent = {95: "The peanuts are gone", 99: "peanuts again"}
    found = relevant_turns(read_message("any peanuts?"), {"en:peanut": [3]}, recent, among=range(1, 97), total=100)
    assert found == [95, 3]


@pytest.mark.parametrize(
    ("message", "text", "shared"),
    [
        ("What did I buy?", "I bought it", 1),
        ("orçamentos", "O ORCAMENTO saiu", 1),
        ("my car", "a card, a scar", 0),
        ("bk_9001", "see bk_9001.", 2),
        ("花生", "我对花生过敏", 1),
    ],
)
def test_overlap_counts_whole_words_by_their_stems(message, text, shared):
    assert overlap(read_message(message), text) == shared


def test_a_word_that_is_everywhere_highlights_nothing():
    words = {"en:order": thinned(range(1, 90))}
    assert len(words["en:order"]) == TURNS_PER_WORD
    assert relevant_turns(read_message("my order"), words, {}, among=range(1, 90), total=100) == []


def test_a_word_that_is_everywhere_still_ranks_the_turns_that_a_rare_one_finds():
    words, recent = {"en:order": thinned(range(1, 90))}, {94: "peanuts in the order", 95: "peanuts", 96: "an order"}
    assert relevant_turns(read_message("peanuts order"), words, recent, among=range(1, 97), total=100) == [94, 95]


def test_a_question_is_highlighted_with_its_answer():
    messages = [Message("user", "What is the wifi password?"), Message("assistant", "It is tulip42.")]
    turn = PastTurn(4, NOW, "saved", TurnMemo(tuple(messages)))
    assert [found.role for found in highlights_of(read_message("wifi again"), turn, [])] == ["user", "assistant"]


def test_an_excerpt_starts_at_the_sentence_that_matters():
    text = "Nothing here. " * 50 + "The locker code is 4411. " + "Nothing here. " * 50
    assert excerpt(read_message("locker"), text, 60).startswith("…The locker code is 4411.")


@given(st.lists(st.sampled_from(["word ", "End. ", "\n", "x" * 900, "y" * 300 + " "]), max_size=40).map("".join))
def test_pieces_are_small_and_lose_nothing(text):
    pieces = pieces_of(text)
    assert all(0 < len(piece) <= PIECE_CHARS for piece in pieces)
    assert "".join("".join(pieces).split()) == "".join(text.split())
