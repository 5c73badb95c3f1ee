import random
from pathlib import Path

import pytest
from django.db import connection, connections

from memory.models.executions import Execution, Load
from memory.models.rollups import Rollup
from memory.models.search import Embedding
from memory.services.contacts.editing import link_contacts, unlink_contact, update_contact
from memory.services.erasure import clearing, deleting, erasing, targets
from memory.services.search.embedding_job import embed_waiting_passages
from memory.services.threads import totals
from tests.support.clients import ok, run_jobs
from tests.support.model import LoopbackModel
from tests.support.traffic import settle, tables_holding

only_sqlite = pytest.mark.skipif(connection.vendor != "sqlite", reason="about SQLite's files")


def talk(api, word, **names):
    """Leaves `word` in a message, a call, a finding, a tag, a profile, a summary, a context and a refusal."""
    call = ("create_order", {"note": word}, {"error": f"no {word}", "orderId": f"{word}_77"})
    api.turn(f"Quero {word}", f"Pedido {word} criado!", call, **names)
    api.save(**names, input="Mais", output="Certo", profile={"likes": word}, tags=[word], metadata={"m": word})
    settle()
    api.turn("E então?", "Feito", **names)
    assert api.post("save", {**names, "messages": [{"role": "robot", "content": word}]}).status_code == 400
    settle()


def erase(api, **body):
    return ok(api.post("erase", body))


def test_an_erased_thread_leaves_nothing_and_others_stay(api):
    talk(api, "zebrina", threadId="5511900000101", contactId="5511900000101@wa")
    talk(api, "quokka", threadId="other")
    kept = tables_holding("quokka")
    assert {"Execution", "Load", "Summary", "Passage", "Finding", "RefusedRequest"} <= set(tables_holding("zebrin"))
    reply = erase(api, threadId=5511900000101)
    assert (reply["erased"], reply["threads"], reply["executions"], reply["refusedRequests"]) == (True, 1, 3, 1)
    assert tables_holding("zebrin") == tables_holding("5511900000101") == []
    assert tables_holding("quokka") == kept
    assert api.load(threadId="5511900000101")["turn"] == 1


def test_vectors_and_prompts_that_await_the_callers_model_go_too(api, settings):
    with LoopbackModel() as model:
        settings.EMBEDDINGS_URL, settings.EMBEDDINGS_MODEL = model.url, "words"
        talk(api, "zebrina", threadId="t1")
        embed_waiting_passages()
        run_jobs()
    api.save(input="Mais zebrina", output="Certo", summarizer="caller", settings={"slmCacheSeconds": 0})
    assert Embedding.objects.exists() and "SummaryRequest" in tables_holding("zebrin")
    erase(api, threadId="t1")
    assert not Embedding.objects.exists() and tables_holding("zebrin") == []


def test_a_thread_id_alone_erases_every_thread_that_bears_it(api, project):
    for namespace in ("a", "b", "c"):
        api.save(namespace=namespace, input="Oi", output="Olá")
    assert erase(api, threadId="t1", namespace="a")["threads"] == 1
    assert erase(api, sessionId="t1")["threads"] == 2


def test_a_thread_with_no_id_is_erased_by_its_scope(api, project):
    api.save(threadId=None, scope="workflow", workflowId="w1", input="Oi", output="Olá")
    api.save(threadId=None, scope="workflow", workflowId="w2", input="Oi", output="Olá")
    assert erase(api, scope="workflow", workflowId="w1")["threads"] == project.threads.count() == 1


@pytest.mark.parametrize("body", [{}, {"threadId": ""}, {"namespace": "a"}, {"threadId": "t1", "contactId": "ana"}])
def test_an_unclear_request_erases_nothing(api, project, body):
    api.save(input="Oi", output="Olá", contactId="ana")
    assert (api.post("erase", body).status_code, project.threads.count()) == (400, 1)


def test_another_projects_key_erases_nothing(api, other_api, project):
    api.save(input="Oi", output="Olá", contactId="ana")
    for reply in (erase(other_api, threadId="t1"), erase(other_api, contactId="ana")):
        assert not reply["erased"] and "Nothing was erased" in reply["warnings"][0]
    assert project.threads.count() == 1


def test_a_profile_learnt_in_the_erased_thread_leaves_the_contacts_other_contexts(api):
    talk(api, "zebrina", threadId="first", contactId="ana")
    api.save(threadId="second", contactId="ana", input="Oi", output="Olá", profile={"city": "Recife"})
    loaded = api.load(threadId="second", contactId="ana")
    assert "zebrina" in loaded["context"]
    erase(api, threadId="first")
    assert tables_holding("zebrin") == []
    assert ok(api.get(f"executions/{loaded['id']}"))["context"] == loaded["context"].replace("zebrina", "[erased]")


