from dataclasses import replace

from hypothesis import given
from hypothesis import strategies as st

from memory.engine.records import ToolCall
from memory.engine.tools.merge import merge_calls

BOOK = ToolCall("Book_slot", {"slot": "s1", "who": "Ana"}, '[{"bookingId":"bk_1"}]', call_id="c1")
RUN = ToolCall("Book slot", {"who": "Ana", "slot": "s1"}, [{"bookingId": "bk_1"}], status="success", from_run_data=True)

calls = st.lists(
    st.builds(
        ToolCall,
        name=st.sampled_from("ab"),
        input=st.sampled_from([None, {}, {"id": 1}, {"x": 1}]),
        output=st.sampled_from([None, "", "1", "2"]),
        call_id=st.sampled_from(["", "c1", "c2"]),
        status=st.sampled_from([None, "error", "unknown"]),
        input_stripped=st.booleans(),
        from_run_data=st.booleans(),
    ),
    max_size=4,
)


def test_run_data_overrides_the_agent_and_adds_the_rounds_that_it_missed():
    failed = replace(RUN, output=None, status="error", error="Busy")
    first, second = merge_calls([BOOK], [failed, replace(RUN, duration_ms=36)])
    assert (first.name, first.call_id, first.duration_ms, first.from_run_data) == ("Book_slot", "c1", 36, True)
    assert second == failed


def test_the_agents_report_does_not_override_run_data():
    (call,) = merge_calls([replace(RUN, status="error", error="404")], [BOOK])
    assert (call.status, call.error, call.output) == ("error", "404", RUN.output)


def test_run_data_restores_a_stripped_input():
    stripped = replace(BOOK, input={}, input_stripped=True)
    (call,) = merge_calls([stripped], [replace(RUN, input={"id": "s1"})])
    assert (call.input, call.input_stripped) == ({"id": "s1"}, False)


def test_a_late_result_fills_in_its_call():
    assert merge_calls([replace(BOOK, output=None)], [replace(BOOK, call_id="")]) == [BOOK]


def test_a_call_that_ran_again_is_never_dropped():
    plain = replace(BOOK, call_id="")
    assert len(merge_calls([BOOK], [replace(BOOK, call_id="c2")])) == 2
    assert len(merge_calls([plain], [plain, plain])) == 2
    assert len(merge_calls([plain], [replace(plain, output={"bookingId": "bk_2"})])) == 2


def test_a_repeated_call_id_is_told_apart_by_input():
    other = replace(BOOK, input={"slot": "s2"}, output=None)
    assert merge_calls([BOOK, other], [replace(other, output="ok")]) == [BOOK, replace(other, output="ok")]


@given(calls)
def test_a_retried_save_changes_nothing(stored):
    assert merge_calls(stored, stored) == stored


@given(calls, calls)
def test_stored_calls_keep_their_places_and_none_is_lost(stored, incoming):
    merged = merge_calls(stored, incoming)
    assert [call.name for call in merged[: len(stored)]] == [call.name for call in stored]
    assert max(len(stored), len(incoming)) <= len(merged) <= len(stored) + len(incoming)
