import json
from datetime import timedelta

import pytest
from django.utils import timezone

from memory.engine.values import iso
from memory.models.corrections import Correction
from memory.models.findings import Finding
from memory.models.jobs import Job
from memory.models.summaries import Summary
from memory.models.threads import Thread
from memory.services.erasure.retention import apply_retention
from memory.services.jobs.runner import run_job
from memory.services.summaries import asking
from memory.services.summaries.active import queue_rewrite
from memory.services.summaries.editing import edit_summary, regenerate_summary, undo_edit
from memory.services.threads.locking import lock_thread_by_id
from tests.support.clients import ok, run_jobs
from tests.support.model import HANG, SUMMARY, Raw, Status
from tests.support.traffic import settle, tables_holding

WISH = "I want to book a haircut on Friday with Marta"


def slm(api):
    return api.load()["visual"]["slm"]


def codes():
    return sorted(Finding.objects.filter(code__startswith="summary").values_list("code", flat=True))


@pytest.fixture
def meanwhile(monkeypatch):
    """Runs a function once, between the model's answer and its storing."""

    def arrange(function):
        complete, waiting = asking.ask_for_json, [function]

        def interrupted(*arguments, **options):
            answer = complete(*arguments, **options)
            while waiting:
                waiting.pop()()
            return answer

        monkeypatch.setattr(asking, "ask_for_json", interrupted)

    return arrange


def test_without_a_model_the_summary_is_extractive_and_says_so(api):
    api.save(input=WISH, output="Sure")
    assert (slm(api)["source"], slm(api)["pending"]) == ("none", True)
    run_jobs()
    assert slm(api) | {"chars": 0} == {
        "source": "extractive",
        "cached": True,
        "pending": False,
        "coversTurn": 1,
        "chars": 0,
        "preview": f"- Customer: “{WISH}”",
        "error": None,
    }


def test_an_extract_keeps_the_opening_wish_through_many_versions_and_stays_short(api):
    api.save(input=WISH, output="Sure")
    for number in range(14):
        run_jobs()
        api.save(input=f"The weather in town {number} was lovely during our long holiday walk", output="Nice")
    run_jobs()
    assert WISH in Summary.objects.latest("revision").text
    assert max(len(version.text) for version in Summary.objects.all()) <= 300


def test_a_burst_ends_in_one_call_that_covers_its_last_turn(api, model):
    for number in range(6):
        api.save(input=f"question {number}", output="answer")
    assert Job.objects.count() == 1
    run_jobs()
    assert (len(model.requests), model.keys) == (1, ["Bearer server-key"])
    assert (slm(api)["source"], slm(api)["coversTurn"]) == ("model", 6)
    assert api.context()["activeSummary"][0] == "Goal: Book a haircut"


def test_the_next_call_has_the_last_summary_and_only_the_new_turns_with_their_tools(api, model):
    api.save(input=WISH, output=[{"type": "thinking", "thinking": "secret plan"}, {"type": "text", "text": "Sure"}])
    run_jobs()
    api.turn("Yes", "Booked", ("create_booking", {}, {"bookingId": "bk_9001"}))
    run_jobs()
    assert "secret plan" not in model.prompt(0)
    assert "Goal: Book a haircut" in model.prompt() and "Marta" not in model.prompt()
    assert "create_booking, success" in model.prompt() and "bk_9001" in model.prompt()


def test_sizes_come_from_the_save_and_a_bad_setting_does_not_cost_the_turn(api, model):
    model.script({"goal": "word " * 70, "nextAction": "more " * 70, "evidence": []})
    api.save(input="long story " * 2000, output="ok", settings={"slmInputChars": 2000, "slmSummaryChars": 150})
    run_jobs()
    assert len(model.prompt()) <= 2001 and 0 < slm(api)["chars"] <= 150
    assert "ignored" in api.save(input="hi", output="ok", settings={"slmInputChars": "lots"})["warnings"][0]


def test_a_merge_that_changes_no_words_spares_the_call(api, model):
    saved = api.save(input=WISH, output="Sure")
    run_jobs()
    assert api.save(id=saved["id"], tags=["vip"])["status"] == "merged"
    run_jobs()
    assert (len(model.requests), slm(api)["pending"]) == (1, False)