def test_a_contact_goes_with_linked_ids_notes_and_threads(api, project):
    talk(api, "zebrina", threadId="wa", contactId="marisol-1")
    talk(api, "zebrina", threadId="web", contactId="marisol-2")
    first, second = project.contacts.all()
    link_contacts(contact=first, other=second, actor="ana")
    update_contact(contact=first, actor="ana", notes="zebrina", profile={"pet": "zebrina"})
    assert erase(api, contactId="marisol-2")["contacts"] == 2
    assert tables_holding("zebrin") == tables_holding("marisol") == []
    assert project.audit_events.get(area="erasure").details["executions"] == 6


def test_a_contact_leaves_the_contexts_of_an_id_that_was_once_linked(api, project):
    talk(api, "zebrina", threadId="wa", contactId="ana")
    api.save(threadId="web", contactId="caio", input="Oi", output="Olá")
    ana, caio = project.contacts.order_by("external_id")
    link_contacts(contact=ana, other=caio, actor="rui")
    assert "zebrina" in api.load(threadId="web", contactId="caio")["context"]
    unlink_contact(contact=caio, actor="rui")
    erase(api, contactId="ana")
    assert tables_holding("zebrin") == []
    assert project.threads.get().external_id == "web"


def test_a_group_loses_the_contacts_turns_and_keeps_the_others(api, project):
    talk(api, "zebrina", threadId="family", contactId="marisol", group=True)
    api.turn("Eu quero quokka", "Anotado", threadId="family", contactId="caio", group=True)
    settle()
    assert erase(api, contactId="marisol")["executions"] == 3
    settle()
    assert tables_holding("zebrin") == tables_holding("marisol") == []
    loaded = api.load(threadId="family", contactId="caio", group=True)
    assert "quokka" in loaded["context"] and loaded["visual"]["conversation"]["messageCount"] == 2


def test_a_refused_body_that_could_not_be_read_is_found_by_the_id_in_it(api):
    assert api.post("save", '{"threadId": "5511900000101", "input": "zebrina').status_code == 400
    assert api.post("save", '{"threadId": "55119000001019", "input": "quokka').status_code == 400
    assert erase(api, threadId="5511900000101")["refusedRequests"] == 1
    assert tables_holding("zebrin") == [] != tables_holding("quokka")


def test_the_overview_forgets_what_was_erased(api):
    talk(api, "zebrina", threadId="t1")
    totals.count_executions()
    assert Rollup.objects.exclude(count=0).exists()
    erase(api, threadId="t1")
    assert not Rollup.objects.exclude(count=0).exists() and tables_holding("zebrin") == []


def test_an_erasure_that_is_cut_off_hides_the_thread_and_a_worker_finishes_it(api, project, monkeypatch):
    talk(api, "zebrina", threadId="t1", contactId="ana")
    with monkeypatch.context() as crash, pytest.raises(ZeroDivisionError):
        crash.setattr(erasing, "finish", lambda job: 1 / 0)
        erasing.erase(target=targets.named_target(project, {"contactId": "ana"}), actor="rui")
    assert "zebrina" not in api.load(contactId="ana")["context"]
    run_jobs()
    assert tables_holding("zebrin") == []
    assert Load.objects.count() == project.contacts.count() == 1


def test_a_long_thread_goes_batch_by_batch(api):
    for _ in range(deleting.BATCH + 5):
        api.save(input="Oi", output="Olá")
    assert erase(api, threadId="t1")["executions"] == deleting.BATCH + 5
    assert not Execution.objects.exists()


def test_the_dashboard_asks_first_and_then_erases(api, owner, project):
    api.save(input="Oi", output="Olá", contactId="ana")
    api.save(threadId="<b>", input="Oi", output="Olá")
    address = f"/p/salon/threads/{project.threads.get(external_id='<b>').pk}/erase"
    assert "Erase the thread &lt;b&gt;?" in owner.get(address).text
    assert "Erase the contact ana?" in owner.get("/p/salon/settings/privacy/erase?kind=contact&id=ana").text
    assert project.threads.count() == 2
    owner.post(address)
    owner.post(f"/p/salon/contacts/{project.contacts.get().pk}/erase")
    assert not project.threads.exists() and not project.contacts.exists()


def file_bytes():
    database = Path(connection.settings_dict["NAME"])
    return b"".join(path.read_bytes() for path in database.parent.glob(f"{database.name}*"))


