import json

import pytest

from memory.engine.tools.output import parse_output
from memory.engine.values import is_deeper_than
from tests.engine.saves import capture

ORDER = {"orderId": "P-77"}


@pytest.mark.parametrize(
    "raw",
    [
        ORDER,
        json.dumps(json.dumps(ORDER)),
        [{"json": ORDER, "pairedItem": {"item": 0}}],
        {"body": {"data": ORDER, "success": True}, "headers": {}, "statusCode": 200},
        json.dumps([{"response": json.dumps({"result": ORDER})}]),
        {"content": [{"type": "text", "text": json.dumps(ORDER)}], "isError": False},
        {"jsonrpc": "2.0", "id": 1, "result": {"structuredContent": ORDER, "content": []}},
    ],
)
def test_wrappers_are_taken_off(raw):
    assert parse_output(raw) == ORDER


@pytest.mark.parametrize(
    "raw",
    [
        {"subject": "Hello", "body": "Dear Ana"},
        {"result": "ok", "bookingId": "bk_1"},
        {"data": "2027-01-12", "hora": "14h"},
        {"data": [ORDER], "total": 40},
        [ORDER, ORDER],
        "[not json",
        "72",
    ],
)
def test_nothing_that_stands_beside_a_wrapper_is_lost(raw):
    assert parse_output(raw) == raw


def test_a_remark_stays_with_the_result_and_an_inner_list_of_one_stays_a_list():
    assert parse_output({"message": "Ships Monday", "data": ORDER}) == {**ORDER, "message": "Ships Monday"}
    assert parse_output({"data": [ORDER]}) == [ORDER]


def test_n8ns_vector_results_become_documents():
    (step,) = capture("agent-output-v3-vector-store")["intermediateSteps"]
    (document,) = parse_output(step["observation"])["documents"]
    assert document["pageContent"] == "Cancelamento gratis ate 24h antes. serviceId svc_100."
    assert document["source"] == document["metadata"]["source"] == "blob"


def test_scores_and_ids_of_documents_are_kept():
    page = {"pageContent": "Text", "id": "d1"}
    expected = {"documents": [{**page, "score": 0.5}] * 2}
    assert parse_output([{"document": page, "score": 0.5}, [page, 0.5]]) == expected


def test_json_inside_json_never_nests_past_the_limit():
    raw = "1"
    for _ in range(4):
        raw = "[" * 90 + json.dumps(raw) + "]" * 90
    assert not is_deeper_than(parse_output(raw), 100)


def test_a_match_may_hold_its_text_in_its_metadata():
    parsed = parse_output({"matches": [{"id": "d1", "score": 0.5, "metadata": {"text": "Cut", "source": "faq"}}]})
    assert parsed == {
        "documents": [{"pageContent": "Cut", "metadata": {"source": "faq"}, "id": "d1", "source": "faq", "score": 0.5}]
    }


def test_json_in_a_fence_is_parsed_and_other_fenced_text_is_kept():
    assert parse_output('```json\n{"orderId": "P-77"}\n```\n') == ORDER
    assert parse_output("```json\nnot this\n```") == "```json\nnot this\n```"
