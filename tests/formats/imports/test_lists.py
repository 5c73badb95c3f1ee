import io
import json
import tracemalloc

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memory.formats.imports.reading import read_file
from memory.formats.imports.results import Options
from memory.formats.imports.scanner import Scanner
from memory.formats.text import Unreadable
from tests.formats.imports.files import CAPTURES, capture, read

ROWS = capture("postgres-chat-memory-rows.json")
LISTS = capture("redis-chat-memory-lists-newest-first.json")
CALL = {"id": "c1", "type": "function", "function": {"name": "book", "arguments": '{"day": 12}'}}
CHAT = [
    {"role": "system", "content": "Be brief."},
    {"role": "user", "content": "Book it"},
    {"role": "assistant", "content": None, "tool_calls": [CALL]},
    {"role": "tool", "tool_call_id": "c1", "content": '{"bookingId": "bk_1"}'},
    {"role": "assistant", "content": "Booked"},
    {"role": "user", "content": "Thanks"},
    {"role": "assistant", "content": "Bye"},
]
WORDS = [("Book it", "Booked"), ("Thanks", "Bye")]


def lines(values):
    return "".join(json.dumps(value) + "\n" for value in values)


def test_postgres_rows_keep_each_call_with_its_result():
    result = read(ROWS)
    assert (result.format, result.skips) == ("postgres_chat_memory", [])
    assert len(result.bodies) == sum(row["message"]["type"] == "human" for row in ROWS)
    turn = next(
        save.exchange for save in result.saves if save.exchange.input.startswith("#multi") and save.exchange.calls
    )
    assert (turn.calls[0].name, turn.output) == ("create_booking", "Pronto, Marina.")
    assert "bk_9001" in turn.calls[0].output


POSTGRES_CSV = (CAPTURES / "postgres-chat-memory-rows.csv").read_text()
EXPORTED_AS = {
    "csv": POSTGRES_CSV,
    "csv with no header": POSTGRES_CSV.partition("\n")[2],
    "json lines": lines(ROWS),
    "newest first": ROWS[::-1],
    "under the table's name": {"n8n_chat_histories": ROWS},
    "under the name messages": {"messages": ROWS},
    "n8n items": [{"json": row, "pairedItem": {"item": 0}} for row in ROWS],
    "message as text": [{**row, "message": json.dumps(row["message"]), "id": str(row["id"])} for row in ROWS],
    "default session ids": json.dumps(ROWS).replace('"marina-v3"', '"marina-v3__Postgres_Chat_Memory"'),
    "comment and last comma": "// rows\n" + json.dumps(ROWS)[:-1] + ",]",
}


@pytest.mark.parametrize("way", EXPORTED_AS)
def test_the_way_postgres_rows_were_exported_changes_nothing(way):
    def turns(content):
        return [(save.address, save.exchange.output, len(save.exchange.calls)) for save in read(content).saves]

    assert turns(EXPORTED_AS[way]) == turns(ROWS)


def test_redis_lists_are_turned_oldest_first():
    result = read(LISTS)
    asked = [said.split()[0] for thread, said, _ in result.talk if thread == "marina-v3"]
    assert (result.format, asked[-3:]) == ("redis_chat_memory", ["#multi", "#parallel", "#failhttp"])


ONE_LIST = LISTS["marina-v3"]


@pytest.mark.parametrize(
    "content",
    [
        ONE_LIST,
        lines(ONE_LIST),
        [json.dumps(item) for item in ONE_LIST],
        {"t": [json.dumps(item) for item in ONE_LIST]},
        [{"key": "t", "value": ONE_LIST}],
        {"sessionId": "t", "messages": ONE_LIST[::-1]},
    ],
    ids=["bare", "lines", "strings", "strings by key", "key and value", "oldest first, as MongoDB keeps it"],
)
def test_the_way_a_redis_list_was_exported_changes_nothing(content):
    assert read(content, thread="t").talk == read({"t": ONE_LIST}).talk


@pytest.mark.parametrize("content", [CHAT, {"model": "m", "messages": CHAT}, [CHAT], lines(CHAT)])
def test_an_openai_list_is_one_thread_named_after_its_content(content):
    result = read(content)
    assert (result.format, [turn[1:] for turn in result.talk]) == ("openai_messages", WORDS)
    assert len({turn[0] for turn in result.talk}) == 1
    assert [[(call.name, call.input) for call in save.exchange.calls] for save in result.saves] == [
        [("book", {"day": 12})],
        [],
    ]


