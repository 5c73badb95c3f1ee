"""The Knowledge page: collections and their notes."""

from django import forms
from django.contrib import messages
from django.db.models import Count
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from django.views.decorators.http import require_POST

from memory.engine.errors import Refusal
from memory.engine.requests.readers import read_labels
from memory.engine.search.query import read_message
from memory.engine.values import JsonObject, compact
from memory.formats.notes import TITLE_CHARS, NoteDraft
from memory.models.collections import Collection
from memory.services.knowledge import collections
from memory.services.knowledge.files import list_files
from memory.services.knowledge.matching import matching_pieces, read_pieces
from memory.services.store.paging import newest_page
from memory.views.access import ProjectRequest, page, project_view, query
from memory.views.forms import Form, TextField

PAGE_SIZE = 30


class CollectionForm(Form):
    name = TextField()


class NoteForm(Form):
    title = forms.CharField(
        label=gettext_lazy("Title"),
        max_length=TITLE_CHARS,
        required=False,
        help_text=gettext_lazy("A subject, or the question that this note answers."),
    )
    text = forms.CharField(
        label=gettext_lazy("Text"),
        widget=forms.Textarea({"rows": 12}),
        help_text=gettext_lazy("Use the words that customers use. Of a long note, only the parts that match are sent."),
    )
    tags = forms.CharField(
        label=gettext_lazy("Tags"), required=False, help_text=gettext_lazy("Optional, separated by commas.")
    )


@project_view()
def collection_list(request: ProjectRequest) -> HttpResponse:
    if request.method == "POST":
        name = CollectionForm.read(request)["name"]
        return redirect(collections.ensure_collection(project=request.project, name=name, actor=request.actor)[0])
    found = request.project.collections.annotate(note_count=Count("notes")).order_by("name")
    return page(request, "knowledge/list.html", {"collections": found})


@project_view()
def collection_page(request: ProjectRequest, pk: int) -> HttpResponse:
    return render_collection(request, _collection(request, pk), {})


def render_collection(request: ProjectRequest, collection: Collection, extra: JsonObject) -> HttpResponse:
    given = query(request)
    notes, cursor = newest_page(collection.notes.all(), "changed_at", cursor=given.get("cursor", ""), limit=PAGE_SIZE)
    context = {"collection": collection, "notes": notes, "cursor": cursor, **extra}
    if request.htmx and given.get("cursor"):
        return page(request, "knowledge/rows.html", context)
    message = given.get("message", "").strip()
    context |= {
        "note_count": collection.notes.count(),
        "files": list_files(collection),
        "message": message,
        "matches": read_pieces([collection], matching_pieces([collection], read_message(message))),
        "usage": f'"collections": {compact([collection.name])}',
    }
    return page(request, "knowledge/collection.html", context)


@project_view()
def note_page(request: ProjectRequest, pk: int, note_pk: int | None = None) -> HttpResponse:
    collection = _collection(request, pk)
    note = None if note_pk is None else get_object_or_404(collection.notes, pk=note_pk)
    initial = {"title": note.title, "text": note.text, "tags": ", ".join(note.tags)} if note else {}
    form = NoteForm.of(request, initial=initial)
    if form.is_valid():
        given = form.cleaned_data
        try:
            draft = NoteDraft(given["title"], given["text"].replace("\r\n", "\n"), read_labels(given["tags"], "tags"))
            if note:
                collections.edit_note(note=note, draft=draft, actor=request.actor)
            else:
                collections.add_notes(collection=collection, drafts=[draft], actor=request.actor)
        except Refusal as refusal:
            form.add_error(None, _(refusal.detail))
        else:
            messages.success(request, _("Note saved."))
            return redirect(collection)
    return page(request, "knowledge/note.html", {"collection": collection, "note": note, "form": form})


@project_view()
@require_POST
def delete_note(request: ProjectRequest, pk: int, note_pk: int) -> HttpResponse:
    collection = _collection(request, pk)
    collections.delete_note(note=get_object_or_404(collection.notes, pk=note_pk), actor=request.actor)
    messages.success(request, _("Note deleted."))
    return redirect(collection)


@project_view()
@require_POST
def delete_collection(request: ProjectRequest, pk: int) -> HttpResponse:
    collections.delete_collection(collection=_collection(request, pk), actor=request.actor)
    messages.success(request, _("Collection deleted."))
    return redirect("knowledge", request.project.slug)


@project_view()
@require_POST
def rename_collection(request: ProjectRequest, pk: int) -> HttpResponse:
    collection = _collection(request, pk)
    name = CollectionForm.read(request, initial={"name": collection.name})["name"]
    collections.rename_collection(collection=collection, name=name, actor=request.actor)
    messages.success(request, _("Renamed. Put the new name in every workflow that uses this collection."))
    return redirect(collection)


def _collection(request: ProjectRequest, pk: int) -> Collection:
    return get_object_or_404(request.project.collections, pk=pk)
