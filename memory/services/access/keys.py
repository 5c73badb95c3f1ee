"""Creating, checking, rotating and revoking API keys."""

import secrets
from collections.abc import Iterable
from datetime import datetime, timedelta

from django.utils import timezone

from memory.engine.errors import Refusal
from memory.engine.values import clean_text, clip, gettext_noop, iso
from memory.models.keys import ApiKey, Permission
from memory.models.projects import Project
from memory.models.storage.live import key_with_project
from memory.services.access.key_use import count_use
from memory.services.access.rate_limits import admit
from memory.services.projects.audit import Area, audit
from memory.services.store.crypto import token_digest
from memory.services.store.transactions import write_transaction

_TOKEN_PREFIX = "tmb_"
_SHOWN_CHARS = 10


def create_key(
    *,
    project: Project,
    name: str,
    permissions: Iterable[str],
    actor: str,
    expires_at: datetime | None = None,
    rate_limit: int | None = None,
) -> tuple[ApiKey, str]:
    """The key and its token. Only a hash of the token is kept, so this is the one chance to show it."""
    token = _TOKEN_PREFIX + secrets.token_hex(24)
    with write_transaction():
        key = ApiKey.objects.create(
            project=project,
            name=clip(clean_text(name).strip(), 100) or "n8n",
            prefix=token[:_SHOWN_CHARS],
            digest=token_digest(token),
            permissions=known_permissions(permissions),
            created_by=clip(actor, 200),
            expires_at=expires_at,
            rate_limit=rate_limit,
        )
        action = gettext_noop("Created the key %(key)s with the permissions %(permissions)s")
        audit(project, actor, Area.KEY, action, key=_label(key), permissions=", ".join(key.permissions))
    return key, token


def known_permissions(permissions: Iterable[str]) -> list[str]:
    given = set(permissions)
    unknown = sorted(given - set(Permission.values))
    if unknown or not given:
        problem = f"{unknown[0]!r} is not a permission" if unknown else "A key needs a permission"
        raise Refusal(f"{problem}. Choose from {', '.join(Permission.values)}.", field="permissions")
    return [permission for permission in Permission.values if permission in given]


def authenticate(token: str) -> ApiKey:
    """Nothing is cached, so a revocation holds from the next request in every process."""
    key = key_with_project(token_digest(token))
    if key is None:
        advice = "Check that it was copied whole, or create one on the dashboard's API keys page."
        raise Refusal(f"This API key is unknown. {advice}", code="unknown_key", status=401)
    advice = "Create a new one on the dashboard's API keys page."
    if key.revoked_at:
        raise Refusal(f"This API key was revoked at {iso(key.revoked_at)}. {advice}", code="revoked_key", status=401)
    if key.is_expired:
        raise Refusal(f"This API key expired at {iso(key.expires_at)}. {advice}", code="expired_key", status=401)
    admit(key)
    count_use(key)
    return key


def revoke_key(*, key: ApiKey, actor: str) -> None:
    with write_transaction():
        if ApiKey.objects.filter(pk=key.pk, revoked_at=None).update(revoked_at=timezone.now()):
            audit(key.project, actor, Area.KEY, gettext_noop("Revoked the key %(key)s"), key=_label(key))


def rotate_key(*, key: ApiKey, overlap: timedelta, actor: str) -> tuple[ApiKey, str]:
    """A successor with the same name, rights and lifetime. The old key works on through the overlap."""
    if not key.is_active:
        raise Refusal(gettext_noop("This key no longer works. Create a new one instead."), status=409)
    now = timezone.now()
    with write_transaction():
        successor = create_key(
            project=key.project,
            name=key.name,
            permissions=key.permissions,
            actor=actor,
            expires_at=now + (key.expires_at - key.created_at) if key.expires_at else None,
            rate_limit=key.rate_limit,
        )
        key.expires_at = min(now + overlap, key.expires_at or now + overlap)
        key.save(update_fields=["expires_at"])
        action = gettext_noop("Rotated the key %(key)s, which stops working at %(until)s")
        audit(key.project, actor, Area.KEY, action, key=_label(key), until=iso(key.expires_at))
    return successor


def change_key(*, key: ApiKey, name: str, rate_limit: int | None, expires_at: datetime | None, actor: str) -> None:
    with write_transaction():
        if expires_at != key.expires_at:
            action = gettext_noop("Set the key %(key)s to stop working at %(until)s")
            audit(key.project, actor, Area.KEY, action, key=_label(key), until=iso(expires_at) or "-")
        key.name, key.rate_limit, key.expires_at = name, rate_limit, expires_at
        key.save(update_fields=["name", "rate_limit", "expires_at"])
        action = gettext_noop("Changed the key %(key)s, which may make %(limit)s requests a minute")
        audit(key.project, actor, Area.KEY, action, key=_label(key), limit=key.requests_a_minute)


def keys_made_by(project: Project, username: str) -> list[ApiKey]:
    return [key for key in project.keys.filter(created_by=username) if key.is_active]


def _label(key: ApiKey) -> str:
    return f"{key.name} ({key.prefix}…)"