@pytest.mark.parametrize(("seconds", "calls"), [(300, 4), (0, 6)])
def test_the_cache_period_caps_the_calls(api, model, seconds, calls):
    for number in range(6):
        api.save(input=f"question {number}", output="answer", settings={"slmCacheSeconds": seconds})
        run_jobs(rounds=4)
    assert (len(model.requests), slm(api)["pending"]) == (calls, calls < 6)


def test_a_bad_answer_is_asked_again_with_its_errors(api, model):
    model.script({"goal": {"a": {"b": 1}}, "evidence": []}, f"Here you are:\n```json\n{json.dumps(SUMMARY)}\n```")
    api.save(input=WISH, output="Sure")
    run_jobs()
    assert '"goal" must be a string' in model.prompt()
    assert (slm(api)["source"], codes(), Summary.objects.get().tokens) == ("model", [], 300)


@pytest.mark.parametrize(
    ("step", "calls", "cause"),
    [
        ("no JSON here", 3, "no usable summary"),
        (Status(429), 4, "limiting"),
        (Status(503), 4, "503"),
        (Status(401), 1, "did not accept the key"),
        (Raw(b"<html>"), 1, "not in OpenAI's format"),
        (HANG, 4, "did not answer"),
    ],
)
def test_a_failing_model_ends_in_an_extract_and_a_finding(api, model, settings, step, calls, cause):
    settings.SLM_TIMEOUT_SECONDS = 0.3 if step is HANG else 30
    model.script(step)
    api.save(input=WISH, output="Sure")
    run_jobs()
    assert (len(model.requests), codes()) == (calls, ["summary_failed"])
    assert (slm(api)["source"], slm(api)["pending"]) == ("extractive", False)
    assert cause in slm(api)["error"]


def test_while_the_model_is_down_the_old_summary_stays_and_the_panel_says_why(api, model, owner):
    api.save(input=WISH, output="Sure")
    run_jobs()
    model.script(Status(429, headers={"Retry-After": 40}))
    api.save(input="And a beard trim", output="Fine")
    run_jobs(rounds=3)
    job = Job.objects.get(status="pending")
    assert (job.due_at - job.created_at).total_seconds() >= 40
    assert (slm(api)["coversTurn"], slm(api)["pending"]) == (1, True) and "429" in slm(api)["error"]
    page = owner.get(f"/p/salon/threads/{job.thread_id}?turn=3&panel=slm").text
    assert "out of date because the model is failing" in page and "limiting requests" in page
    model.script(SUMMARY)
    run_jobs()
    assert (slm(api)["coversTurn"], slm(api)["error"], codes()) == (2, None, [])


def test_a_fallback_keeps_what_the_model_wrote_and_the_model_later_catches_up(api, model):
    model.script(SUMMARY, Status(401), SUMMARY)
    for words in (WISH, "I am allergic to ammonia dyes", "Thanks"):
        api.save(input=words, output="Noted")
        run_jobs()
    fallback = Summary.objects.get(source="extractive").text
    assert "Book a haircut" in fallback and "ammonia" in fallback
    assert "Customer: I am allergic to ammonia dyes" in model.prompt()


def test_a_bullet_with_an_invented_id_is_dropped_and_reported(api, model):
    model.script({"goal": "Change bk_9001", "nextAction": "", "evidence": ["Paid with pay_7731"]})
    api.save(input="Change bk_9001 please", output="Sure")
    run_jobs()
    assert (slm(api)["preview"], codes()) == ("- Goal: Change bk_9001", ["summary_ungrounded"])


@pytest.mark.parametrize("ascii_only", [True, False])
def test_nul_and_half_an_emoji_from_the_model_are_stored(api, model, ascii_only):
    model.script(json.dumps({"goal": "Nota\x00fiscal", "evidence": ["Obrigada \ud83d 😀"]}, ensure_ascii=ascii_only))
    api.save(input=WISH, output="Sure")
    run_jobs()
    assert slm(api)["preview"] == "- Goal: Nota\ufffdfiscal\n- Obrigada \ufffd 😀"


def test_a_turn_saved_during_the_call_gets_its_own_summary(api, model, meanwhile):
    api.save(input=WISH, output="Sure")
    meanwhile(lambda: api.save(input="Make it Saturday", output="Fine"))
    run_jobs()
    assert (slm(api)["coversTurn"], slm(api)["pending"]) == (2, False)


