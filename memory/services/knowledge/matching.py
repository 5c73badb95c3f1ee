"""The notes that bear on a message, from the collections that a load names."""

import uuid
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, cast

from memory.engine.search.notes import NoteIndex, relevant_pieces
from memory.engine.search.query import Query
from memory.engine.search.ranking import Document
from memory.engine.snapshot import KnowledgeNote
from memory.models.collections import Collection
from memory.models.projects import Project
from memory.models.search import Passage


def named_collections(project: Project, names: Sequence[str]) -> tuple[list[Collection], list[str]]:
    """The collections that exist, and a warning for each name that is not one."""
    if not names:
        return [], []
    found = list(project.collections.filter(name__in=names))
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
    rows = Passage.objects.filter(pk__in=pks).values_list("pk", "note__collection", "note__title", "text")
    notes = {pk: KnowledgeNote(names[collection], title, text) for pk, collection, title, text in rows}
    return tuple(notes[pk] for pk in pks if pk in notes)


@lru_cache(maxsize=32)
def _index(collection_pk: int, version: uuid.UUID) -> NoteIndex:
    rows = Passage.objects.filter(note__collection=collection_pk).values_list("pk", "language", "terms")
    return NoteIndex([Document(pk, cast(Any, language), terms) for pk, language, terms in rows])
