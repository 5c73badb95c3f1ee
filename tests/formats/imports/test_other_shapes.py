"""History as other tools keep it."""

import json
from datetime import UTC, datetime

import pytest

from memory.engine.requests.bodies import read_body
from memory.formats.imports.dates import read_moment
from memory.formats.text import Unreadable
from tests.formats.imports.files import capture, read

TALK = [("5511987650001", "Tem horário?", "Tenho"), ("5511987650001", "Pode ser", "Feito")]
PAIRS = [
    "5511987650001;Tem horário?;Tenho;2026-03-25 10:00\n",
    "5511987650001;Pode ser;Feito;2026-03-25 10:05\n",
]
EXECUTION = capture("execution-api-v3-three-rounds.json")


@pytest.mark.parametrize(
    "header",
    [
        "session_id;user_message;bot_message;created_at",
        "Telefone;Pergunta;Resposta;Data",
        "phone;Mensagem do cliente;Resposta da IA;Data e hora",
        "sessionId;message;response;timestamp",
        "chat_id;input;output;date",
    ],
)
@pytest.mark.parametrize("order", [1, -1], ids=["oldest first", "newest first"])
def test_a_row_with_both_sides_is_a_turn(header, order):
    result = read(f"{header}\n" + "".join(PAIRS[::order]))
    assert (result.talk, result.skips, result.format) == (TALK, [], "message_table")


def test_rows_with_one_side_each_join_into_turns():
    rows = [("Oi", None), ("Tem horário?", "Tenho"), ("Pode ser", ""), (None, "Feito")]
    result = read([{"phone": 5511, "user_message": asked, "bot_message": reply} for asked, reply in rows])
    assert [turn[1:] for turn in result.talk] == [("Oi\nTem horário?", "Tenho"), ("Pode ser", "Feito")]


@pytest.mark.parametrize(
    ("column", "theirs", "ours"), [("from_me", "false", "TRUE"), ("direction", "inbound", "outbound")]
)
def test_a_gateways_table_says_only_which_side_wrote(column, theirs, ours):
    rows = f"remoteJid,{column},message\nana,{theirs},Oi\nana,{ours},Olá\n"
    assert read(rows).talk == [("ana", "Oi", "Olá")]


@pytest.mark.parametrize("written", ["5.511.987.650.001", "5,511,987,650,001", "5\xa0511\xa0987\xa0650\xa0001"])
def test_a_phone_that_a_spreadsheet_grouped_in_thousands_is_the_same_phone(written):
    assert read("phone;question;answer;date\n" + "".join(PAIRS).replace("5511987650001", written)).talk == TALK


@pytest.mark.parametrize("missing", ["NaN", "n/a", "#N/D", "#REF!", "None", "-"])
def test_a_mark_for_a_missing_id_is_no_thread(missing):
    result = read(f"session_id;role;content\n10.200.100.100;user;Oi\n{missing};user;Meu CPF\n")
    assert (result.talk, result.skips[0]["places"]) == ([("10.200.100.100", "Oi", "")], ["line 3"])


def test_mongodbs_extended_json_gives_the_same_turns():
    messages = [
        {"type": kind, "data": {"content": words}}
        for _, *said in TALK
        for kind, words in zip(("human", "ai"), said, strict=True)
    ]
    document = {"_id": {"$oid": "65f1c0ffee"}, "sessionId": {"$numberLong": "5511987650001"}, "messages": messages}
    assert read(document).talk == TALK
    odd = read({**document, "sessionId": {"phone": 55}})
    assert (odd.talk, "object or a list" in odd.skips[0]["reason"]) == ([], True)


def flatted(root):
    table = [root]

    def refer(value):
        if not isinstance(value, str | dict | list):
            return value
        table.append(value)
        return str(len(table) - 1)

    for index, value in enumerate(table):
        if isinstance(value, dict):
            table[index] = {key: refer(child) for key, child in value.items()}
        elif isinstance(value, list):
            table[index] = [refer(child) for child in value]
    return table


CELL = json.dumps(flatted(EXECUTION["data"]))


@pytest.mark.parametrize(
    "content",
    [
        CELL,
        json.dumps(CELL),
        'executionId,data\n7,"' + CELL.replace('"', '""') + '"',
        f'{{"executionId":7,"data":{CELL}}}',
    ],
    ids=["bare", "as a string", "csv with no workflow", "json with no workflow"],
)
def test_a_cell_of_execution_data_is_an_execution(content):
    result = read(content)
    assert (result.talk, result.skips, result.format) == (read(EXECUTION).talk, [], "n8n_executions")
    assert len(result.saves[0].exchange.calls) == 3


def test_a_redacted_execution_gives_a_reason_and_no_empty_turn():
    result = read({**EXECUTION, "data": {**EXECUTION["data"], "redactionInfo": {"isRedacted": True}}})
    assert (result.bodies, "redacted" in result.skips[0]["reason"]) == ([], True)