@pytest.mark.parametrize("closed", [False, True])
def test_words_that_expire_while_the_model_writes_are_not_stored(api, project, model, meanwhile, closed):
    project.retention_days = 30
    api.save(input="Quero zebrina", output="Oi", at=iso(timezone.now() - timedelta(days=90)))
    api.save(input="Agora quokka", output="Oi")
    if closed:
        ok(api.post("close", {"threadId": "t1"}))
        model.script({"summary": "Asked for something"})
    meanwhile(lambda: apply_retention(Job(project=project)))
    settle()
    assert "zebrina" in model.prompt(0) and tables_holding("zebrin") == []
    assert Summary.objects.filter(source="model", covers_turn=2).exists() and not slm(api)["pending"]


def test_an_older_job_never_overwrites_a_newer_result(api, model, meanwhile):
    def overtake():
        api.save(input="Make it Saturday", output="Fine")
        regenerate_summary(thread_pk=Thread.objects.get().pk, actor="ana")
        run_job(Job.objects.get(status="pending").pk)

    model.script({"goal": "older"}, {"goal": "newer"})
    api.save(input=WISH, output="Sure")
    meanwhile(overtake)
    run_jobs()
    assert [version.text for version in Summary.objects.all()] == ["- Goal: newer"]


def test_an_operators_text_outlives_a_job_in_flight_feeds_the_next_and_can_be_undone(api, model, meanwhile):
    api.save(input=WISH, output="Sure")
    pk = Thread.objects.get().pk
    meanwhile(lambda: edit_summary(thread_pk=pk, text="Wants a perm", actor="ana"))
    run_jobs()
    edit = Summary.objects.get()
    assert (slm(api)["source"], api.context()["activeSummary"]) == ("operator", ["Wants a perm"])
    api.save(input="Thanks", output="Bye")
    run_jobs()
    assert "Wants a perm" in model.prompt()
    undo_edit(thread_pk=pk, summary_pk=edit.pk, actor="ana")
    run_jobs()
    assert "Wants a perm" not in model.prompt() and "Marta" in model.prompt()


def test_without_a_model_an_operators_text_is_kept(api):
    api.save(input=WISH, output="Sure")
    edit_summary(thread_pk=Thread.objects.get().pk, text="Wants a perm", actor="ana")
    api.save(input="Thanks", output="Bye")
    run_jobs()
    assert api.context()["activeSummary"][0] == "Wants a perm"


def test_a_rewrite_keeps_an_operators_text_unless_the_operator_asks_for_it(api):
    api.save(input=WISH, output="Sure")
    pk = Thread.objects.get().pk
    edit_summary(thread_pk=pk, text="Wants a perm", actor="ana")
    with lock_thread_by_id(pk) as writer:
        queue_rewrite(writer)
    run_jobs()
    assert slm(api)["source"] == "operator"
    regenerate_summary(thread_pk=pk, actor="ana")
    run_jobs()
    assert slm(api)["preview"] == f"- Customer: “{WISH}”"


def test_nothing_is_written_after_an_erasure(api, model, meanwhile):
    api.save(input=WISH, output="Sure")
    meanwhile(lambda: Thread.objects.all().delete())
    run_jobs()
    assert len(model.requests) == 1
    assert not (Summary.objects.exists() or Thread.objects.exists() or Job.objects.exists())


def test_a_forgotten_value_never_reaches_the_model(api, model):
    model.script({"goal": "Pay with card_4417"})
    api.save(input="Use card_4417", output="Sure")
    run_jobs()
    with lock_thread_by_id(Thread.objects.get().pk) as writer:
        forget = {"action": "forget", "target": "fact", "value": "card_4417"}
        writer.add_correction(Correction(thread=writer.thread, **forget))
    api.turn("Again, card_4417", "Done", ("charge", {}, {"card": "card_4417"}))
    model.script(SUMMARY)
    run_jobs()
    assert "card_4417" not in model.prompt()
    ok(api.post("close", {"threadId": "t1"}))
    run_jobs()
    assert "card_4417" not in model.prompt()
    assert b"card_4417" not in api.post("search", {"threadId": "t1", "query": "card_4417"}).content
    [listed] = ok(api.post("history", {"threadId": "t1"}))["results"]
    assert b"card_4417" not in api.post("history", {"threadId": "t1", "open": [listed["id"]]}).content
