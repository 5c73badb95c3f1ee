"""The list of contacts."""

from django.db.models import Count, Exists, Max, OuterRef
from django.http import HttpResponse

from memory.engine.values import JsonObject, as_text
from memory.models.contacts import Contact, ProfileFact
from memory.models.threads import Thread
from memory.services.reports.listing import active_in_period
from memory.services.reports.lookup import contacts_named
from memory.views.access import ProjectRequest, page, project_view
from memory.views.lists import filter_values, list_filters, one_page

PAGE_SIZE = 40


@project_view()
def contact_list(request: ProjectRequest) -> HttpResponse:
    project, filters = request.project, list_filters(request)
    contacts = contacts_named(project, filters.q) if filters.q else project.contacts.all()
    if active := active_in_period(project, filters):
        contacts = contacts.filter(Exists(Thread.objects.filter(active, contact=OuterRef("pk"))))
    found, paging = one_page(request, contacts, "created_at", PAGE_SIZE)
    return page(request, "contacts/list.html", paging | {"rows": contact_rows(found), "given": filter_values(request)})


def contact_rows(contacts: list[Contact]) -> list[JsonObject]:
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
