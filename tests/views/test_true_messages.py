"""An action takes what was on screen, and its message is what came of it."""

import re
from html import unescape

import pytest

from memory.models.findings import Finding
from memory.models.projects import Invitation, Role
from memory.models.summaries import Summary
from memory.services.access.members import invite
from memory.services.projects.settings import apply_settings
from tests.support.clients import run_jobs
from tests.support.forms import every_page, form_with, forms_in
from tests.support.model import Status
from tests.support.traffic import one_of_everything

SETTINGS = "/p/salon/settings"
FAILS = ("book", {}, {"error": "no slot"})
GETS_IT = "the agent gets it at the next load"


def thread_url(project):
    return project.threads.get().get_absolute_url()


def stored(project):
    project.refresh_from_db()
    return project.settings


def test_no_page_has_a_browsers_number_box_or_posts_on_a_change_of_choice(api, owner, project):
    for address in every_page(one_of_everything(api, project)):
        html = owner.get(address).text
        assert 'type="number"' not in html, address
        posting = [form for form in forms_in(html, address) if form.method == "post"]
        assert not any("data-autosubmit" in field for form in posting for field in form.fields.values()), address


@pytest.mark.parametrize("typed", ["3.000", "3,000", "3 000", " 3000"])
def test_thousands_are_read_however_they_are_marked(owner, project, typed):
    form_with(owner, SETTINGS, "preset").send(owner, toolTtlSeconds=typed)
    assert stored(project) == {"toolTtlSeconds": 3000}


@pytest.mark.parametrize("typed", ["dez", "3,5", "3.5", "1.000,000", "3k"])
def test_what_is_not_a_whole_number_is_an_error_beside_its_field(owner, project, typed):
    response = form_with(owner, SETTINGS, "preset").send(owner, lastTurns=typed)
    assert list(response.context["form"].errors) == ["lastTurns"] and f'value="{typed}"' in response.text
    assert stored(project) == {}


def test_back_to_recommended_leaves_only_the_time_zone(owner, project):
    form_with(owner, SETTINGS, "preset").send(owner, idleCloseSeconds="600", timeZone="America/Recife")
    form_with(owner, SETTINGS, "reset").send(owner, reset="")
    assert (stored(project), project.idle_close_seconds) == ({"timeZone": "America/Recife"}, None)
    assert "idleCloseSeconds: 600 → none" in owner.get("/p/salon/settings/audit").text


def test_resolve_all_leaves_the_findings_that_came_since(api, owner):
    api.turn("Book", "Sorry.", FAILS)
    form = form_with(owner, "/p/salon/findings/tool_failed?tool=book", "up_to")
    api.turn("Book", "Sorry.", FAILS, threadId="later")
    form.send(owner, status="resolved")
    failed = Finding.objects.filter(code="tool_failed").order_by("pk")
    assert [finding.status for finding in failed] == ["resolved", "open"]


def test_turns_that_came_during_an_edit_are_added_to_the_summary(api, owner, project):
    api.turn("I want a haircut on Friday", "Fine")
    run_jobs()
    form = form_with(owner, f"{thread_url(project)}?panel=slm", "seen_turn")
    api.turn("I am allergic to ammonia, please remember", "Noted")
    form.send(owner, text="Wants a haircut")
    assert Summary.objects.get(source="operator").covers_turn == 1
    run_jobs()
    summary = " ".join(api.context()["activeSummary"])
    assert "Wants a haircut" in summary and "ammonia" in summary


@pytest.mark.parametrize(
    ("changes", "text", "message"),
    [
        ({}, "Wants a perm", GETS_IT),
        ({"blocks": {"activeSummary": False}}, "Wants a perm", "activeSummary is switched off"),
        ({"activeSummaryChars": 100}, "Wants a perm. " * 30, "not get it as written"),
        ({}, "Wants svc_100", "not get it as written"),
    ],
)
def test_the_agent_is_said_to_get_a_summary_only_if_it_will(api, owner, project, changes, text, message):
    api.turn("Quero o svc_100", "Ok")
    api.post("facts", {"threadId": "t1", "action": "correct", "value": "svc_100", "replacement": "svc_314"})
    apply_settings(project=project, changes=changes, actor="ana")
    assert message in owner.post(f"{thread_url(project)}/summary", {"text": text}, follow=True).text


@pytest.mark.parametrize(("is_on", "message"), [(True, GETS_IT), (False, "profileFacts is switched off")])
def test_the_agent_is_said_to_get_a_profile_value_only_if_it_will(api, owner, project, is_on, message):
    api.turn("Oi", "Olá", contactId="ana")
    apply_settings(project=project, changes={"blocks": {"profileFacts": is_on}}, actor="ana")
    address = f"{project.contacts.get().get_absolute_url()}/profile"
    assert message in owner.post(address, {"name": "city", "value": "Recife"}, follow=True).text


def test_a_correction_is_read_back(api, owner, project):
    api.turn("Quero o svc_100", "Ok")
    address, change = f"{thread_url(project)}/corrections", {"value": "svc_100", "replacement": "svc_314"}
    assert GETS_IT in owner.post(address, change | {"action": "correct"}, follow=True).text
    assert "no longer gets it" in owner.post(address, {"value": "svc_314", "action": "forget"}, follow=True).text


def test_a_failed_regenerate_leaves_the_good_summary(api, owner, project, model):
    api.turn("I want a haircut on Friday", "Fine")
    run_jobs()
    good = Summary.objects.get(source="model")
    model.script(Status(401))
    owner.post(f"{thread_url(project)}/summary/regenerate")
    run_jobs()
    assert Summary.objects.get() == good
    assert "the summary was left as it was" in owner.get(f"{thread_url(project)}?panel=slm").text


def test_a_replayed_preset_beats_an_old_limit_and_is_applied_as_shown(api, owner, project):
    apply_settings(project=project, changes={"maxTokens": 200, "maxChars": 900}, actor="ana")
    api.turn("Oi", "Olá")
    address = f"{thread_url(project)}?view=replay&preset=diagnostic"
    page = owner.get(address).text
    assert "of 40,000 characters" in page and "maxTokens: 200 → none" in page
    form_with(owner, address, "lastTurns").send(owner)
    assert stored(project) == {"preset": "diagnostic"}
    form_with(owner, f"{address}&maxTokens=3.000", "lastTurns").send(owner)
    assert stored(project) == {"preset": "diagnostic", "maxTokens": 3000}


def test_the_suggested_replay_switches_a_block_on(api, owner, project):
    apply_settings(project=project, changes={"blocks": {"toolEvidence": False}}, actor="ana")
    api.turn("Oi", "Olá", ("get_hours", {}, {"opens": "at sunrise"}))
    api.turn("E aí?", "Sim")
    page = owner.get(f"{thread_url(project)}?explain=at+sunrise").text
    address = unescape(re.search(r'href="([^"]+view=replay&[^"]+)"', page)[1])
    assert "at sunrise" in owner.get(address).text
    form_with(owner, address, "lastTurns").send(owner)
    assert stored(project) == {}


def test_an_owners_own_click_leaves_the_invitation_unused(owner, project):
    link = invite(project=project, role=Role.VIEWER, actor="ana")
    assert "still unused" in owner.post(link).text and Invitation.objects.exists()
