"""Contacts: profile, notes, properties, and linking two ids."""

from django.http import HttpResponse
from rest_framework.request import Request

from memory.api import shapes
from memory.api.base import ApiView, reply, routes
from memory.api.openapi import documented, many, page_of, shape, typed
from memory.engine.errors import Refusal
from memory.engine.requests.names import read_flag, read_id
from memory.engine.requests.turns import read_object
from memory.engine.values import Json, JsonObject, as_text, iso
from memory.models.contacts import Contact
from memory.models.threads import Thread
from memory.services.contacts import editing as contacts
from memory.services.store.transactions import write_transaction

_THREADS_LISTED = 200
_EDITABLE = {
    "notes": typed("string", "Replaces the notes."),
    "properties": typed("object", 'Name → text, or {"value", "forAi"}. Null removes one.'),
    "profile": typed("object", "Key → value, sent to the agent at every load. Null removes one."),
}
_ID = {"contactId": "string"}
_LISTED = _ID | {"createdAt": "string", "url": "string", "notes": "string", "properties": "object"}
_CONTACT = shape(
    _LISTED
    | {
        "linkedIds": many("string", "The person's other ids."),
        "profile": "object",
        "profileSources": many(shape({"key": "string", "source": "string", "threadId": "string?", "turn": "integer?"})),
        "threads": many("string"),
        "warnings": shapes.WARNINGS,
    }
)


class _ContactView(ApiView):
    def listed(self, contact: Contact) -> JsonObject:
        return {
            "contactId": contact.external_id,
            "createdAt": iso(contact.created_at),
            "url": self.absolute(contact.get_absolute_url()),
            "notes": contact.notes,
            "properties": contact.properties,
        }

    def whole(self, external_id: str) -> HttpResponse:
        contact = contacts.find_contact(self.project, external_id)
        person, facts = contact.same_person(), contacts.profile_with_sources(contact)
        threads = Thread.objects.filter(contact__in=person).order_by("-last_active_at")[:_THREADS_LISTED]
        sources = [
            {
                "key": fact.key,
                "source": fact.source,
                "threadId": fact.thread and fact.thread.external_id,
                "turn": fact.turn or None,
            }
            for fact in facts
        ]
        return reply(
            self.listed(contact)
            | {
                "linkedIds": list(person.exclude(pk=contact.pk).order_by("pk").values_list("external_id", flat=True)),
                "profile": {fact.key: fact.value for fact in facts},
                "profileSources": sources,
                "threads": [thread.label for thread in threads],
                "warnings": self.warnings,
            }
        )

    def edit(self, contact: Contact, body: JsonObject) -> None:
        notes = body.get("notes")
        if not isinstance(notes, str | None):
            raise Refusal("notes must be text.", field="notes")
        properties = {
            name: _property(given) for name, given in read_object(body.get("properties"), "properties").items()
        }
        profile = read_object(body.get("profile"), "profile")
        contacts.update_contact(contact=contact, actor=self.actor, notes=notes, properties=properties, profile=profile)


class ContactsView(_ContactView):
    @documented(
        "List contacts",
        tag="Contacts",
        query={"contactId": typed("string")} | shapes.PAGING,
        reply=page_of(shape(_LISTED)),
        operation_id="contacts_list",
    )
    def get(self, request: Request) -> HttpResponse:
        found = self.project.contacts.all()
        if wanted := read_id(self.query(), "contactId"):
            found = found.filter(external_id=wanted)
        return self.page(found, "created_at", self.listed)

    @documented("Create or change a contact", tag="Contacts", body=shape(_ID | _EDITABLE, required=_ID), reply=_CONTACT)
    def post(self, request: Request) -> HttpResponse:
        body = self.body({"contactId", "userId", *_EDITABLE})
        external_id = _required_id(body, "contactId")
        with write_transaction():
            self.edit(contacts.ensure_contact(self.project, external_id), body)
        return self.whole(external_id)


class ContactView(_ContactView):
    @documented("Read a contact", tag="Contacts", reply=_CONTACT)
    def get(self, request: Request, contact_id: str) -> HttpResponse:
        return self.whole(contact_id)

    @documented("Change a contact", tag="Contacts", body=shape(_EDITABLE), reply=_CONTACT)
    def patch(self, request: Request, contact_id: str) -> HttpResponse:
        self.edit(contacts.find_contact(self.project, contact_id), self.body(_EDITABLE))
        return self.whole(contact_id)


class LinkContactsView(_ContactView):
    @documented(
        "Link two ids as one person",
        tag="Contacts",
        description="They then share their profile, history and search. An id that is new is created.",
        body=shape(_ID | {"otherContactId": "string"}, required=["contactId", "otherContactId"]),
        reply=_CONTACT,
    )
    def post(self, request: Request) -> HttpResponse:
        body = self.body({"contactId", "userId", "otherContactId"})
        ids = [_required_id(body, "contactId"), _required_id(body, "otherContactId")]
        with write_transaction():
            contact, other = (contacts.ensure_contact(self.project, external_id) for external_id in ids)
            contacts.link_contacts(contact=contact, other=other, actor=self.actor)
        return self.whole(ids[0])


class UnlinkContactView(_ContactView):
    @documented("Make an id a person of its own again", tag="Contacts", body=shape(_ID, required=_ID), reply=_CONTACT)
    def post(self, request: Request) -> HttpResponse:
        external_id = _required_id(self.body({"contactId", "userId"}), "contactId")
        contacts.unlink_contact(contact=contacts.find_contact(self.project, external_id), actor=self.actor)
        return self.whole(external_id)


def _required_id(body: JsonObject, field: str) -> str:
    if external_id := read_id(body, field):
        return external_id
    raise Refusal(f"{field} is missing or empty.", code="missing_id", field=field)


def _property(given: Json) -> contacts.Property | None:
    value, for_ai = given, False
    if isinstance(given, dict) and "value" in given:
        value, for_ai = given["value"], read_flag(given.get("forAi", given.get("for_ai")), "properties")
    return None if value is None else contacts.Property(as_text(value), for_ai)


urlpatterns = routes(
    {
        "contacts": ContactsView,
        "contacts/link": LinkContactsView,
        "contacts/unlink": UnlinkContactView,
        "contacts/<path:contact_id>": ContactView,
    }
)
