"""The notes that bear on a message, from the collections that a load names."""

import uuid
from collections.abc import Sequence
from functools import lru_cache

from memory.engine.search.notes import NoteIndex, relevant_pieces
from memory.engine.search.query import Query
from memory.engine.search.ranking import Document
from memory.engine.snapshot import KnowledgeNote
from memory.models.collections import Collection
from memory.models.projects import Project
from memory.models.storage import sql

_FROM = "FROM memory_passage p JOIN memory_note n ON n.id=p.note_id"


def named_collections(project: Project, names: Sequence[str]) -> tuple[list[Collection], list[str]]:
    """The collections that exist, and a warning for each name that is not one."""
    if not names:
        return [], []
    found = sql.select(Collection, f"project_id=%s AND name IN ({sql.marks(names)})", [project.pk, *names])
    known = {collection.name for collection in found}
    return found, [
        f'There is no collection "{name}". Create it on the Knowledge page.' for name in names if name not in known
    ]


def matching_pieces(collections: Sequence[Collection], query: Query) -> list[int]:
    if not query.terms:
        return []
    return relevant_pieces(query, [_index(collection.pk, collection.version) for collection in collections])


def read_pieces(collections: Sequence[Collection], pks: Sequence[int]) -> tuple[KnowledgeNote, ...]:
    if not pks:
        return ()
    names = {collection.pk: collection.name for collection in collections}
    rows = sql.rows(f"SELECT p.id, n.collection_id, n.title, p.text {_FROM} WHERE p.id IN ({sql.marks(pks)})", pks)
    notes = {pk: KnowledgeNote(names[collection], title, text) for pk, collection, title, text in rows}
    return tuple(notes[pk] for pk in pks if pk in notes)


@lru_cache(maxsize=32)
def _index(collection_pk: int, version: uuid.UUID) -> NoteIndex:
    rows = sql.rows(f"SELECT p.id, p.language, p.terms {_FROM} WHERE n.collection_id=%s", [collection_pk])
    return NoteIndex([Document(*row) for row in rows])
