import csv
import io
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memory.formats.imports.dates import read_moment
from memory.formats.text import Unreadable
from tests.formats.imports.files import read

HEADER = "user_id,session_id,role,content,timestamp,metadata\n"
ROWS = [
    'ana,s1,user,Tem horário às 14h?,2026-03-25 10:00:00,"{""channel"": ""wa""}"\n',
    "caio,s2,user,Oi,2026-03-25 10:00:01,\n",
    "ana,s1,assistant,Tenho,2026-03-25 10:00:02,\n",
    "caio,s2,assistant,Olá,2026-03-25 10:00:03,\n",
    "ana,s1,user,Pode ser,2026-03-25 10:01:00,\n",
    "ana,s1,assistant,Feito,2026-03-25 10:01:00,\n",
]
TABLE = HEADER + "".join(ROWS)


def dated(*dates):
    return "session_id,role,content,timestamp\n" + "".join(f"s{n},user,Oi,{date}\n" for n, date in enumerate(dates))


def test_interleaved_sessions_become_turns_in_time_order():
    result = read(TABLE)
    assert result.talk == [("s1", "Tem horário às 14h?", "Tenho"), ("s2", "Oi", "Olá"), ("s1", "Pode ser", "Feito")]
    first = result.bodies[0]
    assert (first["contactId"], first["at"], first["metadata"]) == (
        "ana",
        "2026-03-25T10:00:00.000Z",
        {"channel": "wa"},
    )
    assert (result.format, result.skips) == ("message_table", [])


SAVED_AS = {
    "bom": TABLE.encode("utf-8-sig"),
    "utf-16": TABLE.encode("utf-16"),
    "utf-16 with no mark": TABLE.encode("utf-16-le"),
    "windows-1252": TABLE.encode("cp1252"),
    "crlf": TABLE.replace("\n", "\r\n"),
    "cr": TABLE.replace("\n", "\r"),
    "semicolons": "sep=;\n" + TABLE.replace(",", ";"),
    "tabs": TABLE.replace(",", "\t"),
    "spaces": TABLE.replace(",", ", "),
    "header in words": "User ID,SESSION_ID , Role,Content,Created At,MetaData\n" + "".join(ROWS),
    "title and blank rows": "Chat export, March\n\n" + HEADER + "\n,,,,,\n".join(ROWS) + "  \n",
    "title that names columns": "Date, Type, Text\n" + TABLE,
    "title in brackets": "[Export]\n" + TABLE,
    "a type beside the sender": "type," + HEADER.replace("role", "sender") + "".join(f"text,{row}" for row in ROWS),
    "header repeated": HEADER + HEADER.join(ROWS),
    "newest first": HEADER + "".join(reversed(ROWS)),
    "other role names": TABLE.replace(",user,", ", Human.,").replace(",assistant,", ",AI,"),
    "day first": TABLE.replace("2026-03-25", "25/03/2026"),
    "month first": TABLE.replace("2026-03-25", "3/25/26"),
    "code fence": f"```csv\n{TABLE}```\n",
}


@pytest.mark.parametrize("way", SAVED_AS)
def test_the_way_a_table_was_saved_changes_nothing(way):
    result = read(SAVED_AS[way])
    assert (result.bodies, result.skips) == (read(TABLE).bodies, [])


@pytest.mark.parametrize(
    "text",
    [
        "2026-03-25T17:05:00Z",
        "2026-03-25 14:05:00-03",
        "2026-03-25 14:05:00.000 -0300",
        "2026-03-25 17:05:00 UTC",
        "2026/03/25 17:05",
        "25.03.2026 17:05",
        "3/25/2026 5:05:00 PM",
        "25 Mar 2026 17:05",
        "March 25th, 2026 at 5:05 p.m.",
        "25 de março de 2026, 14:05 BRT",
        {"$date": {"$numberLong": "1774458300000"}},
        "25 de março de 2026 às 17h05",
        "Wed Mar 25 2026 14:05:00 GMT-0300 (Brasilia Standard Time)",
        "Wed, 25 Mar 2026 17:05:00 GMT",
        "1774458300",
        1774458300000,
        "1774458300000000",
        "46106.711805556",
        {"$date": "2026-03-25T17:05:00Z"},
    ],
)
def test_spellings_of_one_moment(text):
    moment = read_moment(text, None)
    assert {moment.dmy, moment.mdy} - {None} == {datetime(2026, 3, 25, 17, 5, tzinfo=UTC).timestamp()}


@pytest.mark.parametrize(
    "text", ["yesterday", "31/31/2026", "12", "25/03/2026 10:00 CST", "0", True, "2026-03-25 99:00"]
)
def test_what_is_not_a_time_is_not_guessed(text):
    assert read_moment(text, None) is None


def test_an_ambiguous_date_gets_a_question_and_takes_an_answer():
    with pytest.raises(Unreadable, match=r"day or the month first in 03/04/2026 \(line 2\)") as raised:
        read(dated("03/04/2026"))
    assert (raised.value.code, raised.value.field) == ("ambiguous_date", "dateOrder")
    assert read(dated("03/04/2026"), date_order="dmy").bodies[0]["at"].startswith("2026-04-03")
    assert read(dated("03/04/2026"), date_order="mdy").bodies[0]["at"].startswith("2026-03-04")


def test_a_later_date_settles_the_order_unless_the_file_contradicts_itself():
    assert read(dated("03/04/2026", "04/25/2026")).bodies[0]["at"].startswith("2026-03-04")
    assert read(dated("04/04/2026")).bodies[0]["at"].startswith("2026-04-04")
    with pytest.raises(Unreadable, match=r"day first \(line 4\).*month first \(line 3\)"):
        read(dated("03/04/2026", "04/25/2026", "25/04/2026"))


