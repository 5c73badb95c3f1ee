"""Who may send a file far larger than any other body."""

from collections.abc import Mapping

from django.conf import settings
from django.contrib.sessions.models import Session
from django.db import close_old_connections
from django.http import parse_cookie
from django.utils import timezone

from memory.models.keys import ApiKey, Permission
from memory.services.store.crypto import token_digest
from memory.services.store.transactions import STORAGE_ERRORS


def may_upload(path: str, headers: Mapping[str, str]) -> bool:
    """The web server stores a whole body before Django sees it, and asks first, so that no stranger fills the disk."""
    try:
        if "/api/" in path:
            tokens = [headers.get("AUTHORIZATION", "").rpartition(" ")[2], headers.get("X_API_KEY", "")]
            keys = ApiKey.objects.filter(digest__in=[token_digest(token.strip()) for token in tokens])
            is_allowed = (key.is_active and Permission.MANAGE in key.permissions for key in keys)
            return path.rstrip("/").endswith("/import") and any(is_allowed)
        cookie = parse_cookie(headers.get("COOKIE", "")).get(settings.SESSION_COOKIE_NAME, "")
        sessions = Session.objects.filter(pk=cookie, expire_date__gt=timezone.now()) if cookie.isalnum() else []
        is_form_with_files = headers.get("CONTENT_TYPE", "").startswith("multipart/form-data")
        return is_form_with_files and any("_auth_user_id" in session.get_decoded() for session in sessions)
    except STORAGE_ERRORS:
        return False
    finally:
        close_old_connections()
