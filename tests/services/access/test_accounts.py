import io
import sys
from datetime import timedelta

import pytest
from django.contrib.auth.models import User
from django.core.management import CommandError, call_command
from django.test import Client
from django.utils import timezone

from memory.engine.errors import Refusal
from memory.models.projects import Invitation, Member
from memory.services.access.members import prepare_first_account
from memory.services.export.audit_log import describe
from tests.support.clients import PASSWORD, sign_in
from tests.support.server import embedded_deployment

MEMBERS = "/p/salon/settings/members"


def try_password(password, username="owner@salon", **fields):
    return Client().post("/login", {"username": username, "password": password, **fields})


def create_account(link, username="bia", password=PASSWORD):
    client = Client()
    return client, client.post(link, {"username": username, "password1": password, "password2": password})


def logged(project, area):
    return [describe(event) for event in project.audit_events.filter(area=area).order_by("pk")]


def test_the_first_link_makes_an_administrator_and_ends_every_other_such_link(project):
    first, second = prepare_first_account(), prepare_first_account()
    client, _ = create_account(first)
    assert User.objects.get().is_superuser and client.get("/p/salon/keys").status_code == 200
    assert [create_account(link, "eve")[1].status_code for link in (first, second)] == [404, 404]
    assert prepare_first_account() is None


def test_the_environment_names_the_administrator_once(db, settings):
    earlier_link = prepare_first_account()
    settings.ADMIN_USER, settings.ADMIN_PASSWORD = "ana", "first"
    assert prepare_first_account() is None
    settings.ADMIN_PASSWORD = "second"
    prepare_first_account()
    assert try_password("first", "ana").status_code == 302
    assert create_account(earlier_link)[1].status_code == 404
    settings.ADMIN_PASSWORD = ""
    with pytest.raises(Refusal, match="Set both"):
        prepare_first_account()


def test_signing_in_is_audited_and_goes_only_to_this_site(owner, project):
    assert "is wrong" in try_password("nope").text
    assert try_password(PASSWORD, next="/p/salon/keys").url == "/p/salon/keys"
    assert try_password(PASSWORD, next="https://elsewhere.example/").url == "/"
    assert logged(project, "signin")[:2] == ["Failed to sign in from 127.0.0.1", "Signed in from 127.0.0.1"]


@pytest.mark.parametrize("username", ["", "a\x00b", "x" * 5000], ids=len)
def test_an_odd_username_is_only_a_wrong_one(owner, username):
    assert try_password(PASSWORD, username).status_code == 200


def test_five_wrong_passwords_lock_the_name_until_the_command_resets_it(owner, project, monkeypatch):
    assert [try_password("nope").status_code for _ in range(5)] == [200] * 4 + [429]
    locked = try_password(PASSWORD)
    assert locked.status_code == 429 and "Too many attempts" in locked.text
    assert len(logged(project, "signin")) == 4
    monkeypatch.setattr(sys, "stdin", io.StringIO("a brand new phrase\n"))
    call_command("password", "owner@salon", stdout=io.StringIO())
    assert try_password("a brand new phrase").status_code == 302
    assert owner.get("/p/salon/keys").status_code == 302


def test_the_password_command_refuses_a_weak_password_and_can_make_one(owner, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.StringIO("1234\n"))
    with pytest.raises(CommandError, match="too short"):
        call_command("password", "owner@salon")
    with pytest.raises(CommandError, match="Accounts: owner@salon"):
        call_command("password", "nobody", "--generate")
    call_command("password", "owner@salon", "--generate", stdout=(printed := io.StringIO()))
    assert try_password(printed.getvalue().strip()).status_code == 302


def test_changing_a_password_needs_the_old_one_and_ends_other_sessions(owner):
    other_device = try_password(PASSWORD).client
    new = {"new_password1": "a brand new phrase", "new_password2": "a brand new phrase"}
    assert owner.post("/password", {"old_password": "nope", **new}).status_code == 200
    assert owner.post("/password", {"old_password": PASSWORD, **new}).status_code == 302
    assert [client.get("/p/salon/keys").status_code for client in (owner, other_device)] == [200, 302]


def test_an_invitation_works_once_and_gives_its_role(owner, project):
    link = owner.post(MEMBERS, {"role": "operator"}).context["link"]
    assert link.rpartition("/")[2] not in str(list(Invitation.objects.values()))
    assert create_account(link, password="password")[1].context["form"].errors
    client, _ = create_account(link)
    assert project.members.get(user__username="bia").role == "operator" and client.get(MEMBERS).status_code == 403
    assert create_account(link, "eve")[1].status_code == 404
    assert not User.objects.filter(is_superuser=True).exists()
    assert logged(project, "member") == ["Invited a new operator", "Joined as operator, invited by owner@salon"]


def test_an_existing_account_joins_by_a_post_and_is_never_demoted(owner, project):
    viewer = sign_in(project, "viewer")
    link = owner.post(MEMBERS, {"role": "operator"}).context["link"]
    assert "Join as viewer@salon" in viewer.get(link).text and Invitation.objects.exists()
    viewer.post(link)
    owner.post(owner.post(MEMBERS, {"role": "viewer"}).context["link"])
    assert sorted(project.members.values_list("role", flat=True)) == ["operator", "owner"]


def test_an_expired_or_withdrawn_invitation_is_dead(owner):
    expired, withdrawn = (owner.post(MEMBERS, {"role": "viewer"}).context["link"] for _ in range(2))
    first, second = Invitation.objects.order_by("pk")
    Invitation.objects.filter(pk=first.pk).update(expires_at=timezone.now() - timedelta(seconds=1))
    owner.post(f"{MEMBERS}/invitations/{second.pk}/withdraw")
    assert [Client().get(link).status_code for link in (expired, withdrawn)] == [404, 404]


def test_the_last_owner_cannot_leave_or_step_down(owner):
    member = Member.objects.get()
    assert owner.post(f"{MEMBERS}/{member.pk}/role", {"role": "viewer"}).status_code == 409
    assert owner.post(f"{MEMBERS}/{member.pk}/remove").status_code == 409
    assert owner.post(f"{MEMBERS}/{member.pk}/role", {"role": "king"}).status_code == 400


def test_a_removed_owner_is_out_at_once_and_cannot_return_by_their_own_link(owner, project):
    partner = sign_in(project, "operator")
    member = project.members.get(user=partner.user)
    owner.post(f"{MEMBERS}/{member.pk}/role", {"role": "owner"})
    link = partner.post(MEMBERS, {"role": "owner"}).context["link"]
    owner.post(f"{MEMBERS}/{member.pk}/remove")
    assert [partner.get(MEMBERS).status_code, partner.post(link).status_code] == [404, 404]


def test_a_form_without_its_token_is_refused(owner, project):
    strict = Client(enforce_csrf_checks=True)
    strict.cookies = owner.cookies
    assert strict.post("/p/salon/keys", {"name": "n8n", "permissions": "memory"}).status_code == 403
    assert not project.keys.exists()


def test_pages_allow_no_inline_or_foreign_code_and_no_framing(db):
    policy = Client().get("/login")["Content-Security-Policy"]
    assert "default-src 'self'" in policy and "frame-ancestors 'none'" in policy and "unsafe" not in policy


def test_djangos_deployment_checks_pass_behind_https():
    with embedded_deployment(URL="https://memory.example.com") as deployment:
        assert "no issues" in deployment.run("check", "--deploy", "--fail-level", "WARNING").stdout
