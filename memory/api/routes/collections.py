"""Collections of reference notes."""

from django.db.models import Count, QuerySet
from django.http import HttpResponse
from django.shortcuts import get_object_or_404
from rest_framework.request import Request

from memory.api import shapes
from memory.api.base import ApiView, reply, routes
from memory.api.openapi import documented, many, page_of, shape, typed
from memory.api.reading import read_raw_body
from memory.engine.errors import Refusal
from memory.engine.payloads.fields import read_list
from memory.engine.requests.turns import read_labels
from memory.engine.values import Cleaner, Json, JsonObject, iso
from memory.formats.notes import NoteDraft
from memory.models.collections import Collection, Note
from memory.services.knowledge import collections
from memory.services.store.transactions import write_transaction

_TAG = "Collections"
_DRAFT: JsonObject = {"title": "string", "text": "string", "tags": many("string")}
_NOTE_FIELDS = {"id": "integer", **_DRAFT, "source": typed("string?", "The uploaded file."), "changedAt": "string"}
_NOTE = shape(_NOTE_FIELDS)
_ADDED: JsonObject = _DRAFT | {"notes": many(shape(_DRAFT, required=["text"]), "Several at once.")}
_COLLECTION: JsonObject = {"name": "string", "notes": "integer", "changedAt": "string", "url": "string"}
_STORED = shape(_COLLECTION | {"added": many(_NOTE), "warnings": shapes.WARNINGS})
_DELETED = shape({"deleted": "boolean"})


class _CollectionView(ApiView):
    def counted(self) -> QuerySet[Collection]:
        return self.project.collections.annotate(note_count=Count("notes"))

    def described(self, collection: Collection) -> JsonObject:
        return {
            "name": collection.name,
            "notes": vars(collection)["note_count"],
            "changedAt": iso(collection.changed_at),
            "url": self.absolute(collection.get_absolute_url()),
        }

    def stored(self, collection: Collection, added: list[Note]) -> HttpResponse:
        described = self.described(self.counted().get(pk=collection.pk))
        return reply(described | {"added": [_note_json(note) for note in added], "warnings": self.warnings})

    def add(self, name: str, drafts: list[NoteDraft]) -> HttpResponse:
        with write_transaction():
            collection, _ = collections.ensure_collection(project=self.project, name=name, actor=self.actor)
            added = collections.add_notes(collection=collection, drafts=drafts, actor=self.actor) if drafts else []
        return self.stored(collection, added)


class CollectionsView(_CollectionView):
    @documented(
        "List collections",
        tag=_TAG,
        query=shapes.PAGING,
        reply=page_of(shape(_COLLECTION)),
        operation_id="collections_list",
    )
    def get(self, request: Request) -> HttpResponse:
        return self.page(self.counted(), "changed_at", self.described)

    @documented(
        "Create a collection, or add notes to it",
        tag=_TAG,
        body=shape({"name": "string"} | _ADDED, required=["name"]),
        reply=_STORED,
    )
    def post(self, request: Request) -> HttpResponse:
        body = self.body({"name", *_ADDED})
        return self.add(_text(body.get("name"), "name"), _drafts(body))


class CollectionView(_CollectionView):
    @documented("Read a collection", tag=_TAG, reply=shape(_COLLECTION))
    def get(self, request: Request, name: str) -> HttpResponse:
        return reply(self.described(self.counted().get(pk=collections.find_collection(self.project, name).pk)))

    @documented("Delete a collection and its notes", tag=_TAG, reply=_DELETED)
    def delete(self, request: Request, name: str) -> HttpResponse:
        collections.delete_collection(collection=collections.find_collection(self.project, name), actor=self.actor)
        return reply({"deleted": True})


class NotesView(_CollectionView):
    @documented(
        "List a collection's notes", tag=_TAG, query=shapes.PAGING, reply=page_of(_NOTE), operation_id="notes_list"
    )
    def get(self, request: Request, name: str) -> HttpResponse:
        return self.page(collections.find_collection(self.project, name).notes.all(), "changed_at", _note_json)

    @documented("Add notes", tag=_TAG, body=shape(_ADDED), reply=_STORED)
    def post(self, request: Request, name: str) -> HttpResponse:
        collection = collections.find_collection(self.project, name)
        if not (drafts := _drafts(self.body(_ADDED))):
            raise Refusal("Send text, or notes: a list of objects with text.", field="text")
        return self.add(collection.name, drafts)


class NoteView(_CollectionView):
    @documented(
        "Change a note", tag=_TAG, body=shape(_DRAFT), reply=shape(_NOTE_FIELDS | {"warnings": shapes.WARNINGS})
    )
    def patch(self, request: Request, name: str, note_id: int) -> HttpResponse:
        note = get_object_or_404(collections.find_collection(self.project, name).notes, pk=note_id)
        collections.edit_note(note=note, draft=_draft(_note_json(note) | self.body(_DRAFT)), actor=self.actor)
        return reply(_note_json(note) | {"warnings": self.warnings})

    @documented("Delete a note", tag=_TAG, reply=_DELETED)
    def delete(self, request: Request, name: str, note_id: int) -> HttpResponse:
        note = get_object_or_404(collections.find_collection(self.project, name).notes, pk=note_id)
        collections.delete_note(note=note, actor=self.actor)
        return reply({"deleted": True})


class NoteFileView(_CollectionView):
    @documented(
        "Upload a text, Markdown or CSV file",
        tag=_TAG,
        description="The body is the file itself, and `filename` gives its format. Its earlier notes are replaced.",
        reply=_STORED,
    )
    def put(self, request: Request, name: str, filename: str) -> HttpResponse:
        collection = collections.find_collection(self.project, name)
        if request.content_type.startswith("multipart/"):
            raise Refusal("Send the file itself as the body: n8n Binary File, or curl --data-binary.", field="file")
        content = read_raw_body(request)
        added = collections.upload_notes(collection=collection, name=filename, content=content, actor=self.actor)
        return self.stored(collection, added)


def _note_json(note: Note) -> JsonObject:
    return {
        "id": note.pk,
        "title": note.title,
        "text": note.text,
        "tags": note.tags,
        "source": note.source or None,
        "changedAt": iso(note.changed_at),
    }


def _drafts(body: JsonObject) -> list[NoteDraft]:
    listed = read_list(body.get("notes"), "notes", Cleaner()) or []
    return [_draft(given) for given in (*listed, *([body] if body.get("text") is not None else []))]


def _draft(given: Json) -> NoteDraft:
    fields = given if isinstance(given, dict) else {"text": given}
    title, text = _text(fields.get("title"), "title"), _text(fields.get("text"), "text")
    return NoteDraft(title, text, read_labels(fields.get("tags"), "tags"))


def _text(value: Json, field: str) -> str:
    if isinstance(value, dict | list | bool):
        raise Refusal(f"{field} must be text.", field=field)
    return "" if value is None else str(value)


urlpatterns = routes(
    {
        "collections": CollectionsView,
        "collections/<str:name>": CollectionView,
        "collections/<str:name>/notes": NotesView,
        "collections/<str:name>/notes/<int:note_id>": NoteView,
        "collections/<str:name>/files/<str:filename>": NoteFileView,
    }
)
