import pytest

from memory.models.collections import Collection
from memory.models.search import Passage
from memory.services.knowledge import collections
from tests.support.clients import ok, run_jobs

NOTES = [
    {"title": "Parking", "text": "Free behind the shop.", "tags": ["place"]},
    {"title": "Refund policy", "text": "A refund takes five days."},
]


@pytest.fixture
def faq(api):
    return ok(api.post("collections", {"name": "faq", "notes": NOTES}))


def knowledge(api, words, **body):
    return [note["text"] for note in api.context(input=words, collections=["faq"], **body).get("knowledge", [])]


def upload(api, name, content):
    return api.request("PUT", f"collections/faq/files/{name}", content, content_type="application/octet-stream")


def test_a_load_gets_only_the_relevant_notes_of_the_collections_it_names(api, faq):
    assert knowledge(api, "Where do I park?") == ["Free behind the shop."]
    assert knowledge(api, "Good morning") == []
    assert "knowledge" not in api.context(input="Where do I park?")
    assert 'no collection "typo"' in api.load(input="Hi", collections="typo")["warnings"][0]


def test_notes_stay_within_the_budget_and_a_replay_keeps_what_was_sent(api, faq):
    ok(api.post("collections/faq/notes", {"text": "Parking rules are long. " * 900}))
    loaded = api.load(input="parking rules", collections=["faq"], settings={"maxChars": 900})
    assert len(loaded["context"]) <= 900 and "Parking rules" in loaded["context"]
    ok(api.request("DELETE", "collections/faq"))
    assert ok(api.post(f"executions/{loaded['id']}/replay"))["identical"]


def test_a_change_takes_effect_at_the_next_load(api, faq):
    path = f"collections/faq/notes/{faq['added'][0]['id']}"
    assert knowledge(api, "parking")
    assert ok(api.request("PATCH", path, {"text": "Two euros an hour."}))["tags"] == ["place"]
    assert knowledge(api, "parking") == ["Two euros an hour."]
    ok(api.request("DELETE", path))
    assert knowledge(api, "parking") == []


def test_uploading_a_file_again_replaces_only_its_own_notes(api, faq):
    ok(upload(api, "prices.csv", "Serviço;Preço\nCorte;80\nEscova;60\n".encode("cp1252")))
    assert ok(upload(api, "prices.csv", "Serviço;Preço\nCorte;95\n".encode()))["notes"] == 3
    assert knowledge(api, "Quanto custa o corte?") == ["Serviço: Corte\nPreço: 95"]
    assert upload(api, "prices.pdf", b"%PDF").json()["field"] == "file"
    assert upload(api, "big.txt", b"a " * 1_000_001).status_code == 413


def test_search_ranks_notes_with_tag_filters_and_by_meaning(api, embedder, faq):
    def titles(query, **body):
        return [
            row["title"] for row in ok(api.post("search", {"collections": ["faq"], "query": query, **body}))["results"]
        ]

    assert titles("refunds and parking", tags=["place"]) == ["Parking"]
    run_jobs()
    assert titles("reimbursement") == ["Refund policy"]
    assert knowledge(api, "reimbursement", settings={"semanticFallback": True}) == ["A refund takes five days."]


def test_a_collection_is_only_its_own_projects(api, other_api, faq):
    assert knowledge(other_api, "parking") == []
    assert other_api.get("collections/faq/notes").status_code == 404
    ok(other_api.post("collections", {"name": "faq"}))
    assert other_api.request("DELETE", f"collections/faq/notes/{faq['added'][0]['id']}").status_code == 404
    assert [(row["name"], row["notes"]) for row in ok(api.get("collections"))["results"]] == [("faq", 2)]


@pytest.mark.parametrize("body", [{}, {"name": "a,b"}, {"name": "x", "notes": [{"title": "no text"}]}, {"name": ["x"]}])
def test_a_refused_collection_leaves_nothing(api, body):
    assert api.post("collections", body).status_code == 400
    assert not Collection.objects.exists()


def test_a_full_collection_refuses_more_and_keeps_what_it_has(api, faq, monkeypatch):
    monkeypatch.setattr(collections, "MAX_PIECES", 3)
    assert api.post("collections/faq/notes", {"notes": ["one", "two"]}).status_code == 413
    assert Passage.objects.count() == ok(api.get("collections/faq"))["notes"] == 2


def test_a_misspelt_field_in_a_change_is_named(api, faq):
    changed = ok(api.request("PATCH", f"collections/faq/notes/{faq['added'][0]['id']}", {"txt": "Two euros."}))
    assert changed["warnings"] == ["Unknown fields were ignored: txt."]
