from datetime import timedelta

import pytest
from django.contrib.sessions.models import Session
from django.utils import timezone

from tests.support.clients import Api, ok

KEYS = "/p/salon/keys"


def create(owner, **fields):
    return owner.post(KEYS, {"name": "n8n", "permissions": ["memory"], **fields})


def test_a_key_is_shown_once_and_works(owner, project):
    page = create(owner, permissions=["memory", "read"], days=30)
    token = page.context["token"]
    assert token in page.text and "no-store" in page["Cache-Control"]
    assert ok(Api(token).get("whoami"))["permissions"] == ["memory", "read"]
    assert timedelta(days=29) < project.keys.get().expires_at - timezone.now() <= timedelta(days=30)
    assert token not in owner.get(KEYS).text + str([session.get_decoded() for session in Session.objects.all()])


@pytest.mark.parametrize("fields", [{"name": " "}, {"permissions": []}, {"permissions": ["root"]}, {"rate_limit": 0}])
def test_a_mistake_in_the_form_creates_nothing(owner, project, fields):
    assert list(create(owner, **fields).context["form"].errors) == list(fields)
    assert not project.keys.exists()


def test_the_pages_show_use_per_day(owner, project):
    api = Api(create(owner).context["token"])
    assert "Never used" in owner.get(KEYS).text
    for _ in range(3):
        api.get("whoami")
    page = owner.get(f"{KEYS}/{project.keys.get().pk}")
    assert [(bar.day, bar.requests) for bar in page.context["used_days"]] == [(timezone.now().date(), 3)]
    assert "Never used" not in page.text


def test_rotating_and_revoking(owner, project):
    old = Api(create(owner).context["token"])
    address = f"{KEYS}/{project.keys.get().pk}"
    new = Api(owner.post(f"{address}/rotate", {"hours": 24}).context["token"])
    assert [api.get("whoami").status_code for api in (old, new)] == [200, 200]
    owner.post(f"{address}/revoke")
    assert [api.get("whoami").status_code for api in (old, new)] == [401, 200]
    assert owner.post(f"{address}/rotate", {"hours": 24}).status_code == 409


def test_a_lowered_limit_holds_at_the_next_request(owner, project):
    api = Api(create(owner).context["token"])
    api.load()
    owner.post(f"{KEYS}/{project.keys.get().pk}", {"name": "slow", "rate_limit": 1})
    refused = api.post("load", {"threadId": "t1"})
    assert (refused.status_code, refused.json()["code"]) == (429, "rate_limited")
    assert 1 <= int(refused["Retry-After"]) <= 60
