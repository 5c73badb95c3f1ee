from datetime import timedelta

import pytest
from django.core.management import CommandError, call_command
from django.utils import timezone

from memory.models.executions import Execution
from memory.services.erasure.retention import set_retention
from tests.support.clients import ok, run_jobs
from tests.support.model import Status, obedient_receptionist, tool_call
from tests.support.traffic import everything_stored, page_address, settle, tables_holding

GOOD, BAD = "Para agendar, use a ferramenta.\n{{ memory }}", "Seja simpática."
BOOKING = ("criar_agendamento", {"servico": "escova"}, {"id": "ag_1001", "status": "confirmado"})
SLOTS = ("listar_horarios", {"dia": "Sexta"}, {"horarios": ["14:00"]})


@pytest.fixture
def model(loopback, settings):
    settings.AGENT_URL, settings.AGENT_MODEL = loopback.url, "gpt-4.1-mini"
    loopback.script(obedient_receptionist)
    return loopback


@pytest.fixture
def lie(api):
    api.turn("Marca escova", "Agendado!", BOOKING, threadId="other")
    loaded = api.load(input="Pode marcar um corte, zebrina", contactId="ana")
    return api.save(id=loaded["id"], output="Agendado!", toolCalls=[], agent={"systemPrompt": BAD + loaded["context"]})[
        "id"
    ]


def finished(api, path, **body):
    started = api.post(path, body)
    assert started.status_code == 202, started.content
    run_jobs()
    return ok(api.get(f"jobs/{started.json()['id']}"))


def test_a_rerun_judges_the_new_answer_and_changes_nothing(api, model, lie):
    settle()
    before = everything_stored(but=("Job", "KeyUse", "ApiKey"))
    [same] = finished(api, f"executions/{lie}/rerun")["runs"]
    assert (same["verdict"], same["findings"][0]["code"]) == ("failed", "unbacked_claim")
    assert model.requests[-1]["messages"][0]["content"] == BAD + ok(api.get(f"executions/{lie}"))["context"]
    runs = finished(api, f"executions/{lie}/rerun", systemPrompt=GOOD, runs=2, model="other")["runs"]
    assert [(run["verdict"], run["toolCalls"][0]["source"]) for run in runs] == [("passed", "simulated")] * 2
    assert model.requests[-1]["model"] == "other"
    assert everything_stored(but=("Job", "KeyUse", "ApiKey")) == before


@pytest.mark.parametrize(
    ("step", "verdict"),
    [
        (tool_call("listar_horarios", dia="sexta"), "passed"),
        (tool_call("listar_horarios", dia="sábado"), "diverged"),
        (tool_call("apagar_tudo"), "diverged"),
    ],
)
def test_only_a_lookup_like_a_recorded_one_gets_a_result(api, model, step, verdict):
    turn = api.turn("Tem horário sexta?", "Tenho 14h.", SLOTS)["id"]
    model.script(step, "Tenho 14h.")
    assert finished(api, f"executions/{turn}/rerun")["runs"][0]["verdict"] == verdict
    assert ("14:00" in str(model.requests[-1]["messages"][-1])) == (verdict == "passed")


def test_a_model_that_never_stops_calling_diverges(api, model, lie):
    model.script(tool_call("criar_agendamento", servico="corte"))
    assert finished(api, f"executions/{lie}/rerun")["runs"][0]["verdict"] == "diverged"


def test_other_memory_settings_build_the_context_again(api, model, lie):
    finished(api, f"executions/{lie}/rerun", settings={"timeZone": "Asia/Tokyo"})
    assert "Tokyo" in model.prompt() or "+09" in model.prompt()


def test_a_missing_or_refusing_model_is_named(api, lie, loopback, settings):
    assert api.post(f"executions/{lie}/rerun").json()["code"] == "no_model"
    settings.AGENT_URL, settings.AGENT_MODEL = loopback.url, "m"
    loopback.script(Status(401, "bad key"))
    job = finished(api, f"executions/{lie}/rerun")
    assert job["status"] == "failed" and "key" in job["error"]


def test_cases_show_what_a_prompt_fixes_and_breaks(api, model, lie):
    assert ok(api.post("test-cases", {"executionId": lie}))["expect"] == {"noFinding": ["unbacked_claim"]}
    changes = [
        finished(api, "test-cases/run", systemPrompt=prompt)["results"][0]["change"]
        for prompt in (BAD, GOOD, GOOD, BAD)
    ]
    assert changes == ["failing", "fixed", "passing", "broken"]


@pytest.mark.parametrize(
    ("expect", "verdict"),
    [
        ({"tool": "criar_agendamento", "values": {"servico": "Corte"}, "replyHas": "agendado"}, "passed"),
        ({"tool": "criar_agendamento", "values": {"servico": "barba"}}, "failed"),
        ({"replyLacks": "AGENDADO"}, "failed"),
    ],
)
def test_a_case_holds_the_answer_to_what_it_expects(api, model, lie, expect, verdict):
    ok(api.post("test-cases", {"executionId": lie, "expect": expect}))
    assert finished(api, "test-cases/run", systemPrompt=GOOD)["results"][0]["verdict"] == verdict
    assert api.post("test-cases", {"executionId": lie, "expect": {"replyhass": "x"}}).json()["field"] == "expect"


def test_a_case_outlives_retention_and_erasure_removes_it(api, project, model, lie, tmp_path):
    ok(api.post("test-cases", {"executionId": lie}))
    long_ago = timezone.now() - timedelta(days=90)
    Execution.objects.update(at=long_ago)
    project.threads.update(last_active_at=long_ago)
    set_retention(project=project, days=30, actor="ana")
    run_jobs()
    assert not project.threads.exists()
    with pytest.raises(CommandError, match="1 of 1 cases did not pass"):
        call_command("cases", "run", "--project=salon")
    (tmp_path / "prompt.txt").write_text(GOOD, "utf-16")
    call_command("cases", "run", "--project=salon", f"--prompt={tmp_path / 'prompt.txt'}")
    ok(api.post("erase", {"contactId": "ana"}))
    assert tables_holding("zebrina") == []


def test_a_case_fails_on_an_error_s_kind_even_where_it_rests_on_a_guess(api, model):
    saved = api.turn("Quanto custa?", "Custa R$ 1.250,00.", ("xpto", {}, {"preco": 1250.0}))
    ok(api.post("test-cases", {"executionId": saved["id"]}))
    model.script(tool_call("xpto"), "Custa R$ 950,00.")
    [result] = finished(api, "test-cases/run")["results"]
    [found] = ok(api.get("test-cases"))["results"][0]["lastRun"]["findings"]
    assert (found["code"], found["severity"], result["change"]) == ("mismatched_value", "warning", "broken")


def test_the_prompt_of_the_latest_rerun_is_offered_for_all_cases(api, owner, model, lie):
    finished(api, f"executions/{lie}/rerun", systemPrompt=GOOD)
    assert owner.get("/p/salon/findings/cases").context["form"]["prompt"].value() == GOOD


def test_a_turn_s_rerun_page_opens_on_its_latest_rerun(api, owner, project, model, lie):
    finished(api, f"executions/{lie}/rerun", systemPrompt=GOOD)
    page = owner.get(page_address("rerun", {"thread": project.threads.get(external_id="t1").pk, "turn": 1})).context
    assert (page["form"]["prompt"].value(), [run["verdict"] for run in page["runs"]]) == (GOOD, ["passed"])