@pytest.mark.parametrize("wrap", [lambda chat: {"messages": chat}, lambda chat: chat])
def test_conversations_with_no_id_never_share_a_thread(wrap):
    threads = [turn[0] for turn in read(lines([wrap(CHAT), wrap(CHAT[:5])])).talk]
    assert sorted(map(threads.count, set(threads))) == [1, 2]


def test_a_conversation_can_name_its_thread_and_its_user_after_its_messages():
    (save, _) = read({"messages": CHAT, "session_id": 55, "user_id": "ana"}).saves
    assert (save.address.thread.thread_id, save.address.contact_id) == ("55", "ana")


def test_a_source_with_no_calls_at_all_did_not_capture_them():
    assert read([{"role": "user", "content": "Oi"}]).saves[0].exchange.calls is None


def test_anthropic_tool_results_do_not_start_a_turn():
    chat = [
        {"role": "user", "content": "Book it"},
        {"role": "assistant", "content": [{"type": "tool_use", "id": "t1", "name": "book", "input": {}}]},
        {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "t1", "content": "ok"}]},
        {"role": "assistant", "content": "Booked"},
    ]
    (save,) = read(chat).saves
    assert (save.exchange.input, save.exchange.calls[0].output) == ("Book it", "ok")


@pytest.mark.parametrize("position", [0, 1, 2])
def test_a_broken_line_costs_only_itself(position):
    content = [json.dumps({"id": name, "messages": CHAT}) for name in "ab"]
    content.insert(position, '{"id": "c", "messages": [{"role"')
    result = read("\n".join(content))
    assert (len(result.bodies), result.skips[0]["places"]) == (4, [f"line {position + 1}"])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (json.dumps(ROWS, indent=1)[:900], "cut short"),
        ('[\n{"role": "user"}\n{"role": "user"}]', "broken at line 3"),
        ('{"a": 1}', "not recognised"),
        ("[" * 100_000, "too deeply nested"),
        ('{"nodes": [{"name": "x", "type": "y"}], "connections": {}}', "n8n workflow"),
    ],
    ids=["cut", "comma", "unknown", "deep", "workflow"],
)
def test_json_that_cannot_be_read_says_why(content, message):
    with pytest.raises(Unreadable, match=message):
        read(content)


def test_a_list_that_must_be_held_whole_has_a_limit_and_rows_have_none(monkeypatch):
    monkeypatch.setattr("memory.formats.imports.json_files.MAX_RECORD_CHARS", 2000)
    assert read({"rows": ROWS}).talk == read(ROWS).talk
    with pytest.raises(Unreadable, match="too long to hold"):
        read(LISTS)


KEYS = st.sampled_from(
    [
        "role",
        "content",
        "type",
        "data",
        "message",
        "messages",
        "id",
        "session_id",
        "timestamp",
        "metadata",
        "tool_calls",
    ]
)
LEAVES = st.none() | st.booleans() | st.integers() | st.sampled_from(["user", "ai", "tool", "\ud83d", "[]"]) | st.text()
VALUES = st.recursive(LEAVES, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner), max_leaves=20)


@given(st.lists(VALUES), st.integers(1, 9))
def test_the_scanner_agrees_with_json_wherever_the_reads_end(values, size):
    file = io.StringIO(json.dumps(values))
    assert list(Scanner(lambda _: file.read(size)).items()) == values


@given(st.lists(VALUES | st.dictionaries(KEYS, VALUES), max_size=4))
def test_any_json_is_read_or_refused_and_the_same_each_time(values):
    try:
        first = read(values)
    except Unreadable as refusal:
        assert refusal.detail
    else:
        assert read(values) == first


def test_memory_does_not_grow_with_the_file():
    def peak(count):
        rows = ({"session_id": n, "role": "user", "content": "x" * 4000} for n in range(count))
        file = io.BytesIO(json.dumps({"data": list(rows)}).encode())
        tracemalloc.start()
        try:
            with read_file(file, Options()) as reading:
                assert sum(1 for _ in reading.spool.turns()) == count
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert peak(2400) < peak(1200) * 1.2
