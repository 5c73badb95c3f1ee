import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memory.formats.text import Unreadable
from tests.formats.imports.files import capture, read

NAMES = ["v2-three-rounds", "v3-three-rounds", "v3-postgres-memory", "v3-failing-http-tool"]
CRASH = "v3-model-error-after-booking"


def execution(name="v3-three-rounds"):
    return capture(f"execution-api-{name}.json")


def runs(record):
    return record["data"]["resultData"]["runData"]


def trigger(record):
    return runs(record)["Webhook"][0]["data"]["main"][0][0]["json"]


def node(record, name):
    return next(node for node in record["workflowData"]["nodes"] if node["name"] == name)


@pytest.mark.parametrize(("name", "thread"), [(NAMES[0], "v2-multi"), (NAMES[1], "v3-multi"), (NAMES[2], "marina-v3")])
def test_every_round_is_read_whatever_the_agent_and_its_memory(name, thread):
    result = read(execution(name))
    (save,) = result.saves
    assert result.talk == [(thread, "#multi Quero um corte dia 12", "Pronto, Marina.")]
    calls = save.exchange.calls
    assert [call.name for call in calls] == ["check_availability", "Calculator", "create_booking"]
    assert calls[1].input == {"input": "80*0.9"}
    assert all(call.from_run_data and call.call_id and call.started_at for call in calls)
    assert save.usage == {"promptTokens": 444, "completionTokens": 88, "totalTokens": 532}
    assert (
        save.extras["recordedPrompt"].startswith("System: Voce agenda") and "bk_9001" in save.extras["recordedPrompt"]
    )


def test_a_failed_tool_has_its_true_status_and_time():
    (call,) = read(execution("v3-failing-http-tool")).saves[0].exchange.calls
    assert (call.status, call.duration_ms) == ("error", 84)
    assert "BOOKING_NOT_FOUND" in call.error


def test_a_failed_run_keeps_the_booking_made_before_it():
    (save,) = read(execution(CRASH)).saves
    assert (save.exchange.output, save.address.run_id) == ("", "12")
    assert "scripted model failure" in save.exchange.error
    assert [(call.name, call.call_id) for call in save.exchange.calls] == [("create_booking", "call_0041")]


def test_an_agent_that_never_wrote_its_run_still_has_its_calls():
    record = execution(CRASH) | {"status": "crashed"}
    del runs(record)["AI Agent"], record["data"]["resultData"]["error"]
    (save,) = read(record).saves
    assert (save.address.thread.thread_id, save.exchange.calls[0].name) == ("v3-crash", "create_booking")
    assert "crashed" in save.exchange.error


def flatted(value):
    table = []

    def index(item):
        if not isinstance(item, str | dict | list):
            return item
        table.append(item)
        position = len(table) - 1
        if isinstance(item, dict):
            table[position] = {key: index(child) for key, child in item.items()}
        elif isinstance(item, list):
            table[position] = [index(child) for child in item]
        return str(position)

    index(value)
    return json.dumps(table)


def test_lists_pages_lines_and_database_rows_are_all_read_oldest_first():
    records = [execution(name) for name in NAMES]
    expected = read(records).bodies
    assert [body["runId"] for body in expected] == sorted((record["id"] for record in records), key=int)
    assert read({"data": records[::-1], "nextCursor": None}).bodies == expected
    assert read([{"data": records[:2]}, {"data": records[2:]}]).bodies == expected
    assert read("\n".join(map(json.dumps, records))).bodies == expected
    assert read([{**record, "data": flatted(record["data"])} for record in records]).bodies == expected
    assert read({"data": records[0]}).bodies == read(records[0]).bodies


def test_headers_and_tokens_stay_out_even_when_a_workflow_passed_them_on():
    record = execution()
    record["data"]["resumeToken"] = "resume-0123456789"
    trigger(record)["headers"] |= {"authorization": "Bearer hook-0123456789"}
    runs(record)["Calculator"][0]["data"]["ai_tool"][0][0]["json"] = {
        "statusCode": 200,
        "headers": {"set-cookie": ["sid=cookie-0123456789"]},
        "body": "hook-0123456789 and resume-0123456789",
    }
    stored = json.dumps(read(record).bodies)
    assert "[removed] and [removed]" in stored
    assert not [word for word in ("0123456789", "user-agent", "set-cookie", "OPENAI_API_KEY") if word in stored]


@pytest.mark.parametrize(
    ("key", "thread"),
    [
        ("fixed", "fixed"),
        ("=wa-{{ $json.body.from }}", "wa-55@s.net"),
        ("={{ $('Webhook').item.json.body['from'].split('@')[0] }}", "55"),
        ("={{ $node[\"Webhook\"].json.body.from.replace('@s.net', '') + '-' + $json.body.n }}", "55-7"),
        ("={{ $json.body?.missing?.id ?? $json.body.n.toString() }}", "7"),
        ("={{ $json.body.from.hash('md5') }}", "v3-multi"),
    ],
)
def test_the_thread_is_what_the_memory_node_was_given(key, thread):
    record = execution()
    trigger(record)["body"] |= {"from": "55@s.net", "n": 7}
    node(record, "Memory")["parameters"] = {"sessionIdType": "customKey", "sessionKey": key}
    assert read(record).talk[0][0] == thread


def test_with_no_session_an_execution_gets_its_own_thread_and_its_input_from_the_prompt():
    record = execution()
    trigger(record)["body"] = {}
    result = read(record)
    assert result.talk == [
        (f"n8n-{record['workflowId']}-{record['id']}", "#multi Quero um corte dia 12", "Pronto, Marina.")
    ]
    assert result.notes[0]["places"] == [f"execution {record['id']}"]


def test_an_execution_is_read_without_its_workflow():
    record = execution()
    del record["workflowData"]
    assert read(record).talk == read(execution()).talk


def test_a_retry_does_not_repeat_the_turn_that_it_copied():
    retry = execution() | {"id": "99", "retryOf": "5", "startedAt": "2027-01-01T00:00:00Z"}
    assert read(retry).bodies[0]["runId"] == "5"


def test_what_holds_no_turn_is_reported_by_execution():
    bare = {key: value for key, value in execution().items() if key not in ("data", "workflowData")}
    no_agent, running = execution(), execution(CRASH) | {"status": "running"}
    node(no_agent, "AI Agent")["type"] = "n8n-nodes-base.set"
    del runs(running)["AI Agent"]
    result = read([bare, no_agent, running])
    words = ("includeData", "No AI Agent", "not finished")
    assert [word in skip["reason"] for word, skip in zip(words, result.skips, strict=True)] == [True] * 3
    assert (result.bodies, result.skips[2]["places"]) == ([], ["execution 12"])


def slots(value):
    for key, child in value.items() if isinstance(value, dict) else enumerate(value):
        yield value, key
        if isinstance(child, dict | list):
            yield from slots(child)


@given(st.sampled_from([*NAMES, CRASH]), st.randoms(use_true_random=False))
def test_an_execution_with_any_parts_of_the_wrong_type_never_crashes(name, random):
    record = execution(name)
    for holder, key in random.sample(list(slots(record)), 40):
        holder[key] = random.choice([None, "", "x", -1, 1e300, True, [], {}, [[]], [None], {"json": 1}])
    try:
        result = read(record)
    except Unreadable as refusal:
        assert refusal.detail
    else:
        assert result.bodies or result.skips
