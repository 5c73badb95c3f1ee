"""The members page."""

from django import forms
from django.contrib import messages
from django.contrib.auth.models import User
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from django.views.decorators.http import require_POST

from memory.models.projects import Member, Role
from memory.services.access.keys import keys_made_by
from memory.services.access.members import INVITATION_DAYS, change_role, invite, remove_member, withdraw_invitation
from memory.views.access import ProjectRequest, own_address, owners_only, page
from memory.views.forms import Form

_RIGHTS = {
    Role.CLIENT: gettext_lazy("Sees the report and what was said. Sees more only if an owner shows it."),
    Role.VIEWER: gettext_lazy("Reads threads, findings and the overview. Changes nothing."),
    Role.OPERATOR: gettext_lazy("Also corrects memory, handles findings, tunes the memory, imports and exports."),
    Role.OWNER: gettext_lazy("Also manages keys, members, models and privacy, erases, and reads the audit log."),
}


class RoleForm(Form):
    role = forms.ChoiceField(
        label=gettext_lazy("Role"),
        choices=Role.choices,
        error_messages=dict.fromkeys(("required", "invalid_choice"), gettext_lazy("Choose a role.")),
    )


class RemovalForm(Form):
    keep_keys = forms.BooleanField(required=False)


@owners_only
def members(request: ProjectRequest) -> HttpResponse:
    project, link = request.project, ""
    if request.method == "POST":
        link = own_address(request) + invite(project=project, role=_chosen_role(request), actor=request.actor)
    listed = project.members.filter(user__is_superuser=False).select_related("user").order_by("user__username")
    context = {
        "administrators": User.objects.filter(is_superuser=True).order_by("username"),
        "members": [
            (member, RoleForm(initial={"role": member.role}), keys_made_by(project, member.user.username))
            for member in listed
        ],
        "invitations": project.invitations.filter(expires_at__gt=timezone.now()).order_by("-pk"),
        "roles": [(role.value, role.label, rights) for role, rights in _RIGHTS.items()],
        "link": link,
        "days": INVITATION_DAYS,
    }
    return page(request, "members/list.html", context)


@owners_only
@require_POST
def set_role(request: ProjectRequest, pk: int) -> HttpResponse:
    member = get_object_or_404(request.project.members, pk=pk)
    change_role(member=member, role=_chosen_role(request, role=member.role), actor=request.actor)
    messages.success(request, _("The role was changed."))
    return _onwards(request, member)


@owners_only
@require_POST
def remove(request: ProjectRequest, pk: int) -> HttpResponse:
    member = get_object_or_404(request.project.members, pk=pk)
    remove_member(member=member, actor=request.actor, **RemovalForm.read(request))
    messages.success(request, _("The member was removed."))
    return _onwards(request, member)


@owners_only
@require_POST
def withdraw(request: ProjectRequest, pk: int) -> HttpResponse:
    withdraw_invitation(invitation=get_object_or_404(request.project.invitations, pk=pk), actor=request.actor)
    messages.success(request, _("The invitation was withdrawn."))
    return redirect("members", request.project.slug)


def _chosen_role(request: ProjectRequest, **stored: str) -> Role:
    return Role(RoleForm.read(request, initial=stored)["role"])


def _onwards(request: ProjectRequest, changed: Member) -> HttpResponse:
    """Someone who has just stepped down may no longer open this page."""
    return redirect("home") if changed.user_id == request.user.pk else redirect("members", request.project.slug)
