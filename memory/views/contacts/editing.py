"""The forms on a contact's page."""

from django import forms
from django.http import HttpResponse
from django.shortcuts import get_object_or_404
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from django.views.decorators.http import require_POST

from memory.engine.errors import Refusal
from memory.engine.values import as_text
from memory.models.contacts import Contact
from memory.services.contacts import editing as contacts
from memory.views.access import ProjectRequest, back, done, project_view
from memory.views.contacts.likely import no_such_id
from memory.views.forms import Form, TextField
from memory.views.read_back import report_if_sent
from memory.views.wording import profile_key


class NotesForm(Form):
    notes = TextField(label=gettext_lazy("Notes"), widget=forms.Textarea)


class ValueForm(Form):
    """A property or a profile value. With no value, it is removed."""

    name = TextField()
    # A name that came by API may end in a space, and its row's buttons must still reach it.
    held = TextField(strip=False)
    value = TextField(label=gettext_lazy("Value"))
    for_ai = forms.BooleanField(required=False)


class LinkForm(Form):
    other = TextField()


@project_view()
@require_POST
def save_notes(request: ProjectRequest, pk: int) -> HttpResponse:
    contact = _contact(request, pk)
    given = NotesForm.read(request, initial={"notes": contact.notes})
    contacts.update_contact(contact=contact, actor=request.actor, **given)
    return done(request, _("Notes saved."), contact.get_absolute_url())


@project_view()
@require_POST
def save_property(request: ProjectRequest, pk: int) -> HttpResponse:
    contact, given = _contact(request, pk), ValueForm.read(request)
    value = contacts.Property(given["value"], given["for_ai"]) if given["value"] else None
    contacts.update_contact(contact=contact, actor=request.actor, properties={given["held"] or given["name"]: value})
    return done(request, _("Property saved.") if value else _("Property removed."), contact.get_absolute_url())


@project_view()
@require_POST
def save_profile_value(request: ProjectRequest, pk: int) -> HttpResponse:
    contact, key = _contact(request, pk), ValueForm.read(request)["held"]
    stored = {fact.key: as_text(fact.value) for fact in contacts.profile_with_sources(contact)}
    given = ValueForm.read(request, initial={"value": stored.get(key, "")})
    profile = {key or profile_key(given["name"]): given["value"]}
    contacts.update_contact(contact=contact, actor=request.actor, profile=profile)
    threads = request.project.threads.filter(contact__in=contact.same_person(), is_group=False)
    if not given["value"] or not (thread := threads.order_by("-last_active_at").first()):
        return done(request, _("Profile saved."), contact.get_absolute_url())
    report_if_sent(request, thread, [given["value"]], block="profileFacts")
    return back(request, contact.get_absolute_url())


@project_view()
@require_POST
def link(request: ProjectRequest, pk: int) -> HttpResponse:
    contact = _contact(request, pk)
    typed = LinkForm.read(request)["other"]
    if (other := request.project.contacts.filter(external_id=typed).first()) is None:
        raise Refusal(no_such_id(request.project, typed, of_contact=True), field="other")
    contacts.link_contacts(contact=contact, other=other, actor=request.actor)
    return done(request, _("Linked. The two ids now share one profile and one history."), contact.get_absolute_url())


@project_view()
@require_POST
def unlink(request: ProjectRequest, pk: int) -> HttpResponse:
    contact = _contact(request, pk)
    contacts.unlink_contact(contact=contact, actor=request.actor)
    return done(request, _("Unlinked. That id is a separate person again."), contact.get_absolute_url())


def _contact(request: ProjectRequest, pk: int) -> Contact:
    return get_object_or_404(request.project.contacts, pk=pk)
