"""The forms on a contact's page."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from memory.engine.errors import Refusal
from memory.engine.values import clean_text
from memory.models.contacts import Contact
from memory.services.contacts import editing as contacts
from memory.views.access import ProjectRequest, back, project_view


@project_view()
@require_POST
def save_notes(request: ProjectRequest, pk: int) -> HttpResponse:
    contact = _contact(request, pk)
    contacts.update_contact(contact=contact, actor=request.actor, notes=_posted(request, "notes").replace("\r\n", "\n"))
    return _done(request, contact, _("Notes saved."))


@project_view()
@require_POST
def save_property(request: ProjectRequest, pk: int) -> HttpResponse:
    """With no value, the property is removed."""
    contact, value = _contact(request, pk), _posted(request, "value")
    given = contacts.Property(value, "for_ai" in request.POST) if value else None
    contacts.update_contact(contact=contact, actor=request.actor, properties={_name(request): given})
    return _done(request, contact, _("Property saved.") if given else _("Property removed."))


@project_view()
@require_POST
def save_profile_value(request: ProjectRequest, pk: int) -> HttpResponse:
    """With no value, the key is removed."""
    contact = _contact(request, pk)
    contacts.update_contact(contact=contact, actor=request.actor, profile={_name(request): _posted(request, "value")})
    return _done(request, contact, _("Profile saved. The agent gets it at the next load."))


@project_view()
@require_POST
def link(request: ProjectRequest, pk: int) -> HttpResponse:
    contact = _contact(request, pk)
    other = request.project.contacts.filter(external_id=_posted(request, "other")).first()
    if other is None:
        raise Refusal(_("No contact has that id. Copy it from the list of contacts."), field="other")
    contacts.link_contacts(contact=contact, other=other, actor=request.actor)
    return _done(request, contact, _("Linked. The two ids now share one profile and one history."))


@project_view()
@require_POST
def unlink(request: ProjectRequest, pk: int) -> HttpResponse:
    contact = _contact(request, pk)
    contacts.unlink_contact(contact=contact, actor=request.actor)
    return _done(request, contact, _("Unlinked. That id is a separate person again."))


def _contact(request: ProjectRequest, pk: int) -> Contact:
    return get_object_or_404(request.project.contacts, pk=pk)


def _posted(request: ProjectRequest, name: str) -> str:
    return clean_text(request.POST.get(name, "")).strip()


def _name(request: ProjectRequest) -> str:
    """A name that came by API may end in a space, and its row's buttons must still reach it."""
    return clean_text(request.POST.get("held", "")) or _posted(request, "name")


def _done(request: ProjectRequest, contact: Contact, message: str) -> HttpResponse:
    messages.success(request, message)
    return back(request, contact.get_absolute_url())
