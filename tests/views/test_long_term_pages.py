import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from memory.models.audit import AuditEvent
from memory.models.collections import Collection, Note
from memory.models.contacts import Contact
from memory.models.summaries import ModelChoice, Summary
from memory.models.threads import Thread
from tests.support.clients import run_jobs, sign_in
from tests.support.model import SUMMARY, Status

MODELS = "/p/salon/settings/models"
SCRIPT = "<script>alert(1)</script>"


def model_form(url, action="save", purpose="summaries", key=""):
    return {
        "purpose": purpose,
        "action": action,
        f"{purpose}-url": url,
        f"{purpose}-model": "mine",
        f"{purpose}-key": key,
    }


@pytest.fixture
def allowed(loopback, settings):
    settings.PRIVATE_HOSTS = ["127.0.0.1"]
    return loopback


def test_a_projects_key_is_encrypted_used_and_never_shown(api, owner, allowed):
    owner.post(MODELS, model_form(allowed.url, key="sk-very-secret"))
    assert "sk-very-secret" not in ModelChoice.objects.get().key_encrypted + owner.get(MODELS).text
    owner.post(MODELS, model_form(allowed.url))
    api.save(input="Hi", output="Hello")
    run_jobs()
    assert (allowed.keys, allowed.requests[0]["model"]) == (["Bearer sk-very-secret"], "mine")
    owner.post(MODELS, model_form("", action="remove"))
    assert not ModelChoice.objects.exists() and AuditEvent.objects.filter(area="settings").count() == 3


def test_neither_a_stored_key_nor_the_servers_goes_to_a_new_address(project, owner, model):
    ModelChoice.objects.create(project=project, purpose="summaries", url="https://old.example/v1", key_encrypted="x")
    assert "It works" in owner.post(MODELS, model_form(model.url, action="test")).text
    assert model.keys == [None]


def test_the_test_button_names_a_failure_and_stores_nothing(owner, allowed):
    assert "64 dimensions" in owner.post(MODELS, model_form(allowed.url, "test", "embeddings")).text
    allowed.script(Status(401))
    assert "did not accept the key" in owner.post(MODELS, model_form(allowed.url, "test")).text
    assert not ModelChoice.objects.exists()


@pytest.mark.parametrize("action", ["save", "test"])
def test_a_private_address_needs_the_administrators_leave(owner, loopback, action):
    assert "private address" in owner.post(MODELS, model_form(loopback.url, action)).text
    assert not loopback.requests and not ModelChoice.objects.exists()


def test_the_panel_shows_how_a_summary_was_made_as_text(api, owner, model):
    model.script("junk", f'Sure! {{"goal": "{SCRIPT}", "evidence": ["Paid pay_7731"]}}', SUMMARY)
    for words in ("I want a haircut", "On Friday"):
        api.turn(words, "Fine")
        run_jobs()
    base = f"/p/salon/threads/{Thread.objects.get().pk}/summary"
    page = owner.get(f"{Thread.objects.get().get_absolute_url()}?turn=2&panel=slm").text
    for wanted in ("Customer: I want a haircut", "junk", "Took the JSON out", "2 attempts", "300 tokens", "pay_7731"):
        assert wanted in page
    assert SCRIPT not in page and "Earlier versions" in page
    assert "junk" in owner.get(f"{base}/{Summary.objects.earliest('pk').pk}").text


def test_the_panels_buttons_edit_undo_regenerate_and_close(api, owner, project):
    api.turn("I want a haircut on Friday", "Fine")
    run_jobs()
    base = f"/p/salon/threads/{Thread.objects.get().pk}"
    owner.post(f"{base}/summary", {"text": "Wants a perm\r\n"})
    assert api.context()["activeSummary"] == ["Wants a perm"]
    assert "Regenerate" not in sign_in(project, "viewer").get(f"{base}?turn=1&panel=slm").text
    owner.post(f"{base}/summary/{Summary.objects.get(source='operator').pk}/undo")
    assert "undone by owner@salon" in owner.get(f"{base}?turn=1&panel=slm").text
    owner.post(f"{base}/summary/regenerate")
    run_jobs()
    assert Summary.objects.filter(source="extractive").count() == 2
    owner.post(f"{base}/close", {"stage": "won"})
    run_jobs()
    assert "Summary of this conversation" in owner.get(f"{base}?turn=1&panel=slm").text
    assert owner.post(f"{base}/summary", {"text": "late"}).status_code == 409


def test_the_contact_page_shows_sources_and_its_forms_work(api, owner):
    api.save(contactId="ana", input="My name is Ana Lima", output="Hi")
    api.save(threadId="t2", contactId=SCRIPT, input="Hi", output="Hi")
    path = Contact.objects.get(external_id="ana").get_absolute_url()
    owner.post(f"{path}/notes", {"notes": "Likes tea"})
    owner.post(f"{path}/properties", {"name": "plan", "value": "gold", "for_ai": "on"})
    owner.post(f"{path}/profile", {"name": "city", "value": "Porto"})
    assert "Copy it from its page" in owner.post(f"{path}/link", {"other": "typo", "next": path}, follow=True).text
    page = owner.post(f"{path}/link", {"other": SCRIPT}, follow=True).text
    for wanted in ("Ana Lima", "Said by the contact", "Likes tea", "gold", "Porto", "Unlink", "t2"):
        assert wanted in page
    listed = owner.get("/p/salon/contacts", {"q": "lima"}).text
    assert "Ana Lima" in listed and SCRIPT not in page + listed
    assert "Porto" not in owner.post(f"{path}/profile", {"held": "city"}, follow=True).text


def test_knowledge_is_typed_uploaded_tried_and_deleted(owner):
    path = owner.post("/p/salon/knowledge", {"name": "faq"}).url
    owner.post(f"{path}/notes/new", {"title": "Parking", "text": SCRIPT, "tags": "place"})
    shown = ""
    for _step in ("preview", "confirmation"):
        files = [SimpleUploadedFile("hours.md", b"# Hours\nWe open at nine."), SimpleUploadedFile("logo.png", b"\x00")]
        response = owner.post(f"{path}/upload", {"file": files, "shown": shown}, follow=True)
        page, shown = response.text, response.context.get("shown")
    assert "1 note read from hours.md" in page and "logo.png: Upload a .pdf" in page and SCRIPT not in page
    assert owner.get(path, {"message": "When do you open?"}).text.count("We open at nine.") == 2
    note = f"{path}/notes/{Note.objects.get(title='Parking').pk}"
    owner.post(note, {"title": "Parking", "text": "Free"})
    assert "Free" in owner.get(note).text
    owner.post(f"{note}/delete")
    assert "1 note" in owner.get("/p/salon/knowledge").text
    owner.post(f"{path}/delete")
    assert not Collection.objects.exists()


def test_a_contact_was_first_seen_when_their_history_begins(api, owner):
    api.save(contactId="ana", input="Oi", output="Olá", at="2024-03-01T12:00:00Z")
    page = owner.get(Contact.objects.get().get_absolute_url()).text
    assert 'first seen <time datetime="2024-03-01T12:00:00' in page
