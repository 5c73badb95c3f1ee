"""The first account, invitations, and who has which role in a project."""

import secrets
from datetime import timedelta

from django.conf import settings
from django.contrib.auth.models import User
from django.utils import timezone

from memory.engine.errors import Refusal
from memory.engine.values import gettext_noop
from memory.models.projects import Invitation, Member, Project, Role
from memory.services.access.keys import keys_made_by, revoke_key
from memory.services.projects.audit import SERVER, Area, audit
from memory.services.store.crypto import token_digest
from memory.services.store.transactions import write_transaction

INVITATION_DAYS = 7
_FIRST_ACCOUNT = gettext_noop("Created the administrator's account %(user)s")


def prepare_first_account() -> str | None:
    """Creates the administrator that the environment names. With no account at all, returns a link that makes one."""
    if bool(settings.ADMIN_USER) != bool(settings.ADMIN_PASSWORD):
        raise Refusal("Set both TEMBORY_ADMIN_USER and TEMBORY_ADMIN_PASSWORD, or neither.")
    if settings.ADMIN_USER:
        _ensure_administrator(settings.ADMIN_USER, settings.ADMIN_PASSWORD)
    return None if User.objects.exists() else _invitation_path(None, Role.OWNER, SERVER)


def invite(*, project: Project, role: Role, actor: str) -> str:
    """The path of a link that lets one person join."""
    with write_transaction():
        audit(project, actor, Area.MEMBER, gettext_noop("Invited a new %(role)s"), role=role.value)
        return _invitation_path(project, role, actor)


def withdraw_invitation(*, invitation: Invitation, actor: str) -> None:
    with write_transaction():
        invitation.delete()
        action = gettext_noop("Withdrew an invitation for a new %(role)s")
        audit(invitation.project, actor, Area.MEMBER, action, role=invitation.role)


def find_invitation(token: str) -> Invitation | None:
    invitation = Invitation.objects.filter(digest=token_digest(token), expires_at__gt=timezone.now()).first()
    if invitation and invitation.project_id is None and User.objects.exists():
        return None
    return invitation


def already_has_access(*, invitation: Invitation, user: User) -> bool:
    """Such a person, usually the owner trying the link, must not use it up."""
    member = Member.objects.filter(project=invitation.project, user=user).first() if invitation.project else None
    return user.is_superuser or (member is not None and Role(member.role).covers(Role(invitation.role)))


def accept_invitation(*, invitation: Invitation, user: User) -> None:
    """Uses up the link. A `user` that is not yet stored is created with it, or not at all."""
    project = invitation.project
    used = Invitation.objects.filter(pk=invitation.pk) if project else Invitation.objects.filter(project=None)
    with write_transaction():
        if not used.delete()[0]:
            raise Refusal(gettext_noop("This link has already been used."), code="link_used", status=409)
        if user.pk is None:
            user.is_superuser = project is None
            user.save()
        if project is None:
            audit(None, user.username, Area.MEMBER, _FIRST_ACCOUNT, user=user.username)
            return
        member, _ = Member.objects.get_or_create(project=project, user=user, defaults={"role": invitation.role})
        if not Role(member.role).covers(Role(invitation.role)):
            member.role = invitation.role
            member.save(update_fields=["role"])
        action = gettext_noop("Joined as %(role)s, invited by %(inviter)s")
        audit(project, user.username, Area.MEMBER, action, role=member.role, inviter=invitation.created_by)


def change_role(*, member: Member, role: Role, actor: str) -> None:
    with write_transaction():
        if role != Role.OWNER:
            _step_down(member)
        member.role = role
        member.save(update_fields=["role"])
        action = gettext_noop("Changed the role of %(user)s to %(role)s")
        audit(member.project, actor, Area.MEMBER, action, user=member.user.get_username(), role=role.value)


def remove_member(*, member: Member, actor: str, keep_keys: bool = False) -> None:
    with write_transaction():
        _step_down(member)
        for key in () if keep_keys else keys_made_by(member.project, member.user.get_username()):
            revoke_key(key=key, actor=actor)
        member.delete()
        action = gettext_noop("Removed %(user)s from the project")
        audit(member.project, actor, Area.MEMBER, action, user=member.user.get_username())


def _step_down(member: Member) -> None:
    """An owner who leaves takes their open invitations along: they could otherwise use one to come back."""
    owners = Member.objects.select_for_update().filter(project=member.project, role=Role.OWNER).order_by("pk")
    # The server's administrator owns every project.
    if list(owners) == [member] and not User.objects.filter(is_superuser=True).exclude(pk=member.user_id).exists():
        raise Refusal(gettext_noop("A project needs an owner. Make someone else an owner first."), status=409)
    Invitation.objects.filter(project=member.project, created_by=member.user.get_username()).delete()


def _ensure_administrator(username: str, password: str) -> None:
    """An account that exists is left alone, so a password changed in the dashboard survives a restart."""
    username = User.normalize_username(username)
    if User.objects.filter(username=username).exists():
        return
    user = User(username=username, is_superuser=True)
    user.set_password(password)
    with write_transaction():
        User.objects.bulk_create([user], ignore_conflicts=True)
        audit(None, SERVER, Area.MEMBER, _FIRST_ACCOUNT, user=username)


def _invitation_path(project: Project | None, role: Role, actor: str) -> str:
    token, now = secrets.token_urlsafe(24), timezone.now()
    with write_transaction():
        Invitation.objects.filter(expires_at__lte=now).delete()
        Invitation.objects.create(
            project=project,
            role=role,
            digest=token_digest(token),
            created_by=actor,
            expires_at=now + timedelta(days=INVITATION_DAYS),
        )
    return f"/join/{token}"
