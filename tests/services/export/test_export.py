import csv
import io
import json
import re
import tracemalloc
from html import unescape

import pytest
from django.core.management import CommandError, call_command

from memory.models.executions import Execution
from tests.support.clients import ok
from tests.support.traffic import download, export, fill, records


@pytest.fixture
def filled(api, project):
    fill(api, project)


def executions(exported):
    return [record for record in records(exported) if record["type"] == "execution"]


def test_each_execution_is_a_line_with_its_whole_audit_payload(api, filled):
    exported = export(api)
    header, *lines, footer = map(json.loads, exported.decode().splitlines())
    assert (header["version"], header["project"], footer["count"]) == (1, "salon", len(lines))
    assert len(executions(exported)) == Execution.objects.count() == 5
    for line in executions(exported):
        payload = ok(api.get(f"executions/{line['id']}"))
        del payload["url"]
        assert line.items() >= payload.items()


def test_filters_leave_out_all_of_other_threads_and_turns(api, filled):
    assert [line["threadId"] for line in records(export(api, threadId="web-7"))] == ["web-7"]
    one_turn = export(api, tool="check_slots")
    assert [line["turn"] for line in records(one_turn)] == [1]
    assert "Ainda aí".encode() not in one_turn and b"R$ 80" not in one_turn
    assert len(executions(export(api, contactId="marina@example.com"))) == 5


def test_another_project_exports_nothing_of_this_one(api, other_api, filled):
    assert records(export(other_api)) == records(export(other_api, contactId="marina")) == []
    assert other_api.get("export", id=Execution.objects.first().public_id).status_code == 404


def test_json_is_one_document(api, other_api, filled):
    document = json.loads(export(api, format="json"))
    assert document["count"] == len(document["executions"]) == 5
    assert json.loads(export(other_api, format="json"))["executions"] == []


@pytest.mark.parametrize("text", ["=cmd|'/c calc'!A1", "+55 11", "-2+3", "@SUM(A1)", "＝1"])
def test_csv_keeps_a_formula_as_text(api, text):
    api.save(input=text, output='Olá, "Zé"\nAté já')
    exported = export(api, format="csv")
    [row] = csv.DictReader(io.StringIO(exported.decode("utf-8-sig"), newline=""))
    assert exported.startswith(b"\xef\xbb\xbf")
    assert (row["input"], row["output"]) == (f"'{text}", 'Olá, "Zé"\nAté já')


def test_csv_cuts_a_cell_that_excel_could_not_hold_and_says_so(api):
    api.save(input="🙂" * 20_000, output="ok")
    [row] = csv.DictReader(io.StringIO(export(api, format="csv", separator="semicolon").decode()), delimiter=";")
    assert len(row["input"].encode("utf-16-le")) // 2 <= 32_767
    assert row["input"].endswith("whole in the JSON export]")


def test_the_report_shows_markup_as_text_and_fetches_nothing(api, filled):
    api.turn("<script>alert(1)</script>", "<img src=x>", ("<b>", {"<i>": 1}, "</pre><a href=y>"))
    report = export(api, format="html").decode()
    assert "&lt;script&gt;" in report and "unbacked_claim" in report and "This turn was not saved" in report
    assert not any(tag in report for tag in ("<script", "<img", "<a ", "<link", "<b>"))


def test_a_large_result_is_exported_whole(api):
    rows = "".join(f"row {number} " for number in range(100_000))
    api.turn("all rows", "here", ("run_sql", {}, rows))
    assert records(export(api))[0]["toolCalls"][0]["output"] == rows


@pytest.mark.parametrize("file_format", ["jsonl", "json", "csv", "html"])
def test_a_masked_project_exports_no_personal_data(api, project, file_format):
    found = ("find_customer", {"cpf": 52998224725}, {"email": "marina@example.com"})
    api.turn("Meu CPF é 529.982.247-25", "Achei", found, threadId="5511900000101")
    api.load(threadId="5511900000101")
    project.mask_personal_data = True
    project.save()
    exported = export(api, format=file_format, threadId="5511900000101").decode()
    assert "Achei" in exported
    assert not any(secret in exported for secret in ("982.247", "52998224725", "marina@", "5511900000101"))


