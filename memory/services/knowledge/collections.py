"""Collections and their notes. Each note is cut into pieces and indexed as it is stored."""

import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from django.utils import timezone

from memory.engine.errors import Refusal
from memory.engine.search.notes import pieces_of
from memory.engine.search.words import index_text
from memory.engine.values import clean_text, clip, gettext_noop
from memory.formats.notes import TITLE_CHARS, NoteDraft
from memory.models.collections import Collection, Note
from memory.models.projects import Project
from memory.models.search import Passage
from memory.services.projects.audit import Area, audit
from memory.services.projects.endpoints import queue_embedding
from memory.services.store.transactions import write_transaction

MAX_NAME_CHARS = 100
MAX_UPLOAD_BYTES = 2_000_000
# A load ranks a collection in memory, so its size is what bounds that work.
MAX_PIECES = 10_000


def find_collection(project: Project, name: str) -> Collection:
    if collection := project.collections.filter(name=clean_text(name)).first():
        return collection
    raise _not_found()


def ensure_collection(*, project: Project, name: str, actor: str) -> tuple[Collection, bool]:
    """The collection of this name, and whether it had to be created."""
    name = _checked_name(name)
    with write_transaction():
        collection, created = Collection.objects.get_or_create(project=project, name=name)
        if created:
            audit(project, actor, Area.KNOWLEDGE, gettext_noop("Created the collection %(name)s"), name=name)
    return collection, created


def rename_collection(*, collection: Collection, name: str, actor: str) -> None:
    """Loads name a collection, so the workflows that use it must follow."""
    name = _checked_name(name)
    with changing(collection, actor, gettext_noop("Renamed a collection to %(name)s")):
        if collection.project.collections.filter(name=name).exclude(pk=collection.pk).exists():
            raise Refusal(
                gettext_noop("A collection already has this name."), code="duplicate", field="name", status=409
            )
        collection.name = name
        collection.save(update_fields=["name"])


def delete_collection(*, collection: Collection, actor: str) -> None:
    with changing(collection, actor, gettext_noop("Deleted the collection %(name)s")):
        Collection.objects.filter(pk=collection.pk).delete()


def add_notes(
    *, collection: Collection, drafts: Sequence[NoteDraft], actor: str, source: str = "", replaces: str = ""
) -> list[Note]:
    """The notes of the files `source` and `replaces` make way."""
    if len(drafts) > MAX_PIECES:
        raise _full()
    notes = [_filled(Note(collection=collection, source=source), draft) for draft in drafts]
    pieces = _pieces(collection, notes)
    with changing(collection, actor, gettext_noop("Added notes to the collection %(name)s")):
        if source:
            collection.notes.filter(source__in={source, replaces} - {""}).delete()
        Note.objects.bulk_create(notes)
        _store(collection, pieces)
    return notes


def edit_note(*, note: Note, draft: NoteDraft, actor: str) -> None:
    pieces = _pieces(note.collection, [_filled(note, draft)])
    with changing(note.collection, actor, gettext_noop("Edited a note in the collection %(name)s")):
        if not Note.objects.filter(pk=note.pk).exists():
            raise _not_found()
        note.save()
        note.pieces.all().delete()
        _store(note.collection, pieces)


def delete_note(*, note: Note, actor: str) -> None:
    with changing(note.collection, actor, gettext_noop("Deleted a note from the collection %(name)s")):
        note.delete()


def reindex_collection(collection: Collection) -> None:
    """For notes that were written other than through this module."""
    with write_transaction():
        Passage.objects.filter(note__collection=collection).delete()
        _store(collection, _pieces(collection, list(collection.notes.all())))
        Collection.objects.filter(pk=collection.pk).update(version=uuid.uuid4())


@contextmanager
def changing(collection: Collection, actor: str, action: str) -> Iterator[None]:
    with write_transaction():
        # The update also locks the row, so changes to one collection take turns.
        if not Collection.objects.filter(pk=collection.pk).update(version=uuid.uuid4(), changed_at=timezone.now()):
            raise _not_found()
        yield
        audit(collection.project, actor, Area.KNOWLEDGE, action, name=collection.name)


def _checked_name(name: str) -> str:
    name = name.strip()
    if not name or len(name) > MAX_NAME_CHARS or not {",", "/"}.isdisjoint(name) or not name.isprintable():
        detail = gettext_noop("A collection's name takes 1 to 100 characters, without commas or slashes.")
        raise Refusal(detail, field="name")
    return name


def _filled(note: Note, draft: NoteDraft) -> Note:
    if not draft.text.strip():
        raise Refusal(gettext_noop("A note needs some text."), field="text")
    if len(draft.text) > MAX_UPLOAD_BYTES:
        raise _full()
    note.title, note.text, note.tags = clip(draft.title.strip(), TITLE_CHARS), draft.text.strip(), list(draft.tags)
    note.changed_at = timezone.now()
    return note


def _pieces(collection: Collection, notes: Sequence[Note]) -> list[tuple[Note, Passage]]:
    texts = [(note, text) for note in notes for text in pieces_of(note.text)]
    if len(texts) > MAX_PIECES:
        raise _full()
    pieces = []
    for note, text in texts:
        indexed = index_text(note.title, text, *note.tags)
        piece = Passage(project_id=collection.project_id, language=indexed.language, terms=indexed.terms, text=text)
        pieces.append((note, piece))
    return pieces


def _store(collection: Collection, pieces: Sequence[tuple[Note, Passage]]) -> None:
    if Passage.objects.filter(note__collection=collection).count() + len(pieces) > MAX_PIECES:
        raise _full()
    for note, piece in pieces:
        piece.note = note
    Passage.objects.bulk_create(piece for _, piece in pieces)
    queue_embedding(collection.project_id)


def _full() -> Refusal:
    detail = gettext_noop("A collection holds up to 10,000 short notes, or fewer long ones. Put the rest in another.")
    return Refusal(detail, code="too_large", status=413)


def _not_found() -> Refusal:
    return Refusal(gettext_noop("This project has no such collection or note."), code="not_found", status=404)