def test_a_time_with_no_zone_is_utc_with_a_note_or_in_the_zone_given():
    assert "UTC" in read(TABLE).notes[0]["reason"]
    local = read(TABLE, zone=ZoneInfo("America/Sao_Paulo"))
    assert (local.bodies[0]["at"], local.notes) == ("2026-03-25T13:00:00.000Z", [])


def test_a_row_with_a_bad_time_keeps_its_place_and_a_file_of_them_is_refused():
    result = read(TABLE.replace("2026-03-25 10:00:02", "soon"))
    assert result.talk == read(TABLE).talk
    assert result.notes[0]["places"] == ["line 4"]
    with pytest.raises(Unreadable, match="starting at line 2"):
        read(dated("soon", "later"))


@pytest.mark.parametrize(
    ("row", "reason"),
    [
        ("rui,s3,robot,Oi,,", "role"),
        (",,user,Oi,,", "no session"),
        ("rui,s3,user,,,", "empty"),
        ("rui,5.5119E+12,user,Oi,,", "rounded"),
        ("rui,s3,user,Oi, tudo, bem,2026-03-25,{}", "more cells"),
        ('rui,s3,user,"Oi" você,,', "quote"),
        ("rui,s1,user,Oi,2026-03-26,", "Another user"),
    ],
)
def test_a_bad_row_is_reported_by_line_and_the_rest_is_read(row, reason):
    result = read(f"{TABLE}{row}\n")
    assert result.talk == read(TABLE).talk
    assert [(reason in skip["reason"], skip["places"]) for skip in result.skips] == [(True, ["line 8"])]


def test_a_reply_to_another_user_of_the_session_stays_out():
    rows = "ana,1,user,A,,\ncaio,1,user,B,,\nana,1,user,C,,\ncaio,1,assistant,for Caio,,\nbot,1,assistant,for Ana,,\n"
    assert read(HEADER + rows).talk == [("1", "A\nC", "for Ana")]


def test_a_later_export_names_its_turns_alike_and_a_repeated_message_stays_two_turns():
    twice = "session_id,role,content\n" + "s,user,Sim\ns,assistant,Ok\n" * 2
    ids = [body["messageId"] for body in read(twice).bodies]
    assert len(set(ids)) == 2
    assert [body["messageId"] for body in read(twice + "s,user,Tchau\n").bodies][:2] == ids
    assert read(HEADER + ROWS[0]).bodies[0]["messageId"] == read(TABLE).bodies[0]["messageId"]


def test_a_reminder_after_a_pause_is_a_turn_of_its_own():
    assert read(f"{TABLE}ana,s1,assistant,Lembrete,2026-03-26 09:00,\n").talk[-1] == ("s1", "", "Lembrete")


def test_a_tool_row_takes_its_name_from_the_metadata():
    rows = 'a,s,user,Oi,,\na,s,tool,"{""id"": ""bk_1""}",,"{""tool_name"": ""book""}"\na,s,assistant,Feito,,\n'
    (call,) = read(HEADER + rows).saves[0].exchange.calls
    assert (call.name, call.output) == ("book", '{"id": "bk_1"}')


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        ("a,b\n1,2\n", "not recognised"),
        ("session_id,role,timestamp\n1,user,\n", "no content column"),
        ("role,content\nuser,Oi\n", "no session_id column"),
        (b"PK\x03\x04....", "Save it as CSV"),
        (b"\x1f\x8b....", "Unpack"),
    ],
)
def test_a_file_that_cannot_be_read_says_why(content, message):
    with pytest.raises(Unreadable, match=message):
        read(content)


def test_a_table_with_no_sessions_goes_to_the_thread_given():
    assert read("role,content\nuser,Oi\n", thread="t").talk == [("t", "Oi", "")]


WORDS = st.text(st.characters(exclude_categories=["Cs", "Cc"]) | st.sampled_from('\n",;'), max_size=20)


@given(st.lists(st.tuples(st.sampled_from("abc"), WORDS), max_size=8), st.sampled_from(",;\t"))
def test_any_words_come_back_in_their_session(turns, delimiter):
    file = io.StringIO()
    writer = csv.writer(file, delimiter=delimiter)
    writer.writerow(["session_id", "role", "content"])
    for session, words in turns:
        writer.writerows([[session, "user", f"<{words}>"], [session, "assistant", "ok"]])
    expected = [(session, f"<{words}>", "ok") for session, words in sorted(turns, key=lambda turn: turn[0])]
    assert read(file.getvalue()).talk == expected


@given(st.integers(0, len(TABLE)), st.binary(max_size=12))
def test_damaged_bytes_are_read_or_refused_but_never_crash(position, damage):
    content = TABLE.encode()
    try:
        result = read(content[:position] + damage + content[position + len(damage) :])
    except Unreadable as refusal:
        assert refusal.detail
    else:
        assert result.bodies or result.skips


@pytest.mark.parametrize(
    ("rows", "talk"),
    [
        ("user,A|robot,a|user,B|assistant,b", [("A", ""), ("B", "b")]),
        ("user,A|assistant,a|user,|assistant,b", [("A", "a"), ("", "b")]),
    ],
)
def test_the_turns_around_a_skipped_row_do_not_run_together(rows, talk):
    result = read("role,content\n" + rows.replace("|", "\n"), thread="t")
    assert ([turn[1:] for turn in result.talk], result.skips[0]["count"]) == (talk, 1)


def test_a_newest_first_file_of_one_turn_sessions_keeps_questions_before_replies():
    rows = [f"s{day},{role},{role},2026-03-2{day}\n" for day in (2, 1) for role in ("assistant", "user")]
    result = read("session_id,role,content,timestamp\n" + "".join(rows))
    assert result.talk == [("s1", "user", "assistant"), ("s2", "user", "assistant")]
