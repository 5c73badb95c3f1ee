"""A load's own time, and what a load or an answer tells of the customer."""

from datetime import UTC, datetime, timedelta

import pytest
from django.utils import timezone

from memory.models.executions import Execution, Load
from memory.models.threads import Thread
from memory.services.findings.recording import mark_missing_saves
from tests.support.clients import ok


def profile(api, **names):
    return api.context(**names).get("profileFacts", {})


@pytest.mark.parametrize("days", [-400, 400])
def test_at_dates_the_turn_and_time_outs_go_by_the_server(api, days):
    at = timezone.now().replace(microsecond=0) + timedelta(days=days)
    api.load(input="Oi", at=at.isoformat())
    assert datetime.fromisoformat(Load.objects.get().moment["now"]) == at
    assert (Execution.objects.get().at, Thread.objects.get().last_active_at) == (at, at)
    assert mark_missing_saves() == 0
    assert mark_missing_saves(timezone.now() + timedelta(minutes=16)) == 1


def test_a_saves_at_moves_its_thread(api):
    api.save(id=api.load(input="Oi")["id"], output="Olá", at="2020-03-01T12:00:00Z")
    assert Thread.objects.get().last_active_at == datetime(2020, 3, 1, 12, tzinfo=UTC)


def test_a_profile_on_a_load_is_in_that_context_and_stays(api):
    assert profile(api, contactId="c", profile={"name": "Lia 🌸"}) == {"name": "Lia 🌸"}
    assert profile(api, threadId="t2", contactId="c") == {"name": "Lia 🌸"}
    assert Thread.objects.get(external_id="t1").person_name == "Lia 🌸"


def test_an_answer_outranks_the_name_that_every_load_repeats(api):
    given = {"profile": {"name": "Lia 🌸"}}
    api.turn("Quero agendar", "Qual seu nome e e-mail?", **given)
    api.turn("Lia Exemplo Souza\nlia@example.com", "Obrigada!", **given)
    assert profile(api, **given) == {"name": "Lia Exemplo Souza", "email": "lia@example.com"}


def test_forgetting_an_answer_takes_its_facts(api):
    api.turn("Oi", "Qual seu nome?", contactId="c")
    api.turn("Lia Sousa", "Obrigada!", contactId="c")
    change = {"action": "correct", "turn": 2, "role": "user", "replacement": "Lia Souza"}
    assert api.post("facts", {"threadId": "t1", **change}).status_code < 300
    assert profile(api, contactId="c") == profile(api, threadId="t2", contactId="c") == {"name": "Lia Souza"}


def test_preferences_add_up_and_each_goes_with_its_own_thread(api):
    api.turn("Prefiro de manhã", "Certo", contactId="c")
    api.turn("Prefiro Pix", "Certo", threadId="t2", contactId="c")
    assert profile(api, threadId="t3", contactId="c") == {"preferences": "de manhã; Pix"}
    assert "de manhã; Pix" in api.get("contacts/c").text
    ok(api.post("erase", {"threadId": "t1"}))
    assert profile(api, threadId="t4", contactId="c") == {"preferences": "Pix"}


@pytest.mark.parametrize("name", ["status@broadcast", "wa-status@broadcast"])
def test_status_updates_share_no_memory(api, name):
    refused = api.post("save", {"threadId": name, "input": "Bom dia"})
    assert (refused.status_code, Thread.objects.count()) == (400, 0)
    assert "status updates" in refused.text
