"""One contact."""

from django.db.models import Min
from django.http import HttpResponse
from django.shortcuts import get_object_or_404
from django.utils.translation import gettext as _

from memory.engine.values import as_text
from memory.models.threads import Conversation, Thread
from memory.services.contacts.editing import profile_with_sources
from memory.services.summaries.versions import conversation_summaries
from memory.views.access import ProjectRequest, page, project_view
from memory.views.contacts.editing import NotesForm

_SHOWN = 50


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
