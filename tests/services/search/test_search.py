import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from memory.models.search import Embedding, Passage, ThreadWord
from memory.models.threads import Thread
from memory.services.search import query as finding
from memory.services.search.embedding_job import embed_waiting_passages
from tests.support.clients import ok, run_jobs
from tests.support.model import HANG, Status


def search(api, query, **body):
    return ok(api.post("search", {"threadId": "t1", "query": query, **body}))


def turns(api, query, **body):
    return [result["turn"] for result in search(api, query, **body)["results"]]


def chat(api, count):
    for number in range(count):
        api.save(input=f"Nice weather number {number}", output="Lovely indeed")


def highlights(api, words, **body):
    return [found["text"] for found in api.context(input=words, **body).get("recentHighlights", [])]


def test_a_question_finds_a_turn_right_after_its_save_but_not_one_that_is_only_loaded(api):
    chat(api, 3)
    api.save(input="I bought two paintings in Lisbon", output="How nice")
    api.load(input="Where did I buy the painting?")
    best, *others = search(api, "Where did she buy a painting?")["results"]
    assert (best["threadId"], best["turn"]) == ("t1", 4)
    assert best["text"] == "user: I bought two paintings in Lisbon\nassistant: How nice"
    assert all(other["score"] < best["score"] and other["turn"] < 4 for other in others)


def test_words_added_by_a_later_save_are_found(api):
    saved = api.save(input="Qual o preço?")
    assert turns(api, "orçamentos") == []
    api.save(id=saved["id"], output="O orcamento fica em 90 reais")
    assert turns(api, "orçamentos") == [1]


def test_a_thread_is_searched_alone_and_a_contact_across_threads(api):
    for thread in ("t1", "t2"):
        api.save(threadId=thread, contactId="ana", input="the blue sofa", output="ok")
    assert len(turns(api, "sofa")) == 1
    assert len(turns(api, "sofa", threadId=None, contactId="ana")) == 2
    assert len(turns(api, "sofa", contactId="ana", limit=1)) == 1


def test_tags_of_a_turn_or_of_its_conversation_filter(api):
    api.save(input="sofa one", output="ok")
    ok(api.post("close", {"threadId": "t1", "tags": ["won"]}))
    api.save(input="sofa two", output="ok", tags=["urgent"])
    api.save(input="sofa three", output="ok")
    assert [turns(api, "sofa", tags=[tag]) for tag in ("won", "urgent", "other")] == [[1], [2], []]


def test_a_models_summary_is_found_too(api, model):
    api.save(input="Something for my hair", output="Sure")
    run_jobs()
    assert [result["kind"] for result in search(api, "haircut")["results"]] == ["summary"]


def test_turns_older_than_those_ranked_whole_come_through_the_full_text_index(api, monkeypatch):
    monkeypatch.setattr(finding, "_NEWEST_TURNS", 3)
    api.save(input="My kayak is orange", output="ok")
    chat(api, 5)
    assert turns(api, "kayaks")[0] == 1


@pytest.mark.parametrize(
    "query",
    ['"kayak" OR (NEAR* -x', "kayak's _t2 _p1", "kayak ・・ ฿ ั 日本語", "kayak 31 de abril", "kayak in 2020"],
)
def test_any_words_reach_only_the_contacts_own_older_turns(api, monkeypatch, query):
    monkeypatch.setattr(finding, "_NEWEST_TURNS", 1)
    for name in ("ana", "bia"):
        api.save(threadId=name, contactId=name, input="My kayak is orange ・・ ฿ 日本語", output="ok")
        api.save(threadId=name, input="Nice weather", output="ok")
        search(api, "weather", threadId=name)
    results = search(api, query, threadId=None, contactId="ana")["results"]
    assert results[0]["turn"] == 1 and {result["threadId"] for result in results} == {"ana"}


def test_a_turn_of_many_messages_shows_those_that_match_in_order(api):
    said = [*(f"Filler {number}" for number in range(8)), "My kayak is orange"]
    api.save(messages=[{"role": "user", "content": text} for text in said])
    [result] = search(api, "kayak")["results"]
    assert result["text"].splitlines() == [f"user: {text}" for text in (*said[:5], said[-1])]


def test_threads_past_the_limit_are_left_out_with_a_warning(api, monkeypatch):
    monkeypatch.setattr(finding, "_THREADS", 1)
    for thread in ("old", "new"):
        api.save(threadId=thread, contactId="ana", input="the blue sofa", output="ok")
    reply = search(api, "sofa", threadId=None, contactId="ana")
    assert [result["threadId"] for result in reply["results"]] == ["new"] and "latest threads" in reply["warnings"][0]


