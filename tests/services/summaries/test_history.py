from datetime import timedelta

import pytest
from django.utils import timezone

from memory.models.jobs import Job
from memory.models.summaries import QuietCheck
from memory.models.threads import Thread
from memory.services.summaries.finished import CONVERSATION_JOB, summarize_quiet_conversations
from memory.services.turns.closing import close_idle_conversations
from tests.support.clients import ok, run_jobs
from tests.support.model import SUMMARY

QUOTE = "I need a quote for 40 wedding invitations"


def close(api, **body):
    return ok(api.post("close", {"threadId": "t1", **body}))


def history(api, **body):
    return ok(api.post("history", body or {"threadId": "t1"}))["results"]


def age_threads(**elapsed):
    Thread.objects.update(last_active_at=timezone.now() - timedelta(**elapsed))


def test_after_a_close_the_context_has_the_count_and_the_profile_but_no_old_words(api):
    api.save(input=QUOTE, output="That is 320 euros", profile={"name": "Ana"})
    run_jobs()
    assert [close(api)["closed"], close(api)["closed"]] == [True, False]
    run_jobs()
    context = api.context(input="About that quote for invitations")
    assert (context["previousConversations"], context["profileFacts"]) == (1, {"name": "Ana"})
    assert "wedding" not in str(context)
    [listed] = history(api)
    assert "320 euros" in listed["summary"] and "transcript" not in listed
    [opened] = history(api, threadId="t1", open=[listed["id"]])
    assert [(line["role"], line["content"]) for line in opened["transcript"]] == [
        ("user", QUOTE),
        ("assistant", "That is 320 euros"),
    ]


def test_the_model_reads_people_stage_tags_notes_and_marked_properties_but_no_tools(api, model):
    properties = {"plan": {"value": "platinum", "forAi": True}, "risk": "overdue"}
    ok(api.post("contacts", {"contactId": "ana", "notes": "Prefers linen", "properties": properties}))
    api.turn(QUOTE, "320 euros", ("price_list", {}, {"sku": "inv_551"}), contactId="ana")
    api.save(messages=[{"role": "attendant", "content": "I can offer 300"}], tags=["print"])
    run_jobs()
    model.script({"summary": "Asked for a quote", "details": ["Offered 300"]})
    close(api, stage="negotiating", tags=["wedding-season"])
    assert history(api)[0]["pending"]
    run_jobs()
    for wanted in (QUOTE, "I can offer 300", "negotiating", "wedding-season", "print", "Prefers linen", "platinum"):
        assert wanted in model.prompt()
    for unwanted in ("price_list", "inv_551", "overdue"):
        assert unwanted not in model.prompt()
    assert history(api, contactId="ana")[0]["summary"] == "- Asked for a quote\n- Offered 300"


@pytest.mark.parametrize("is_written", [True, False])
def test_a_thread_that_becomes_a_group_keeps_no_summary_of_its_first_speakers_notes(api, model, is_written):
    ok(api.post("contacts", {"contactId": "ana", "notes": "Owes 900 euros"}))
    api.turn(QUOTE, "320 euros", contactId="ana")
    run_jobs()
    model.script({"summary": "Asked for a quote", "details": ["Owes 900 euros"]})
    close(api)
    if is_written:
        run_jobs()
        assert "Owes" in history(api)[0]["summary"]

    api.load(contactId="bia", group=True)
    run_jobs()

    (earlier,) = history(api, contactId="bia", threadId="t1")
    assert earlier["summary"] and "Owes" not in earlier["summary"]
    assert ok(api.post("search", {"threadId": "t1", "contactId": "bia", "query": "owes"}))["results"] == []


def test_a_late_save_joins_the_closed_conversation_and_its_summary(api):
    loaded = api.load(input=QUOTE)
    close(api)
    run_jobs()
    api.save(id=loaded["id"], output="That is 320 euros")
    run_jobs()
    assert "320 euros" in history(api)[0]["summary"]
    assert "conversationFrame" not in api.context()


def test_a_close_fills_in_the_contacts_older_conversations_and_the_count_spans_threads(api):
    api.save(threadId="web", contactId="ana", input=QUOTE, output="320 euros")
    api.save(contactId="ana", input="I want to change my delivery address", output="Done")
    close(api)
    run_jobs()
    assert [entry["threadId"] for entry in history(api, contactId="ana")] == ["t1", "web"]
    assert api.context(threadId="new", contactId="ana")["previousConversations"] == 2