def test_executions_of_several_workflows_are_pointed_out():
    assert "several workflows" in read([EXECUTION, {**EXECUTION, "workflowId": "other"}]).notes[0]["reason"]


def exchange(*messages):
    rows = [{"type": "human", "content": "Marca"}, *messages]
    (save,) = read([{"id": n, "session_id": "s", "message": row} for n, row in enumerate(rows)]).saves
    said = [message.text for message in save.exchange.messages]
    return said, [(call.name, call.input, call.output, call.status) for call in save.exchange.calls or ()]


ANNOUNCED = {"type": "ai", "content": 'Calling Criar_Evento with input: {"dia":12}'}
REQUESTED = {"tool_calls": [{"id": "c1", "name": "Criar_Evento", "args": {"dia": 12}}]}
RESULT = {"type": "tool", "name": "Criar_Evento", "tool_call_id": "c1", "content": "ok"}
REPLY = {"type": "ai", "content": "Marcado"}
CALL_PART = {"type": "tool-call", "toolCallId": "c1", "toolName": "Criar_Evento", "input": {"dia": 12}}
RESULT_PART = {"type": "tool-result", "toolCallId": "c1", "output": {"type": "text", "value": "ok"}}
TEXT_PART = {"type": "text", "text": "Marcado"}
ROUNDS = [
    {"role": role, "content": [part]}
    for role, part in (("assistant", CALL_PART), ("tool", RESULT_PART), ("assistant", TEXT_PART))
]
STORED_AS = {
    "announced and requested": [ANNOUNCED | REQUESTED, RESULT, REPLY],
    "announced only": [ANNOUNCED, RESULT, REPLY],
    "announced with others": [{"type": "ai", "content": "Calling tools: Criar_Evento"} | REQUESTED, RESULT, REPLY],
    "parts in one row": [{"type": "ai", "content": [{"type": "step-start"}, CALL_PART, RESULT_PART, TEXT_PART]}],
    "parts as text": [{"type": "ai", "content": json.dumps([CALL_PART, RESULT_PART, TEXT_PART])}],
    "parts in rows": ROUNDS,
    "messages of parts as text": [{"type": "ai", "content": json.dumps(ROUNDS)}],
    "parts of the older kind": [
        {"type": "ai", "content": [{**CALL_PART, "input": None, "args": {"dia": 12}}]},
        {"type": "tool", "content": [{"type": "tool-result", "toolCallId": "c1", "result": "ok"}]},
        REPLY,
    ],
}


@pytest.mark.parametrize("way", STORED_AS)
def test_a_call_in_chat_memory_is_a_call_and_never_the_agents_words(way):
    assert exchange(*STORED_AS[way]) == (["Marca", "Marcado"], [("Criar_Evento", {"dia": 12}, "ok", None)])


def test_an_announced_call_with_no_result_proves_nothing_and_a_failed_part_is_an_error():
    assert exchange(ANNOUNCED, REPLY)[1][0][3] == "unknown"
    failed = RESULT_PART | {"output": {"type": "error-text", "value": "cheio"}}
    assert exchange({"type": "ai", "content": [CALL_PART, failed]})[1][0][2:] == ("cheio", "error")
    assert exchange({"type": "ai", "content": "Calling now"}) == (["Marca", "Calling now"], [])


@pytest.mark.parametrize(
    ("text", "day"),
    [
        ("March 1st, 2026", (2026, 3, 1)),
        ("1º de março de 2026", (2026, 3, 1)),
        ("22nd March 2026", (2026, 3, 22)),
        ("31/12/99", (1999, 12, 31)),
        ("31/12/25", (2025, 12, 31)),
    ],
)
def test_ordinals_and_years_of_two_digits(text, day):
    assert read_moment(text, None).dmy == datetime(*day, tzinfo=UTC).timestamp()


@pytest.mark.parametrize("words", ["Não, até AMANHÃ…", "É “só” R$ 5 – ok", "AÇÃO"])
def test_a_body_in_windows_1252_is_read_whole_with_a_warning(words):
    body = json.dumps({"input": words}, ensure_ascii=False)
    fields, (warning,) = read_body(body.encode("cp1252"), max_nesting=5)
    assert (fields, "Windows-1252" in warning) == ({"input": words}, True)
    assert read_body(body.encode(), max_nesting=5) == (fields, [])


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
@pytest.mark.parametrize("padding", range(65_500, 65_504))
def test_the_first_accent_may_come_anywhere_in_a_file(encoding, padding):
    rows = f"session_id,role,content\ns,user,{'x' * padding}ããã{'x' * 70_000}\ns,assistant,Não\n"
    assert read(rows.encode(encoding)).talk[0][2] == "Não"


def test_a_file_that_changes_its_encoding_is_refused():
    with pytest.raises(Unreadable, match="mixes encodings"):
        read(f"session_id,role,content\ns,user,Olá {'x' * 70_000}\n".encode() + "s,ai,Não\n".encode("cp1252"))