@pytest.mark.parametrize(
    ("body", "field"),
    [
        ({"threadId": "t1"}, "query"),
        ({"query": "x"}, "threadId"),
        ({"threadId": "t1", "query": "x", "limit": 0}, "limit"),
    ],
)
def test_a_bad_search_names_the_field(api, body, field):
    assert api.post("search", body).json()["field"] == field


@pytest.mark.parametrize("between", [11, 14, 15, 16, 17, 26, 45])
@pytest.mark.parametrize("worker_keeps_up", [True, False])
def test_an_old_message_that_bears_on_the_input_is_highlighted(api, between, worker_keeps_up):
    api.save(input="My daughter is allergic to peanuts", output="Noted")
    chat(api, between)
    if worker_keeps_up:
        run_jobs()
    assert highlights(api, "Does the cake have peanuts?") == ["My daughter is allergic to peanuts", "Noted"]
    assert highlights(api, "Thanks, good morning") == []


def test_highlights_stop_at_a_close_and_the_word_list_goes(api):
    api.save(input="My daughter is allergic to peanuts", output="Noted")
    chat(api, 20)
    ok(api.post("close", {"threadId": "t1"}))
    assert not ThreadWord.objects.exists()
    chat(api, 20)
    assert highlights(api, "Any peanuts?") == []


def test_a_load_runs_the_same_queries_however_long_the_thread(api):
    api.save(input="My daughter is allergic to peanuts", output="Noted")
    api.load()
    counts = []
    for _ in range(2):
        chat(api, 25)
        with CaptureQueriesContext(connection) as queries:
            assert highlights(api, "Peanuts in this weather?")
        counts.append(len(queries))
    assert counts[0] == counts[1]
    assert max(len(row.turns) for row in ThreadWord.objects.all()) == 16


def test_with_embeddings_a_synonym_is_found_and_no_save_calls_the_model(api, embedder):
    api.save(input="I want a reimbursement", output="Certainly")
    chat(api, 3)
    assert embedder.embedding_requests == []
    run_jobs()
    assert turns(api, "refund") == [1]


def test_a_change_of_model_embeds_again_and_never_mixes_vectors(api, embedder, settings):
    api.save(input="I want a reimbursement", output="Certainly")
    run_jobs()
    settings.EMBEDDINGS_MODEL = "other"
    assert turns(api, "refund") == []
    embedder.dimensions = 300
    embed_waiting_passages()
    run_jobs()
    assert (turns(api, "refund"), len(Embedding.objects.get().vector)) == ([1], 300)
    embedder.dimensions = 20
    assert turns(api, "refund") == []


def test_when_the_embeddings_model_fails_keywords_answer_with_a_warning_and_the_job_waits(api, embedder):
    embedder.embedding_failure = Status(500)
    api.save(input="I want a reimbursement", output="Certainly")
    run_jobs(rounds=5)
    reply = search(api, "reimbursement")
    assert len(reply["results"]) == 1 and "keyword results only" in reply["warnings"][0]
    embedder.embedding_failure = None
    run_jobs()
    assert turns(api, "refund") == [1]


def test_a_text_that_the_model_rejects_does_not_hold_up_the_others(api, embedder):
    embeddings = embedder.embeddings
    embedder.embeddings = lambda request: Status(400) if "poison" in str(request["input"]) else embeddings(request)
    api.save(input="poison", output="ok")
    api.save(input="I want a reimbursement", output="Certainly")
    run_jobs()
    assert (turns(api, "refund"), Embedding.objects.count()) == ([2], 1)


def test_the_semantic_fallback_is_opt_in_and_only_for_when_words_find_nothing(api, embedder):
    api.save(input="We adopted a puppy", output="Sweet")
    chat(api, 12)
    run_jobs()
    asked, fallback = len(embedder.embedding_requests), {"semanticFallback": True}
    assert highlights(api, "Is a dog allowed?") == []
    assert highlights(api, "Is a puppy allowed?", settings=fallback) == ["We adopted a puppy", "Sweet"]
    assert len(embedder.embedding_requests) == asked
    assert highlights(api, "Is a dog allowed?", settings=fallback)[0] == "We adopted a puppy"
    embedder.embedding_failure = HANG
    assert "semanticFallback was skipped" in api.load(input="And a dog?", settings=fallback)["warnings"][0]


def test_deleting_a_thread_takes_its_index_and_vectors(api, embedder):
    chat(api, 17)
    run_jobs()
    tables = (Passage, Embedding, ThreadWord)
    assert all(table.objects.exists() for table in tables)
    Thread.objects.all().delete()
    assert not any(table.objects.exists() for table in tables)