def test_an_export_is_audited_without_the_customers_id(api, project, filled):
    export(api, threadId="5511900000101", format="csv")
    event = project.audit_events.get(area="export")
    assert (event.actor, event.details) == ("key test", {"selection": "threadId", "format": "csv"})


@pytest.mark.parametrize(
    "query", [{"format": "xml"}, {"since": "soon"}, {"separator": "tab"}, {"tags": "vip"}, {"namespace": ""}]
)
def test_a_bad_request_names_its_field_before_anything_streams(api, query):
    response = api.get("export", **query)
    assert (response.status_code, response.json()["field"]) == (400, *query)


def test_memory_does_not_grow_with_the_export(api):
    def peak_after(more_turns):
        for _ in range(more_turns):
            api.save(input="hi", output="there", metadata={"filler": "x" * 100_000})
        tracemalloc.start()
        size = sum(map(len, api.get("export").streaming_content))
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return size, peak

    (small, small_peak), (large, large_peak) = peak_after(40), peak_after(80)
    assert large > 2.9 * small and large_peak < 1.5 * small_peak


def test_the_command_writes_a_private_file_that_verifies(filled, tmp_path):
    path = tmp_path / "audit.jsonl"
    call_command("export", "--project=salon", "--thread=web-7", f"--output={path}")
    assert len(records(path.read_bytes())) == 1 and path.stat().st_mode & 0o077 == 0
    call_command("verify", str(path))


def test_the_command_names_what_is_wrong(project, tmp_path, settings):
    with pytest.raises(CommandError, match="Projects: salon"):
        call_command("export", "--project=saloon", f"--output={tmp_path}/a")
    with pytest.raises(CommandError, match="Nothing matches"):
        call_command("export", "--project=salon", "--thread=nobody", f"--output={tmp_path}/a")
    with pytest.raises(CommandError, match="cannot be written"):
        call_command("export", "--project=salon", f"--output={tmp_path}/no/a")
    with pytest.raises(CommandError, match="part of the live store"):
        call_command("export", "--project=salon", f"--output={settings.DATA_DIR}/secret")


def test_the_dashboard_downloads_an_execution_a_thread_a_contact_or_some_days(owner, project, filled):
    execution = Execution.objects.get(thread__external_id="web-7")
    expected = {
        f"execution={execution.public_id}": 1,
        f"thread={execution.thread_id}": 1,
        f"contact={execution.contact_id}": 5,
        f"first_day={execution.at:%Y-%m-%d}&tag=": 5,
    }
    got = {query: download(owner.get(f"/p/salon/export?format=jsonl&{query}")) for query in expected}
    assert {query: len(executions(exported)) for query, exported in got.items()} == expected
    assert owner.get("/p/salon/export?format=jsonl&last_day=2001-01-01").context["found_nothing"]
    assert owner.get("/p/salon/export?format=json&thread=abc").status_code == 404


@pytest.mark.parametrize("page", ["contacts/{contact}", "threads?finding=tool_failed", "threads?q=jabuticaba&days=7"])
def test_more_options_keeps_what_was_being_exported(api, owner, project, page):
    api.turn("Jabuticaba", "Não deu", ("book", {}, {"error": "locked"}), contactId="ana")
    api.turn("Oi", "Olá", threadId="stranger", contactId="rui")
    listed = owner.get("/p/salon/" + page.format(contact=project.contacts.get(external_id="ana").pk)).text
    chooser = owner.get(unescape(re.search(r'href="([^"]+)">More options', listed)[1])).text
    assert "Leave these empty for the whole project" not in chooser
    form = chooser[chooser.index('<form class="card stack">') :]
    fields = {name: unescape(value) for name, value in re.findall(r'name="(\w+)" value="([^"]*)"', form)}
    assert [line["threadId"] for line in executions(download(owner.get("/p/salon/export", fields)))] == ["t1"]


def test_a_contacts_export_has_nothing_on_whoever_opened_their_group(api):
    for speaker in ("ana", "caio"):
        api.save(threadId="family", group=True, contactId=speaker, input="Oi", output="Olá")
    ok(api.request("PATCH", "contacts/ana", {"notes": "Pays late"}))

    assert b"Pays late" not in export(api, contactId="caio")
    assert b"Pays late" in export(api, contactId="ana")
