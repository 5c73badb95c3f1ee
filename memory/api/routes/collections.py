"""Collections of reference notes."""

from datetime import datetime
from typing import Annotated

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404

from memory.api.calls import Call
from memory.api.openapi import content
from memory.api.operations import Routes
from memory.api.reading import read_raw_body
from memory.api.routes.records import URL
from memory.engine.errors import Refusal
from memory.engine.payloads.fields import read_list
from memory.engine.requests.declaring import Field, Fields
from memory.engine.requests.readers import read_flag, read_labels
from memory.engine.requests.shapes import member, render, shape
from memory.engine.values import Cleaner, Json, JsonObject
from memory.formats.notes import NoteDraft
from memory.models.collections import Collection, Note
from memory.services.knowledge import by_name, collections, files

api = Routes(tag="Collections", permission="manage")
_DRAFT = shape(title=str, text=str, tags=list[str])
NOTE = shape(id=int, **_DRAFT, source=member(str | None, "The uploaded file."), changedAt=datetime)
COLLECTION = shape(name=str, notes=member(int, source="notes.count"), changedAt=datetime, **URL)
STORED = COLLECTION | shape(added=[NOTE])
UPLOADED = STORED | shape(replaced=member(str | None, "The file whose notes made way."))
FILE = shape(name=str, notes=int, changedAt=datetime)
_FILE_PATH = "collections/<str:name>/files/<str:filename>"
DELETED = shape(deleted=bool)


def _read_text(value: Json, field: str) -> str:
    if isinstance(value, dict | list | bool):
        raise Refusal(f"{field} must be text.", field=field)
    return "" if value is None else str(value)


def _read_draft(given: Json) -> NoteDraft:
    fields = given if isinstance(given, dict) else {"text": given}
    title, text = _read_text(fields.get("title"), "title"), _read_text(fields.get("text"), "text")
    return NoteDraft(title, text, read_labels(fields.get("tags"), "tags"))


def _read_drafts(body: JsonObject) -> list[NoteDraft]:
    listed = read_list(body.get("notes"), "notes", Cleaner()) or []
    return [_read_draft(given) for given in (*listed, *([body] if body.get("text") is not None else []))]


_Drafts = Annotated[list[NoteDraft], Fields(_read_drafts, shape(**_DRAFT, notes=member([_DRAFT], "Several at once.")))]


_NAMED = {"name": "exemplo"}
_FILE_NAMED = _NAMED | {"filename": "horarios.txt"}


@api.get("collections", COLLECTION, paged_by="changed_at")
def list_collections(call: Call) -> QuerySet[Collection]:
    """List collections."""
    return call.project.collections.all()


@api.post("collections", STORED, example=_NAMED | {"text": "O corte custa R$ 80."})
def put_collection(call: Call, name: Annotated[str, Field(_read_text, required=True)], drafts: _Drafts) -> JsonObject:
    """Create a collection, or add notes to it."""
    added = by_name.create_or_add(project=call.project, name=name, drafts=drafts, actor=call.actor)
    return _stored(call, name.strip(), added)


@api.get("collections/<str:name>/notes", NOTE, paged_by="changed_at", example=_NAMED)
def list_notes(call: Call, name: str) -> QuerySet[Note]:
    """List a collection's notes."""
    return get_collection(call, name).notes.all()


@api.post("collections/<str:name>/notes", STORED, example=_NAMED | {"text": "Não abrimos aos domingos."})
def add_notes(call: Call, name: str, drafts: _Drafts) -> JsonObject:
    """Add notes."""
    collection = get_collection(call, name)
    if not drafts:
        raise Refusal("Send text, or notes: a list of objects with text.", field="text")
    return _stored(call, name, collections.add_notes(collection=collection, drafts=drafts, actor=call.actor))


