import re
from datetime import timedelta

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection, transaction
from django.db.models import F
from django.test import Client
from django.test.utils import CaptureQueriesContext

from memory.models.projects import Role
from memory.models.sent_forms import SentForm
from memory.services.access import sent_forms
from memory.services.access.members import invite
from tests.support.clients import PASSWORD, sign_in
from tests.support.forms import every_form, form_with
from tests.support.traffic import everything_stored, one_of_everything

KEYS = "/p/salon/keys"


def typed_into(form, url):
    def value(name, attributes):
        if attributes.get("type") == "file":
            return SimpleUploadedFile("a.csv", b"session_id,role,content\n1,user,Oi\n")
        return url if name.endswith("url") else "lead-9"

    required = {
        name: field for name, field in form.fields.items() if "required" in field or field.get("type") == "file"
    }
    return {name: value(name, field) for name, field in required.items() if not any(form.values[name])}


def test_every_form_sent_twice_acts_once_and_gives_its_first_answer(api, owner, project, loopback, settings):
    settings.PRIVATE_HOSTS = ["127.0.0.1"]
    acted, wrong = set(), []
    for form in every_form(owner, one_of_everything(api, project)):
        for button in form.buttons:
            owner.cookies.pop("messages", None)
            with transaction.atomic():
                first = form.send(owner, **button, **typed_into(form, loopback.url))
                with CaptureQueriesContext(connection) as queries:
                    again = form.send(owner, **button, **typed_into(form, loopback.url))
                transaction.set_rollback(True)
            if first.status_code < 400:
                acted.add(first.resolver_match.url_name)
                writes = [query for query in queries if query["sql"].startswith(("INSERT", "UPDATE", "DELETE"))]
                if writes or (again.get("Location"), again.content) != (first.get("Location"), first.content):
                    wrong.append((form.address, button))
    assert wrong == []
    assert acted >= {"keys", "rotate_key", "members", "erase_thread", "undo_correction", "upload_notes", "settings"}


@pytest.fixture
def sent(owner):
    """A form that made a key, and that key."""
    form = form_with(owner, KEYS, "permissions")
    form.values["name"] = "n8n"
    return form, re.search(r"tmb_\w{48}", form.send(owner).text)[0]


def test_a_secret_is_shown_again_only_to_its_session_and_is_not_in_the_store(owner, project, sent):
    form, key = sent
    assert key in form.send(owner).text
    assert key not in form.send(sign_in(project, "operator")).text
    stored = repr(everything_stored())
    assert key not in stored and form.values["csrfmiddlewaretoken"][0] not in stored
    owner.post("/logout")
    assert key not in form.send(owner).text and project.keys.count() == 1


def test_the_same_values_from_a_fresh_page_act_again(owner, project, sent):
    form_with(owner, KEYS, "permissions").send(owner, name="n8n")
    assert project.keys.count() == 2


def test_an_erasure_forgets_every_answer_and_the_form_still_acts_once(api, owner, project, sent):
    api.save(input="Oi")
    api.post("erase", {"threadId": "t1"})
    assert SentForm.objects.get().answer == ""
    assert "already sent" in sent[0].send(owner).text and project.keys.filter(name="n8n").count() == 1


def test_an_answer_lasts_an_hour_and_its_form_two_weeks(owner, sent):
    for age, answers in ((timedelta(minutes=61), [""]), (timedelta(days=14), [])):
        SentForm.objects.update(at=F("at") - age)
        sent_forms.forget_old_forms()
        assert list(SentForm.objects.values_list("answer", flat=True)) == answers


def test_a_form_whose_first_request_died_is_not_acted_on_again(owner, project, sent, monkeypatch):
    monkeypatch.setattr(sent_forms, "WAIT_SECONDS", 0)
    SentForm.objects.update(answer=None)
    assert sent[0].send(owner).status_code == 409 and project.keys.count() == 1


def test_a_refused_form_and_a_strangers_leave_no_trace(owner):
    form = form_with(owner, "/p/salon/settings", "preset")
    assert form.send(owner, maxChars="dez").status_code == 400
    form.send(Client())
    assert not SentForm.objects.exists()


@pytest.mark.parametrize("answer_arrived", [True, False])
def test_joining_twice_signs_in_and_reports_no_failure(project, answer_arrived):
    link, newcomer = invite(project=project, role=Role.VIEWER, actor="ana"), Client(enforce_csrf_checks=True)
    form = form_with(newcomer, link, "username")
    form.values |= {"username": "bia", "password1": PASSWORD, "password2": PASSWORD}
    form.send(newcomer)
    if not answer_arrived:
        newcomer.cookies.clear()
    assert form.send(newcomer)["Location"] == "/p/salon/"
    landed = newcomer.get("/p/salon/", follow=True)
    assert (landed.status_code, landed.request["PATH_INFO"]) == (200, "/p/salon/threads")
    assert newcomer.get(link, follow=True).status_code == 200
