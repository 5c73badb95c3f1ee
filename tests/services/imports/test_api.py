import json
from datetime import datetime, timedelta

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils import timezone

from memory.engine.errors import Refusal
from memory.models.executions import Execution
from memory.models.imports import Import, UploadPiece
from memory.models.jobs import Job
from memory.models.threads import Thread
from memory.services.imports import files
from memory.services.imports.progress import tidy_imports
from tests.formats.imports.files import CAPTURES, capture, read
from tests.support.clients import Api, ok, run_jobs

CRASH = capture("execution-api-v3-model-error-after-booking.json")
ROUNDS = capture("execution-api-v3-three-rounds.json")
ASKED = "#multi Quero um corte dia 12"
TABLE = "session_id,role,content,timestamp\n" + "".join(
    f"s1,user,Pergunta {n},03/04/2026 10:0{n}\ns1,assistant,Resposta {n},03/04/2026 10:0{n}\n" for n in range(4)
)


def counts(job):
    return job["saved"], job["merged"], job["duplicate"], job["skipped"]


def state():
    return list(Thread.objects.values("key", "revision", "last_turn", "message_count")), list(
        Execution.objects.values()
    )


@pytest.mark.parametrize(
    "path", [*CAPTURES.glob("execution-api-*"), *CAPTURES.glob("*-chat-memory-*")], ids=lambda p: p.name
)
def test_importing_a_capture_twice_changes_nothing(api, path):
    first = ok(api.post("import", path.read_bytes()))
    before = state()
    second = ok(api.post("import", path.read_bytes()))
    assert (first["status"], counts(first)) == ("done", (Execution.objects.count(), 0, 0, 0))
    assert (counts(second), state()) == ((0, 0, first["saved"], 0), before)
    assert first["saved"] and ok(api.get(f"jobs/{first['id']}")) == first


def test_a_booking_made_before_a_crash_joins_its_load_and_reaches_the_ledger(api):
    loaded = api.load(threadId="v3-crash", runId="12")
    ok(api.post("import", CRASH))
    execution = ok(api.get(f"executions/{loaded['id']}"))
    assert (Execution.objects.count(), execution["toolCalls"][0]["status"]) == (1, "success")
    assert "bk_9001" in json.dumps(api.context(threadId="v3-crash")["actionLedger"])


def test_an_execution_merges_into_the_turn_that_its_workflow_saved_under_another_name(api):
    steps = capture("agent-output-v3-three-rounds.json")
    names = {"threadId": "wa-55", "namespace": "salon", "runId": ROUNDS["id"], "workflowId": ROUNDS["workflowId"]}
    saved = api.save(**names, input="Quero um corte", **(steps[0] if isinstance(steps, list) else steps))
    assert [counts(ok(api.post("import", ROUNDS))) for _ in range(2)] == [(0, 1, 0, 0), (0, 0, 1, 0)]
    execution = ok(api.get(f"executions/{saved['id']}"))
    assert (len(execution["toolCalls"]), execution["usage"]["totalTokens"], Thread.objects.count()) == (3, 532, 1)


def test_the_same_run_id_from_another_n8n_or_project_is_another_execution(api, other_api):
    api.save(threadId="stranger", runId=ROUNDS["id"], workflowId="other", input=ASKED, output="Oi")
    other_api.save(threadId="v3-multi", runId=ROUNDS["id"], workflowId=ROUNDS["workflowId"], input=ASKED)
    assert counts(ok(api.post("import", ROUNDS))) == (1, 0, 0, 0)
    assert Execution.objects.count() == 3


def test_an_ambiguous_date_saves_nothing_until_it_is_answered(api):
    asked = api.post("import", TABLE)
    assert (asked.status_code, asked.json()["code"], asked.json()["field"]) == (400, "ambiguous_date", "dateOrder")
    assert (ok(api.get(f"jobs/{asked.json()['id']}"))["status"], Thread.objects.count()) == ("failed", 0)
    form = {"file": SimpleUploadedFile("t.csv", TABLE.encode("utf-16")), "date_order": "dmy"}
    assert ok(api.client.post("/api/v1/import?timeZone=America/Sao_Paulo", form))["saved"] == 4
    assert Execution.objects.get(turn=1).at.isoformat() == "2026-04-03T13:00:00+00:00"


def test_a_turn_that_save_refuses_is_reported_without_its_words(api):
    rows = "session_id,role,content\nmarina-undefined,user,Oi\ns1,user,Nota\0fiscal\n"
    job = ok(api.post("import", rows))
    assert (counts(job), job["skips"][0]["places"]) == ((1, 0, 0, 1), ["line 2"])
    assert "marina" not in str(list(Import.objects.values()))
    assert Execution.objects.get().input == "Nota\ufffdfiscal"


def test_a_large_file_waits_encrypted_for_a_job_and_is_then_deleted(api, monkeypatch):
    monkeypatch.setattr(files, "SMALL_BYTES", 10)
    accepted = api.post("import?dateOrder=mdy", TABLE)
    assert (accepted.status_code, accepted.json()["status"], Thread.objects.count()) == (202, "pending", 0)
    assert UploadPiece.objects.get().encrypted.startswith("gAAAA")
    run_jobs()
    job = ok(api.get(f"jobs/{accepted.json()['id']}"))
    assert (job["status"], job["progress"], UploadPiece.objects.count()) == ("done", {"done": 4, "total": 4}, 0)