@only_sqlite
def test_the_text_is_gone_from_the_files_bytes(transactional_db, api):
    # Rows that grow after their insert get moved about, which is what leaves stray copies.
    chance, words = random.Random(7), [f"zebr{letter}k" for letter in "abcdefgh"]
    for _ in range(15):
        loads = {word: api.load(threadId=word, input=f"Quero {word}")["id"] for word in chance.sample(words, 8)}
        for word, load_id in loads.items():
            api.save(threadId=word, id=load_id, output=f"{word} " + "sim " * chance.randrange(200))
    settle()
    for word in words:
        assert word.encode() in file_bytes()
        assert erase(api, threadId=word)["warnings"] == []
        assert word.encode() not in file_bytes()


@only_sqlite
def test_a_larger_store_is_cleared_by_a_job(transactional_db, api, monkeypatch):
    talk(api, "zebrina", threadId="t1")
    talk(api, "quokka", threadId="t2")
    monkeypatch.setattr(clearing, "AT_ONCE_BYTES", 0)
    assert erase(api, threadId="t1")["warnings"] and b"zebrin" in file_bytes()
    run_jobs()
    assert b"zebrin" not in file_bytes() and b"quokka" in file_bytes()
    with connection.cursor() as cursor:
        assert cursor.execute("PRAGMA integrity_check").fetchall() == [("ok",)]


def test_what_was_found_and_not_erased_is_named(api, project):
    api.save(threadId="wa-1", contactId="42", input="Oi", output="Olá")
    api.save(threadId="42", input="Oi", output="Olá")
    erased = erase(api, contactId="42")
    assert (erased["threads"], [left["reason"] for left in erased["notErased"]]) == (1, ["same_id"])


def test_a_contact_is_taken_out_of_another_threads_results(api, project):
    api.save(threadId="wa-1", contactId="5511987650001", input="Meu e-mail é zebrina@example.com", output="Certo")
    agenda = {"events": [{"id": "ev_1", "attendee": "zebrina@example.com", "phone": "(11) 98765-0001"}]}
    api.turn("Tem horário?", "Vou ver", ("list_events", {}, agenda), threadId="wa-2", contactId="5511912340002")
    erase(api, contactId="5511987650001")
    assert tables_holding("zebrina") == tables_holding("98765") == []
    assert "ev_1" in api.load(threadId="wa-2")["context"]


def test_a_cut_off_erasure_is_finished_before_anything_is_shown(api, owner, project, monkeypatch):
    talk(api, "zebrina", threadId="t1")
    with monkeypatch.context() as crash, pytest.raises(ZeroDivisionError):
        crash.setattr(erasing, "finish", lambda job: 1 / 0)
        erasing.erase(target=targets.named_target(project, {"threadId": "t1"}), actor="rui")
    assert "zebrina" not in owner.get("/p/salon/executions").text
    assert ok(api.get("executions"))["results"] == []


@pytest.mark.parametrize("erased", [{"threadId": "family"}, {"contactId": "marisol"}], ids=str)
def test_a_summary_that_was_being_written_is_not_stored(transactional_db, api, settings, erased):
    def erase_then_answer(request):
        if "zebrina" not in str(request):
            return {"goal": "Order lunch"}
        erase(api, **erased)
        connections.close_all()
        return {"goal": "Order a zebrina"}

    with LoopbackModel() as model:
        settings.SLM_URL, settings.SLM_MODEL = model.url, "small"
        model.script(erase_then_answer)
        api.save(threadId="family", contactId="marisol", group=True, input="Quero zebrina", output="Certo")
        api.save(threadId="family", contactId="caio", group=True, input="Eu também", output="Certo")
        settle()
    assert tables_holding("zebrin") == []


def test_a_customer_who_never_had_a_turn_is_erased_everywhere(api):
    api.save(threadId="other", contactId="bia", input="A Zulmira Quaresma me indicou", output="Que bom")
    said = {"contactId": "zu", "text": "zebrina", "profile": {"name": "Zulmira Quaresma"}}
    for thread in ("own", "group", "answered group"):
        ok(api.post("receive", said | {"threadId": thread, "messageId": "1"}))
    bia = {"contactId": "bia", "group": True, "messageId": "2"}
    ok(api.post("receive", bia | {"threadId": "answered group", "text": "Oi"}))
    api.save(id=api.load(threadId="answered group", **bia)["id"], threadId="answered group", output="Olá")
    api.save(threadId="group", input="Oi", output="Olá", **bia)
    ok(api.post("receive", said | {"threadId": "group", "messageId": "3", "group": True}))

    ok(api.post("erase", {"contactId": "zu"}))
    run_jobs()
    assert tables_holding("Zulmira") == tables_holding("zebrina") == []
    assert tables_holding("indicou") != []
