"""A collection's files. Each is the notes that were read from it, and a newer version takes their place."""

import re
from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime
from pathlib import PurePath

from django.db.models import Count, Max, QuerySet

from memory.engine.errors import Refusal
from memory.engine.values import JsonObject, clean_text, clip, fold, gettext_noop
from memory.formats.imports.results import Remarks
from memory.formats.notes import DOCUMENTS, NoteDraft, read_notes
from memory.models.collections import Collection, Note
from memory.services.knowledge.collections import MAX_UPLOAD_BYTES, add_notes, changing

# What browsers, Windows, macOS and Google Drive add to the name of a second download or a copy.
_COPY_MARKS = re.compile(r"^(copy of|copia de) |( ?\(\d+\)|[ _-]+(copy|copia)( \d+)?)+$")
MAX_DOCUMENT_BYTES = 10_000_000
_TOO_LARGE = gettext_noop("A text file may have 2 MB, and a PDF, Word or Excel file 10 MB. Split it.")
_NO_FILE = gettext_noop("The collection has no file of this name.")


@dataclass(frozen=True, slots=True)
class Upload:
    """A file as it was understood, before it is stored."""

    name: str
    drafts: list[NoteDraft]
    remarks: list[JsonObject]
    # Whether the collection has a file of this very name, which is always replaced.
    is_known: bool
    # Another file that is about the same things, or has nearly the same name.
    resembles: str
    # It is both, as `prices (1).csv` is to `prices.csv`. It then replaces that file unless told otherwise.
    is_copy: bool


@dataclass(frozen=True, slots=True)
class StoredFile:
    name: str
    notes: int
    changed_at: datetime


def list_files(collection: Collection) -> list[StoredFile]:
    uploaded = collection.notes.exclude(source="").values_list("source").order_by("source")
    return [StoredFile(*row) for row in uploaded.annotate(Count("pk"), Max("changed_at"))]


def read_upload(*, collection: Collection, name: str, content: bytes) -> Upload:
    if len(content) > (MAX_DOCUMENT_BYTES if name.lower().endswith(DOCUMENTS) else MAX_UPLOAD_BYTES):
        raise Refusal(_TOO_LARGE, code="too_large", field="file", status=413)
    remarks = Remarks()
    drafts, name = read_notes(name, content, remarks), clip(clean_text(name), 200)
    stored: defaultdict[str, set[str]] = defaultdict(set)
    for source, title, text in collection.notes.exclude(source="").values_list("source", "title", "text"):
        stored[source].add(_subject(source, title, text))
    subjects = {_subject(name, draft.title, draft.text) for draft in drafts}
    likeness = {
        source: (2 * len(subjects & theirs) >= min(len(subjects), len(theirs)), _base_name(source) == _base_name(name))
        for source, theirs in stored.items()
        if source != name
    }
    closest = max(likeness, key=likeness.__getitem__, default="")
    signs = likeness.get(closest, ())
    # A file that is already there was put beside its like on purpose.
    is_known = name in stored
    resembles = closest if any(signs) and not is_known else ""
    return Upload(name, drafts, remarks.entries, is_known, resembles, bool(resembles) and all(signs))


def store_upload(*, collection: Collection, upload: Upload, replaces: str, actor: str) -> list[Note]:
    """`replaces` names a file to delete in the same step, beside any of the upload's own name."""
    if replaces:
        _notes_of(collection, replaces)
    return add_notes(collection=collection, drafts=upload.drafts, actor=actor, source=upload.name, replaces=replaces)


def delete_file(*, collection: Collection, name: str, actor: str) -> int:
    """Says how many notes went with it."""
    with changing(collection, actor, gettext_noop("Deleted a file from the collection %(name)s")):
        return _notes_of(collection, name).delete()[1][Note._meta.label]


def _notes_of(collection: Collection, name: str) -> QuerySet[Note]:
    notes = collection.notes.filter(source=clean_text(name))
    if not name or not notes.exists():
        raise Refusal(_NO_FILE, code="not_found", status=404)
    return notes


def _base_name(name: str) -> str:
    return _COPY_MARKS.sub("", fold(PurePath(name).stem).strip())


def _subject(source: str, title: str, text: str) -> str:
    """What a note is about, whatever its prices. A note that is titled after its file is about that file."""
    if title and title == clip(PurePath(source).stem, len(title)):
        return _base_name(source)
    title = title.removeprefix(f"{clip(source, 80)} › ")
    words = title or "\n".join(line for line in text.splitlines() if not re.search(r": \D{0,3}\d", line))
    return fold(words or text)[:200]