@api.patch("collections/<str:name>/notes/<int:note_id>", NOTE, example=_NAMED | {"text": "O corte custa R$ 90."})
def change_note(call: Call, name: str, note_id: int, changes: Annotated[JsonObject, Fields(dict, _DRAFT)]) -> Note:
    """Change a note."""
    note = get_object_or_404(get_collection(call, name).notes, pk=note_id)
    collections.edit_note(note=note, draft=_read_draft(render(_DRAFT, note) | changes), actor=call.actor)
    return note


@api.delete("collections/<str:name>/notes/<int:note_id>", DELETED, example=_NAMED)
def delete_note(call: Call, name: str, note_id: int) -> JsonObject:
    """Delete a note."""
    collections.delete_note(note=get_object_or_404(get_collection(call, name).notes, pk=note_id), actor=call.actor)
    return {"deleted": True}


@api.get("collections/<str:name>/files", shape(results=[FILE]), example=_NAMED)
def list_files(call: Call, name: str) -> JsonObject:
    """List a collection's files."""
    return {"results": render([FILE], files.list_files(get_collection(call, name)))}


@api.put(
    _FILE_PATH,
    UPLOADED,
    name="notefile",
    openapi={"requestBody": content(str, "text/plain", example="Abrimos às 9h.")},
    example=_FILE_NAMED,
)
def upload_notes(
    call: Call,
    name: str,
    filename: str,
    replaces: Annotated[str, Field(_read_text), "Another file, which this one takes the place of."],
    keep_both: Annotated[bool, Field(read_flag), "Keeps `prices.csv` beside `prices (1).csv`."],
    preview: Annotated[bool, Field(read_flag), "Stores nothing. `added` has the notes that would be."],
) -> JsonObject:
    """Upload a text, Markdown or CSV file.

    The body is the file itself, and `filename` gives its format. It replaces the file of that name, and a file with
    the same items that it is a copy of, as `prices (1).csv` is of `prices.csv`."""
    collection = get_collection(call, name)
    if str(call.http.content_type).startswith("multipart/"):
        raise Refusal("Send the file itself as the body: n8n Binary File, or curl --data-binary.", field="file")
    upload = files.read_upload(collection=collection, name=filename, content=read_raw_body(call.http))
    replaces = replaces or (upload.resembles if upload.is_copy and not keep_both else "")
    call.warnings += [f"{entry['reason']} ({', '.join(entry['places'])})" for entry in upload.remarks]
    if upload.resembles and not (replaces or keep_both):
        call.warnings.append(f"{upload.resembles} is much like this file, and was kept. To replace it, send replaces.")
    if preview:
        stored = _stored(call, name, []) | {"added": render([_DRAFT], upload.drafts)}
    else:
        added = files.store_upload(collection=collection, upload=upload, replaces=replaces, actor=call.actor)
        stored = _stored(call, name, added)
    return stored | {"replaced": replaces or (upload.name if upload.is_known else None)}


@api.delete(_FILE_PATH, DELETED, name="notefile", example=_FILE_NAMED)
def delete_file(call: Call, name: str, filename: str) -> JsonObject:
    """Delete a file's notes."""
    files.delete_file(collection=get_collection(call, name), name=filename, actor=call.actor)
    return {"deleted": True}


# These come last, so that the examples before them still find their collection.
@api.get("collections/<str:name>", COLLECTION, example=_NAMED)
def get_collection(call: Call, name: str) -> Collection:
    """Read a collection."""
    return collections.find_collection(call.project, name)


@api.delete("collections/<str:name>", DELETED, example=_NAMED)
def delete_collection(call: Call, name: str) -> JsonObject:
    """Delete a collection and its notes."""
    collections.delete_collection(collection=get_collection(call, name), actor=call.actor)
    return {"deleted": True}


def _stored(call: Call, name: str, added: list[Note]) -> JsonObject:
    collection = render(COLLECTION, get_collection(call, name), call.origin)
    return {**collection, "added": render([NOTE], added), "warnings": []}
