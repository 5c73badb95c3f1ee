"""Erasing from the dashboard. A GET shows what would go; a POST erases it."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from memory.engine.errors import Refusal
from memory.services.erasure.erasing import erase
from memory.services.erasure.targets import Target, contact_target, named_target, thread_target
from memory.views.access import ProjectRequest, owners_only, page, query
from memory.views.contacts.likely import likely_contacts
from memory.views.contacts.listing import contact_rows

_LEFT_BECAUSE = {
    "same_id": gettext_noop("It bears the same id, but belongs to another contact or namespace."),
    "perhaps_someone_else": gettext_noop("It holds a name or a number that may be another customer's."),
    "contact_stays": gettext_noop("The contact has other threads, or notes."),
    "written_by_operator": gettext_noop("Its id or its notes hold this person's name, phone or document."),
}


@owners_only
def erase_thread(request: ProjectRequest, pk: int) -> HttpResponse:
    thread = get_object_or_404(request.project.threads, pk=pk)
    return _confirm_then_erase(request, thread_target(thread), thread.label, is_contact=False)


@owners_only
def erase_contact(request: ProjectRequest, pk: int) -> HttpResponse:
    contact = get_object_or_404(request.project.contacts, pk=pk)
    return _confirm_then_erase(request, contact_target(contact), contact.external_id, is_contact=True)


@owners_only
def erase_named(request: ProjectRequest) -> HttpResponse:
    given = query(request)
    name, is_contact = given.get("id", "").strip(), given.get("kind") == "contact"
    if not name:
        raise Refusal(_("Enter the id to erase."), field="id")
    target = named_target(request.project, {"contactId" if is_contact else "threadId": name})
    return _confirm_then_erase(request, target, name, is_contact=is_contact)


def _confirm_then_erase(request: ProjectRequest, target: Target, name: str, *, is_contact: bool) -> HttpResponse:
    if request.method != "POST":
        counts = {"threads": target.threads.count(), "executions": target.count_executions()}
        context = {"name": name, "is_contact": is_contact, "contacts": target.contacts, **counts}
        names = target.threads.exclude(person_name="").values_list("person_name", flat=True)
        likely = likely_contacts(request.project, name) if "id" in request.GET else []
        context["people"] = sorted(set(names[:20]))
        context["others"] = contact_rows([contact for contact in likely if contact not in target.contacts])
        return page(request, "privacy/erase.html", context)
    erased = erase(target=target, actor=request.actor)
    if erased.is_pending_outside:
        messages.info(
            request, _("It is being deleted in the connected memory too. Settings, Connections shows if that fails.")
        )
    if erased.not_erased:
        rows = [(found.row, _(_LEFT_BECAUSE[found.reason])) for found in erased.not_erased]
        return page(request, "privacy/not_erased.html", {"rows": rows})
    if erased.anything:
        messages.success(request, _("Erased. Backups and exports that were downloaded still hold their copies."))
    else:
        messages.info(request, _("This project holds nothing under that id."))
    return redirect("threads", request.project.slug)
