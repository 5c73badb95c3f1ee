"""What happens to an account as a whole. Each of its projects' audit logs hears of it."""

from axes.utils import reset as lift_lock_out
from django.contrib.auth.models import User
from django.contrib.auth.password_validation import validate_password
from django.contrib.sessions.models import Session
from django.core.exceptions import ValidationError
from django.utils import timezone

from memory.engine.errors import Refusal
from memory.engine.values import Json, clean_text, gettext_noop
from memory.models.projects import Project
from memory.services.jobs.queue import periodic
from memory.services.projects.audit import COMMAND_LINE, Area, audit
from memory.services.store.transactions import write_transaction


def audit_account(user: User, action: str, /, *, actor: str = "", **details: Json) -> None:
    projects = Project.objects.all() if user.is_superuser else Project.objects.filter(members__user=user)
    audience: list[Project | None] = [*projects] or [None]
    with write_transaction():
        for project in audience:
            audit(project, actor or user.username, Area.SIGN_IN, action, **details)


def audit_failed_sign_in(username: str, address: str) -> None:
    """Only for accounts that exist: an unknown name is often a password typed into the wrong field."""
    if user := User.objects.filter(username=clean_text(username)).first():
        audit_account(user, gettext_noop("Failed to sign in from %(address)s"), address=address)


def set_password(*, user: User, password: str) -> None:
    user.set_password(password)
    with write_transaction():
        user.save(update_fields=["password"])
        audit_account(user, gettext_noop("Changed their password"))


def reset_password(*, username: str, password: str) -> None:
    user = User.objects.filter(username=clean_text(username)).first()
    if user is None:
        known = ", ".join(User.objects.values_list("username", flat=True)[:20]) or "none yet"
        raise Refusal(f"There is no account {username!r}. Accounts: {known}.", code="not_found", status=404)
    try:
        validate_password(password, user)
    except ValidationError as error:
        raise Refusal(" ".join(error.messages), field="password") from None
    user.set_password(password)
    with write_transaction():
        user.save(update_fields=["password"])
        lift_lock_out(username=user.username)
        audit_account(user, gettext_noop("Reset the password of %(user)s"), actor=COMMAND_LINE, user=user.username)


@periodic(seconds=3600)
def delete_expired_sessions() -> None:
    with write_transaction():
        Session.objects.filter(expire_date__lt=timezone.now()).delete()