def test_a_conversation_that_nobody_closes_is_summarized_after_a_quiet_day_and_not_again_at_its_close(api, model):
    api.save(input=QUOTE, output="320 euros")
    run_jobs()
    QuietCheck.objects.update(due_at=timezone.now())
    summarize_quiet_conversations()
    run_jobs()
    assert history(api) == []
    age_threads(hours=25)
    QuietCheck.objects.update(due_at=timezone.now())
    summarize_quiet_conversations()
    run_jobs()
    [listed] = history(api)
    assert listed["summary"] and listed["closedAt"] is None
    close(api)
    run_jobs()
    assert len(model.requests) == 2


@pytest.mark.parametrize("by", ["beat", "load", "save"])
def test_idle_conversations_close(api, project, by):
    project.idle_close_seconds = 600
    project.save()
    api.save(input=QUOTE, output="320 euros")
    close_idle_conversations()
    assert history(api) == []
    age_threads(minutes=11)
    {"beat": close_idle_conversations, "load": api.load, "save": lambda: api.save(input="Hi", output="Hello")}[by]()
    assert history(api)[0]["closedAt"]


def test_history_lists_fifty_newest_first_and_opens_five_of_any_age(api):
    ids = []
    for number in range(52):
        api.save(input=f"order {number}", output="ok")
        ids.append(close(api)["id"])
    assert [entry["id"] for entry in history(api)] == ids[:1:-1]
    assert history(api, threadId="t1", open=ids[0], limit=1)[-1]["transcript"][0]["content"] == "order 0"
    assert api.post("history", {"threadId": "t1", "open": ids[:6]}).json()["field"] == "open"


def test_a_stranger_has_no_history_and_no_thread_to_close(api):
    assert history(api, contactId="nobody") == history(api, threadId="nothing") == []
    assert api.post("close", {"threadId": "nothing"}).status_code == 404
    assert api.post("history", {}).status_code == api.post("history", {"contactId": "undefined"}).status_code == 400


def test_a_conversation_in_which_nothing_was_saved_is_no_history(api):
    api.save(input=QUOTE, output="That is 320 euros")
    close(api)
    api.load(input="Hello?")
    close(api)
    run_jobs()
    assert (api.context()["previousConversations"], len(history(api))) == (1, 1)


def test_a_summary_from_before_a_reset_does_not_come_back_with_the_next_turn(api):
    api.save(input=QUOTE, output="That is 320 euros")
    age_threads(days=2)
    run_jobs()
    assert "320 euros" in history(api)[0]["summary"]
    ok(api.post("facts", {"threadId": "t1", "action": "reset"}))
    api.save(input="Do you print menus?", output="We do")
    assert "320 euros" not in str(history(api))


def test_a_summary_is_pending_only_while_a_job_is_to_write_it(api, model):
    api.save(input=QUOTE, output="That is 320 euros")
    close(api)
    api.save(error="The agent timed out", toolCalls=[{"name": "price_list", "input": {}, "output": {}}])
    close(api)
    assert [entry["pending"] for entry in history(api)] == [True, True]
    Job.objects.filter(kind=CONVERSATION_JOB, key__startswith=f"{history(api)[1]['id']}:").update(status="failed")
    assert "320 euros" in history(api)[1]["summary"]
    run_jobs()
    assert [entry["pending"] for entry in history(api)] == [False, False]


def test_a_long_transcript_keeps_its_end_and_says_so(api):
    for number in range(9):
        api.save(input=f"{number} " + "many words " * 700)
    [opened] = history(api, threadId="t1", open=close(api)["id"])
    assert opened["truncated"] and [line["turn"] for line in opened["transcript"]] == list(range(3, 10))


def test_a_closed_conversations_summary_is_edited_and_written_again(api, owner, project, model):
    def summary():
        run_jobs()
        return ok(api.post("history", {"threadId": "t1"}))["results"][0]["summary"]

    api.turn("I want to book a haircut on Friday", "Sure")
    ok(api.post("close", {"threadId": "t1"}))
    written, address = summary(), f"/p/salon/threads/{project.threads.get().pk}/conversations/1/summary"
    owner.post(address, {"text": "Prefers Marta."})
    assert summary() == "Prefers Marta."
    for answer, expected in (("not JSON", "Prefers Marta."), (SUMMARY, written)):
        model.script(answer)
        owner.post(address, {"action": "again"})
        assert summary() == expected
