"""Contacts: profile, notes, properties, and linking two ids."""

from dataclasses import dataclass
from datetime import datetime
from typing import Annotated

from django.db.models import QuerySet

from memory.api.calls import Call
from memory.api.operations import Routes
from memory.api.routes.records import URL
from memory.engine.errors import Refusal
from memory.engine.requests.declaring import Field
from memory.engine.requests.names import ContactId, id_field, read_id
from memory.engine.requests.readers import Object, read_flag, read_object
from memory.engine.requests.shapes import member, shape
from memory.engine.values import Json, JsonObject, as_text
from memory.models.contacts import Contact
from memory.services.contacts import by_id, editing

api = Routes(tag="Contacts", permission="manage")
LISTED = shape(contactId=member(str, source="external_id"), createdAt=datetime, **URL, notes=str, properties=JsonObject)
_PROFILE_SOURCE = shape(
    key=str,
    source=str,
    threadId=member(str | None, source="thread.external_id"),
    turn=member(int | None, source=lambda fact: fact.turn or None),
)
CONTACT = LISTED | shape(
    linkedIds=member(list[str], "The person's other ids.", source=by_id.linked_ids),
    profile=member(JsonObject, source=lambda contact: {f.key: f.value for f in editing.profile_with_sources(contact)}),
    profileSources=member([_PROFILE_SOURCE], source=editing.profile_with_sources),
    threads=member(list[str], source=by_id.thread_labels),
    warnings=member(list[str], source=lambda _: []),
)


def _required_id(body: JsonObject, field: str) -> str:
    if external_id := read_id(body, field):
        return external_id
    raise Refusal(f"{field} is missing or empty.", code="missing_id", field=field)


def _read_notes(value: Json, field: str) -> str | None:
    if not isinstance(value, str | None):
        raise Refusal("notes must be text.", field=field)
    return value


def _read_properties(value: Json, field: str) -> dict[str, editing.Property | None]:
    return {name: _property(given) for name, given in read_object(value, field).items()}


def _property(given: Json) -> editing.Property | None:
    value, for_ai = given, False
    if isinstance(given, dict) and "value" in given:
        value, for_ai = given["value"], read_flag(given.get("forAi", given.get("for_ai")), "properties")
    return None if value is None else editing.Property(as_text(value), for_ai)


_Id = Annotated[str, id_field("contactId", "The end user. Required.", _required_id)]


@dataclass(frozen=True)
class Edit:
    notes: Annotated[str | None, Field(_read_notes), "Replaces the notes."]
    properties: Annotated[JsonObject, Field(_read_properties), 'Name → text, or {"value", "forAi"}. Null removes one.']
    profile: Annotated[Object, "Key → value, sent to the agent at every load. Null removes one."]


@api.get("contacts", LISTED, paged_by="created_at")
def list_contacts(call: Call, contact_id: ContactId) -> QuerySet[Contact]:
    """List contacts."""
    return call.project.contacts.filter(external_id=contact_id) if contact_id else call.project.contacts.all()


@api.post("contacts", CONTACT, example={"contactId": "site-4711", "profile": {"name": "Ana"}})
def put_contact(call: Call, contact_id: _Id, edit: Edit) -> Contact:
    """Create or change a contact."""
    return by_id.create_or_update(project=call.project, external_id=contact_id, actor=call.actor, **vars(edit))


@api.post(
    "contacts/link", CONTACT, name="linkcontacts", example={"contactId": "site-4711", "otherContactId": "app-4711"}
)
def link_contacts(
    call: Call, contact_id: _Id, other_id: Annotated[str, id_field("otherContactId", "Required.", _required_id)]
) -> Contact:
    """Link two ids as one person.

    They then share their profile, history and search. An id that is new is created."""
    return by_id.link_ids(project=call.project, external_id=contact_id, other_id=other_id, actor=call.actor)


@api.post("contacts/unlink", CONTACT, name="unlinkcontact", example={"contactId": "app-4711"})
def unlink_contact(call: Call, contact_id: _Id) -> Contact:
    """Make an id a person of its own again."""
    editing.unlink_contact(contact=editing.find_contact(call.project, contact_id), actor=call.actor)
    return editing.find_contact(call.project, contact_id)


@api.get("contacts/<path:contact_id>", CONTACT, example={"contact_id": "site-4711"})
def get_contact(call: Call, contact_id: str) -> Contact:
    """Read a contact."""
    return editing.find_contact(call.project, contact_id)


@api.patch("contacts/<path:contact_id>", CONTACT, example={"contact_id": "site-4711", "notes": "Prefere a manhã."})
def change_contact(call: Call, contact_id: str, edit: Edit) -> Contact:
    """Change a contact."""
    contact = editing.find_contact(call.project, contact_id)
    return editing.update_contact(contact=contact, actor=call.actor, **vars(edit))
