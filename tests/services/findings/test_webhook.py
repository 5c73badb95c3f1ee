import hmac
import json
import re
from datetime import timedelta

import pytest
from django.db.models import F

from memory.models.findings import Finding, WebhookDelivery
from memory.services.findings import webhooks
from memory.services.findings.decisions import set_muted
from tests.support.clients import run_jobs

PAGE = "/p/salon/settings/alerts"
FAILS = ("book", {}, {"error": "no slot for ana@example.com"})


@pytest.fixture
def hook(project, settings, receiver):
    settings.PRIVATE_HOSTS = [receiver.host]
    receiver.secret = webhooks.set_webhook(project, receiver.url, actor="ana")
    return receiver


def after(seconds):
    """Runs the jobs as if that long had passed since the last request."""
    WebhookDelivery.objects.update(at=F("at") - timedelta(seconds=seconds))
    run_jobs(rounds=1)


def test_a_new_finding_is_sent_once_signed_and_with_a_link(api, hook):
    saved = api.turn("Book", "Sorry.", FAILS)
    assert hook.received == []
    after(0)
    api.save(id=saved["id"], tags=["merged"])
    after(60)
    ((headers, body),) = hook.received
    signed = headers["X-Tembory-Timestamp"].encode() + b"." + body
    assert headers["X-Tembory-Signature"] == "sha256=" + hmac.new(hook.secret.encode(), signed, "sha256").hexdigest()
    (finding,) = json.loads(body)["findings"]
    assert (finding["code"], finding["threadId"], finding["executionId"]) == ("tool_failed", "t1", saved["id"])
    assert finding["url"].endswith(saved["url"].removeprefix("http://testserver"))


def test_a_burst_waits_its_turn_and_goes_as_one_request_that_lists_each_kind(api, hook):
    api.turn("Book", "Sorry.", FAILS)
    after(0)
    api.turn("Book", "Sorry.", *[FAILS] * 20)
    api.turn("Book", "Sorry.", *[FAILS] * 10)
    api.turn("Book", "Booked!")
    after(5)
    assert len(hook.received) == 1
    after(5)
    _, burst = hook.payloads()
    assert (len(burst["findings"]), burst["notListed"]) == (20, {"tool_failed": 11})
    assert burst["findings"][-1]["code"] == "unbacked_claim"


def test_a_webhook_that_is_down_is_retried_after_longer_and_longer_pauses(api, hook):
    hook.status = 503
    api.turn("Book", "Sorry.", FAILS)
    for seconds in (0, 10, 10):
        after(seconds)
    assert len(hook.received) == 2
    hook.status = 200
    after(20)
    assert list(WebhookDelivery.objects.order_by("pk").values_list("outcome", flat=True)) == [
        *("retrying", "retrying", "delivered")
    ]
    assert not Finding.objects.filter(awaits_webhook=True).exists()


@pytest.mark.parametrize(("status", "requests"), [(500, 7), (401, 1), (302, 1)])
def test_it_gives_up_in_the_end_and_the_page_says_why(api, hook, owner, status, requests):
    hook.status = status
    api.turn("Book", "Sorry.", FAILS)
    for _ in range(9):
        after(3600)
    assert len(hook.received) == requests
    assert ("redirect" if status == 302 else f"status {status}") in owner.get(PAGE).text


def test_a_new_finding_gets_all_its_attempts_whatever_older_ones_spent(api, hook):
    hook.status = 500
    api.turn("Book", "Sorry.", FAILS)
    for _ in range(6):
        after(3600)
    api.turn("Book", "Sorry.", FAILS, threadId="newer")
    after(10)
    hook.status = 200
    after(10)
    assert len(hook.received) == 8 and "newer" in [found["threadId"] for found in hook.payloads()[-1]["findings"]]


def test_the_pages_say_whether_alerts_arrive(api, hook, owner):
    assert "not yet tested" in owner.get(PAGE).text
    for hook.status, words in ((401, "Alerts are not arriving"), (200, "Alerts are on")):
        api.turn("Book", "Sorry.", FAILS, threadId=words)
        after(60)
        assert words in owner.get(PAGE).text and words in owner.get("/p/salon/findings").text


def test_a_test_goes_to_the_address_on_screen(hook, owner, project):
    webhooks.set_webhook(project, "http://127.0.0.1:9/old", actor="ana")
    page = owner.post(PAGE, {"action": "test", "url": hook.url}).text
    assert len(hook.received) == 1 and "not saved yet" in page and hook.url in page


def test_muted_findings_are_not_sent_and_masking_applies(api, hook, project):
    project.mask_personal_data = True
    project.save()
    set_muted(project, "tool_failed", "ping", muted=True, actor="ana")
    api.turn("Book", "Sorry.", ("ping", {}, {"error": "down"}), FAILS)
    after(0)
    [found] = hook.payloads()[0]["findings"]
    assert re.fullmatch("book failed: no slot for •••[a-z]{10}", found["message"])


def test_an_owner_tests_the_webhook_replaces_its_secret_and_turns_it_off(api, hook, owner, project):
    assert "accepted the test" in owner.post(PAGE, {"action": "test", "url": hook.url}, follow=True).text
    assert hook.payloads()[0]["event"] == "test"
    shown = owner.post(PAGE, {"action": "new_secret"}).text
    assert "whsec_" in shown
    assert hook.secret not in shown
    assert "whsec_" not in owner.get(PAGE).text
    api.turn("Book", "Sorry.", FAILS)
    owner.post(PAGE, {"action": "off"})
    after(60)
    assert len(hook.received) == 1


def test_an_address_that_is_not_allowed_is_refused_before_any_request(hook, owner, project, settings):
    settings.PRIVATE_HOSTS = []
    for url in ("not an address", f"{hook.url}/other"):
        assert owner.post(PAGE, {"url": url}).status_code == 400
    owner.post(PAGE, {"action": "test", "url": hook.url})
    project.refresh_from_db()
    assert (project.webhook_url, hook.received) == (hook.url, [])
