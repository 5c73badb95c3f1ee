"""The list of contacts, and one contact."""

from django.db.models import Count, Max, Min, Q, QuerySet
from django.http import HttpResponse
from django.shortcuts import get_object_or_404
from django.utils.translation import gettext as _

from memory.engine.values import JsonObject, as_text
from memory.models.contacts import Contact, ProfileFact
from memory.models.projects import Project
from memory.models.threads import Conversation, Thread
from memory.services.contacts.editing import profile_with_sources
from memory.services.store.paging import newest_page
from memory.services.summaries.versions import conversation_summaries
from memory.views.access import ProjectRequest, page, project_view, query
from memory.views.contacts.editing import NotesForm

PAGE_SIZE = 40
_SHOWN = 50
_NAME_MATCHES = 500


@project_view()
def contact_list(request: ProjectRequest) -> HttpResponse:
    given = query(request)
    words = given.get("q", "").strip()[:255]
    matching = _matching(request.project, words)
    found, cursor = newest_page(matching, "created_at", cursor=given.get("cursor", ""), limit=PAGE_SIZE)
    context = {"rows": _rows(found), "cursor": cursor, "q": words}
    return page(
        request, "contacts/rows.html" if request.htmx and given.get("cursor") else "contacts/list.html", context
    )


@project_view()
def contact_page(request: ProjectRequest, pk: int) -> HttpResponse:
    contact = get_object_or_404(request.project.contacts, pk=pk)
    person = list(contact.same_person().order_by("pk"))
    profile = profile_with_sources(contact)
    threads = list(Thread.objects.filter(contact__in=person).order_by("-last_active_at")[:_SHOWN])
    own = Conversation.objects.filter(thread__in=[thread for thread in threads if not thread.is_group])
    conversations = list(own.select_related("thread").order_by("-started_at")[:_SHOWN])
    summaries = conversation_summaries([conversation.pk for conversation in conversations])
    sources = {
        "caller": _("Sent by the workflow"),
        "user": _("Said by the contact"),
        "operator": _("Set by an operator"),
    }
    context = {
        "contact": contact,
        "notes_form": NotesForm(initial={"notes": contact.notes}),
        # Imported history is older than the contact's row.
        "first_seen": min(contact.created_at, own.aggregate(first=Min("started_at"))["first"] or contact.created_at),
        "name": next((as_text(fact.value) for fact in profile if fact.key == "name"), ""),
        "aliases": [other for other in person if other != contact],
        "profile": [{"fact": fact, "value": as_text(fact.value), "source": sources[fact.source]} for fact in profile],
        "properties": [{"name": name, **held} for name, held in contact.properties.items()],
        "threads": threads,
        "conversations": [(conversation, summaries.get(conversation.pk)) for conversation in conversations],
    }
    return page(request, "contacts/contact.html", context)


def _matching(project: Project, words: str) -> QuerySet[Contact]:
    if not words:
        return project.contacts.all()
    named = project.threads.filter(person_name__icontains=words, contact__isnull=False)
    pks = list(named.order_by("-last_active_at").values_list("contact", flat=True)[:_NAME_MATCHES])
    return project.contacts.filter(Q(external_id__icontains=words) | Q(pk__in=pks))


def _rows(contacts: list[Contact]) -> list[JsonObject]:
    threads = Thread.objects.filter(contact__in=contacts).values_list("contact")
    activity = {pk: (count, last) for pk, count, last in threads.annotate(Count("pk"), Max("last_active_at"))}
    names = dict(
        ProfileFact.objects.filter(contact__in=contacts, key="name").order_by("pk").values_list("contact", "value")
    )
    heads = set(Contact.objects.filter(linked_to__in=contacts).values_list("linked_to", flat=True))
    return [
        {
            "contact": contact,
            "name": as_text(names.get(contact.pk) or ""),
            "threads": activity.get(contact.pk, (0, None))[0],
            "last_active_at": activity.get(contact.pk, (0, None))[1],
            "is_linked": bool(contact.linked_to_id) or contact.pk in heads,
        }
        for contact in contacts
    ]
