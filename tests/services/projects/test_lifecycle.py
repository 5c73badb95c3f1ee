import base64
import random

import pytest
from django.contrib.auth.models import User
from django.core.management import CommandError, call_command
from django.test import Client

from memory.models.projects import Project, Role
from memory.services.access.keys import create_key
from memory.services.access.members import invite
from tests.support.clients import PASSWORD, ok, run_jobs, sign_in
from tests.support.traffic import one_of_everything, tables_holding


def test_a_renamed_project_keeps_its_links_and_keys(api, owner, capsys):
    call_command("project", "rename", "salon", "Salão da Zebrina")
    owner.post("/p/salon/settings/project", {"name": "Salão Novo"})
    call_command("project", "list")
    assert "salon\tSalão Novo" in capsys.readouterr().out and ok(api.get("whoami"))["projectName"] == "Salão Novo"


@pytest.mark.parametrize("by_page", [True, False])
def test_a_deleted_project_leaves_nothing_and_others_stay(api, other_api, owner, project, by_page):
    one_of_everything(api, project)
    other_api.turn("quokka", "Olá")
    with pytest.raises(CommandError, match="--yes"):
        call_command("project", "delete", "salon")
    assert owner.post("/p/salon/settings/project/delete", {"typed": "salão"}).status_code == 400
    if by_page:
        owner.post("/p/salon/settings/project/delete", {"typed": "salon"})
    else:
        call_command("project", "delete", "salon", "--yes")
    assert (api.get("whoami").status_code, owner.get("/p/salon/threads").status_code) == (401, 404)
    run_jobs()
    assert tables_holding("marina") == [] != tables_holding("quokka") and Project.objects.count() == 1


@pytest.mark.parametrize("keep", [False, True])
def test_a_removed_members_keys_are_revoked_unless_kept(owner, project, keep):
    leaving = sign_in(project, "operator").user
    key, _ = create_key(project=project, name="their n8n", permissions=["read"], actor=leaving.username)
    assert "their n8n" in owner.get("/p/salon/settings/members").text
    owner.post(f"/p/salon/settings/members/{leaving.memberships.get().pk}/remove", {"keep_keys": "on"} if keep else {})
    key.refresh_from_db()
    assert key.is_active == keep


def test_a_key_is_given_an_end_that_has_not_passed_and_has_it_lifted(api, owner, project):
    for day, end in (("2020-01-01", None), ("2999-01-01", "2999-01-02T00:00:00.000Z"), ("", None)):
        owner.post(f"/p/salon/keys/{project.keys.get().pk}", {"name": "n8n", "last_day": day})
        assert ok(api.get("whoami"))["expiresAt"] == end


def test_a_client_who_joins_arrives_at_the_report(project, client):
    account = {"username": "dra-ana", "password1": PASSWORD, "password2": PASSWORD}
    joined = client.post(invite(project=project, role=Role.CLIENT, actor="ana"), account, follow=True)
    assert (joined.status_code, joined.request["PATH_INFO"]) == (200, "/p/salon/overview/report")


def test_a_username_may_be_typed_in_any_case(db):
    User.objects.create_user("Ana@example.com", password=PASSWORD)
    assert Client().post("/login", {"username": "ana@example.com", "password": PASSWORD}).status_code == 302


def test_only_the_administrator_gets_at_backups(owner):
    assert [send("/p/salon/settings/project/backups").status_code for send in (owner.get, owner.post)] == [403, 403]


def test_a_project_may_keep_a_voice_note_as_its_kind_size_and_hash(api, owner):
    note = base64.b64encode(b"OggS" + random.Random(1).randbytes(200_000)).decode()
    api.turn("Oi", "Olá", ("get_audio", {}, {"base64": note}))
    assert owner.get("/p/salon/settings/privacy").context["weight"]["largest"] > 190_000
    owner.post("/p/salon/settings/privacy", {"redact_secrets": "on"})
    turn = api.turn("De novo", "Olá", ("get_audio", {}, {"base64": note}))
    stored = ok(api.get(f"executions/{turn['id']}"))["toolCalls"][0]["output"]["base64"]
    assert stored.startswith("[binary ") and "200 kB, sha256 " in stored
