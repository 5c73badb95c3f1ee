import json
from datetime import timedelta

from django.utils import timezone

from memory.engine.values import iso
from memory.models.findings import Finding
from memory.services.erasure import deleting, retention
from tests.support.clients import ok, run_jobs
from tests.support.model import SUMMARY


def ask(api, words="I want a haircut on Friday"):
    return api.save(input=words, output="Sure", summarizer="caller")["summaryRequest"]


def answer(api, request, text):
    return ok(api.post("summaries", {"id": request["id"], "text": text}))


def test_the_callers_answer_becomes_the_summary_and_the_servers_model_is_left_alone(api, model):
    request = ask(api)
    assert "haircut on Friday" in request["messages"][-1]["content"]
    assert answer(api, request, json.dumps(SUMMARY))["status"] == "saved"
    assert answer(api, request, "anything")["status"] == "duplicate"
    run_jobs()
    assert (api.load()["visual"]["slm"]["source"], model.requests) == ("model", [])


def test_junk_is_sent_back_twice_and_then_an_extract_stands_in(api):
    request = ask(api)
    replies = [answer(api, request, "I cannot") for _ in range(3)]
    assert [reply["status"] for reply in replies] == ["retry", "retry", "failed"]
    assert "cannot be used" in replies[0]["summaryRequest"]["messages"][-1]["content"]
    assert replies[2]["source"] == "extractive" and Finding.objects.filter(code="summary_failed").exists()


def test_invented_ids_are_dropped_as_for_the_servers_model(api):
    reply = answer(api, ask(api), {"goal": "A haircut", "evidence": ["Booked as bk_77"]})
    assert (reply["summary"], reply["dropped"]) == ("- Goal: A haircut", ["Booked as bk_77"])


def test_a_late_answer_does_not_replace_a_newer_one(api):
    older, newer = ask(api), ask(api, "Make it Saturday")
    answer(api, newer, {"goal": "newer"})
    assert answer(api, older, {"goal": "older"})["status"] == "superseded"
    assert api.context()["activeSummary"] == ["Goal: newer"]


def test_with_no_answer_an_extract_is_written_and_a_slow_answer_still_replaces_it(api):
    request = ask(api)
    run_jobs()
    assert api.load()["visual"]["slm"]["source"] == "extractive"
    assert answer(api, request, SUMMARY)["status"] == "saved"


def test_a_request_is_only_its_own_projects(api, other_api):
    assert other_api.post("summaries", {"id": ask(api)["id"], "text": "{}"}).status_code == 404
    assert api.post("summaries", {"id": "nonsense", "text": "{}"}).status_code == 404
    assert api.post("summaries", {"text": "{}"}).json()["field"] == "id"


def test_an_answer_is_refused_as_soon_as_retention_has_deleted_a_turn_of_its_prompt(api, project, monkeypatch):
    monkeypatch.setattr(deleting, "BATCH", 1)
    monkeypatch.setattr(retention, "_SECONDS_A_JOB", 0)
    for days in (90, 89):
        api.save(input="Quero zebrina", output="Oi", at=iso(timezone.now() - timedelta(days=days)))
    request = ask(api)
    retention.set_retention(project=project, days=30, actor="ana")
    run_jobs(rounds=1)
    assert len(ok(api.get("executions"))["results"]) == 1
    assert api.post("summaries", {"id": request["id"], "text": json.dumps(SUMMARY)}).status_code == 404