def test_a_job_goes_on_after_the_request_ran_out_of_time_and_after_an_outage(api, monkeypatch):
    monkeypatch.setattr(files, "REQUEST_SECONDS", -1)
    accepted = api.post("import?dateOrder=mdy", f"{TABLE}s1,robot,x,\n")
    assert (accepted.status_code, accepted.json()["progress"]) == (202, {"done": 0, "total": 4})
    real, outages = files.import_turn, [Refusal("down", status=503)]

    def failing_once(record, turn):
        if record.done == 2 and outages:
            raise outages.pop()
        real(record, turn)

    monkeypatch.setattr(files, "import_turn", failing_once)
    run_jobs()
    job = ok(api.get(f"jobs/{accepted.json()['id']}"))
    assert (job["status"], job["saved"] + job["duplicate"], job["skipped"]) == ("done", 4, 1)
    assert list(Execution.objects.order_by("turn").values_list("input", flat=True)) == [
        f"Pergunta {n}" for n in range(4)
    ]


def test_an_import_whose_job_is_gone_fails_and_loses_its_file(api, monkeypatch):
    monkeypatch.setattr(files, "SMALL_BYTES", 10)
    api.post("import", TABLE)
    Import.objects.update(updated_at=timezone.now() - timedelta(hours=2))
    tidy_imports()
    assert UploadPiece.objects.exists()
    Job.objects.update(status="failed")
    tidy_imports()
    assert (Import.objects.get().status, UploadPiece.objects.exists()) == ("failed", False)


def test_an_export_is_detected_and_read_back(api, other_api):
    api.turn("Oi", "Olá", ("book", {}, {"bookingId": "bk_1"}))
    exported = b"".join(api.get("export"))
    job = ok(other_api.post("import", exported))
    assert (job["format"], job["saved"], ok(other_api.post("import", exported))["duplicate"]) == (
        "tembory_export",
        1,
        1,
    )


@pytest.mark.parametrize(
    ("path", "body", "status", "words"),
    [
        ("import", b"", 400, "empty"),
        ("import", b"x" * 2000, 413, "larger than 1,000"),
        ("import?timeZone=../etc", TABLE, 400, "time zone"),
        ("import?dateOrder=ymd", TABLE, 400, "dmy"),
    ],
    ids=["empty", "large", "zone", "order"],
)
def test_a_bad_request_says_why(api, settings, path, body, status, words):
    settings.MAX_IMPORT_BYTES = 1000
    response = api.post(path, body)
    assert (response.status_code, words in response.json()["detail"]) == (status, True)


def test_importing_needs_manage_and_a_job_stays_in_its_project(api, other_api, project):
    assert Api.for_project(project, ["memory", "read"]).post("import", CRASH).status_code == 403
    job = ok(api.post("import", CRASH))
    assert [other_api.get(f"jobs/{job['id']}").status_code, api.get("jobs/7").status_code] == [404, 404]


def test_history_that_lands_after_newer_turns_gets_a_note(api):
    api.save(threadId="s1", input="Hoje", output="Oi")
    notes = ok(api.post("import?dateOrder=dmy&timeZone=UTC", TABLE.replace("2026", "2020")))["notes"]
    assert [("newer turns" in note["reason"], note["count"]) for note in notes] == [(True, 4)]


MEMORY_ROWS = capture("postgres-chat-memory-rows.json")
WITH_MEMORY = capture("execution-api-v3-postgres-memory.json")


@pytest.fixture
def after_the_captures(monkeypatch):
    now = timezone.now
    ahead = max(datetime.fromisoformat(WITH_MEMORY["stoppedAt"]) - now(), timedelta()) + timedelta(days=1)
    monkeypatch.setattr(timezone, "now", lambda: now() + ahead)


@pytest.mark.usefixtures("after_the_captures")
@pytest.mark.parametrize("sources", [(MEMORY_ROWS, WITH_MEMORY), (WITH_MEMORY, MEMORY_ROWS)], ids=["rows", "run"])
def test_a_turn_in_both_chat_memory_and_an_execution_is_stored_once(api, sources):
    assert sum(ok(api.post("import", json.dumps(source)))["saved"] for source in sources) == 14
    turn = Execution.objects.get(thread__external_id="marina-v3", input=ASKED)
    calls = [call["name"] for call in ok(api.get(f"executions/{turn.public_id}"))["toolCalls"]]
    assert calls == [call["name"] for call in read(WITH_MEMORY).bodies[0]["toolCalls"]]

    before = state()
    assert [counts(ok(api.post("import", json.dumps(source))))[:2] for source in sources] == [(0, 0), (0, 0)]
    assert state() == before


@pytest.mark.usefixtures("after_the_captures")
@pytest.mark.parametrize(
    ("times", "turns"),
    [([""], 1), (["", ""], 2), ([WITH_MEMORY["startedAt"]], 1), (["2020-01-25T10:00:00Z"], 2)],
)
@pytest.mark.parametrize("rows_first", [True, False])
def test_the_same_words_at_another_time_stay_another_turn(api, times, turns, rows_first):
    rows = "".join(f'marina-v3,user,{ASKED},{at}\nmarina-v3,ai,"Pronto, Marina.",{at}\n' for at in times)
    sources = [f"session_id,role,content,timestamp\n{rows}", json.dumps(WITH_MEMORY)]
    for source in sources if rows_first else reversed(sources):
        ok(api.post("import", source))
    assert Execution.objects.count() == turns


@pytest.mark.usefixtures("after_the_captures")
def test_the_same_words_with_other_call_ids_stay_another_turn(api):
    ok(api.post("import", json.dumps(MEMORY_ROWS).replace("call_0", "call_9")))
    assert ok(api.post("import", WITH_MEMORY))["saved"] == 1
