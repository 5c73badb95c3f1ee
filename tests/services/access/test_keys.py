import os
import socket
from datetime import timedelta

import pytest
from django.utils import timezone

from memory.engine.errors import Refusal
from memory.models.keys import ApiKey
from memory.services.access import rate_limits
from memory.services.access.key_use import recent_use, write_key_use
from memory.services.access.keys import authenticate, create_key, revoke_key, rotate_key


def new_key(project, **options):
    return create_key(project=project, name="n8n", permissions=["memory"], actor="ana", **options)


def refusal_of(token):
    with pytest.raises(Refusal) as refused:
        authenticate(token)
    return refused.value


def test_a_key_and_its_project_are_read_in_one_query(project, django_assert_num_queries):
    key, token = new_key(project)
    authenticate(token)
    with django_assert_num_queries(1):
        found = authenticate(token)
        assert (found.pk, found.permissions, found.created_at) == (key.pk, ["memory"], key.created_at)
        assert (found.project.slug, found.project.settings, found.project.redact_secrets) == ("salon", {}, True)


def test_the_token_is_stored_nowhere(project):
    _, token = new_key(project)
    assert token not in str([*ApiKey.objects.values(), *project.audit_events.values()])


@pytest.mark.parametrize("token", ["", "tmb_nope", "\x00", "\ud83d", "x" * 100_000], ids=len)
def test_an_unknown_key_is_refused(db, token):
    assert (refusal_of(token).status, refusal_of(token).code) == (401, "unknown_key")


def test_revocation_holds_at_the_next_request(project):
    key, token = new_key(project)
    authenticate(token)
    revoke_key(key=key, actor="ana")
    assert refusal_of(token).code == "revoked_key"


def test_an_expired_key_says_so(project):
    _, token = new_key(project, expires_at=timezone.now())
    assert refusal_of(token).code == "expired_key"


def test_both_keys_work_through_a_rotations_overlap(project):
    key, old = new_key(project, rate_limit=50)
    successor, new = rotate_key(key=key, overlap=timedelta(hours=1), actor="ana")
    assert authenticate(old).expires_at < timezone.now() + timedelta(hours=1)
    assert (authenticate(new).pk, successor.rate_limit, successor.expires_at) == (successor.pk, 50, None)


def test_a_rotation_with_no_overlap_ends_the_old_key(project):
    key, old = new_key(project)
    rotate_key(key=key, overlap=timedelta(), actor="ana")
    assert refusal_of(old).code == "expired_key"


def test_a_rotation_never_prolongs_the_old_key(project):
    soon = timezone.now() + timedelta(minutes=5)
    key, old = new_key(project, expires_at=soon)
    rotate_key(key=key, overlap=timedelta(days=7), actor="ana")
    assert authenticate(old).expires_at == soon


def test_the_first_use_is_written_at_once_and_later_ones_together(project):
    key, token = new_key(project)
    for _ in range(3):
        authenticate(token)
    key.refresh_from_db()
    assert key.last_used_at and key.uses.get().requests == 1
    write_key_use()
    assert [requests for _, requests in recent_use([key], days=3)[key.pk]] == [0, 0, 3]


def test_a_key_past_its_limit_is_told_when_to_retry_and_others_go_on(project):
    (_, limited), (other, free) = new_key(project, rate_limit=2), new_key(project)
    authenticate(limited), authenticate(limited)
    first, second = refusal_of(limited), refusal_of(limited)
    assert (first.status, first.first, second.first) == (429, True, False)
    assert 1 <= first.retry_after <= 60
    assert authenticate(free) == other


def test_the_limit_starts_over_with_the_next_window(project, monkeypatch):
    monkeypatch.setattr(rate_limits, "WINDOW_SECONDS", 0)
    key, token = new_key(project, rate_limit=1)
    assert [authenticate(token), authenticate(token)] == [key, key]


def test_without_redis_each_process_still_counts(project, settings):
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        settings.REDIS_URL = f"redis://127.0.0.1:{silent.getsockname()[1]}"
        key, token = new_key(project, rate_limit=1)
        assert authenticate(token) == key
        assert refusal_of(token).status == 429


@pytest.mark.skipif("TEMBORY_TEST_BROKER_URL" not in os.environ, reason="needs Redis: set TEMBORY_TEST_BROKER_URL")
def test_processes_share_one_count_through_redis(project, settings):
    settings.REDIS_URL = os.environ["TEMBORY_TEST_BROKER_URL"]
    _, token = new_key(project, rate_limit=1)
    authenticate(token)
    rate_limits._local.cache_clear()
    assert refusal_of(token).status == 429
