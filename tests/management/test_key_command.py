from io import StringIO

import pytest
from django.core.management import CommandError, call_command

from memory.engine.errors import Refusal
from memory.models.projects import Project
from memory.services.access.keys import authenticate


def key(*arguments):
    call_command("key", *arguments, stdout=(printed := StringIO()))
    return printed.getvalue()


def test_create_prints_the_key_alone_and_makes_the_project(db):
    (token,) = key("create", "--project", "clinic").splitlines()
    assert (authenticate(token).project.slug, authenticate(token).permissions) == ("clinic", ["memory"])


def test_create_takes_permissions_an_expiry_and_a_limit(project):
    token = key("create", "--project=salon", "--permissions=manage, read", "--days=3", "--rate-limit=9").strip()
    found = authenticate(token)
    assert (found.project, found.permissions, found.rate_limit) == (project, ["read", "manage"], 9)
    assert found.expires_at


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--project=a", "--permissions=write"], "'write' is not a permission"),
        (["--project=a", "--permissions="], "needs a permission"),
        (["--project=Salão Bela"], "as in salao-bela"),
        (["--project=a", "--days=0"], "--days"),
    ],
)
def test_a_mistake_is_named_and_creates_nothing(db, arguments, cause):
    with pytest.raises(CommandError, match=cause):
        key("create", *arguments)
    assert not Project.objects.exists()


def test_a_listed_key_can_be_revoked(db):
    token = key("create", "--project=a").strip()
    key("revoke", "--project=a", key("list", "--project=a").split()[0])
    with pytest.raises(Refusal, match="revoked"):
        authenticate(token)
