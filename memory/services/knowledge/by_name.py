"""Collections as a workflow names them: one that does not exist yet is created."""

from collections.abc import Sequence

from memory.formats.notes import NoteDraft
from memory.models.collections import Note
from memory.models.projects import Project
from memory.services.knowledge.collections import add_notes, ensure_collection
from memory.services.store.transactions import write_transaction


def create_or_add(*, project: Project, name: str, drafts: Sequence[NoteDraft], actor: str) -> list[Note]:
    """Notes that are refused create no collection."""
    with write_transaction():
        collection, _ = ensure_collection(project=project, name=name, actor=actor)
        return add_notes(collection=collection, drafts=drafts, actor=actor) if drafts else []
