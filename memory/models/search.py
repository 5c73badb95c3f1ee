"""The search index. All of it is derived, and goes with the turn or the note that it was made from."""

from array import array
from typing import TYPE_CHECKING, Any

from django.db import models
from django.db.backends.base.base import BaseDatabaseWrapper

from memory.models.collections import Note
from memory.models.executions import Execution
from memory.models.fields import PackedField, copied_key
from memory.models.projects import Project
from memory.models.threads import Thread

if TYPE_CHECKING:
    _AnyField = models.Field[Any, Any]
else:
    _AnyField = models.Field


class Passage(models.Model):
    """A turn, or a piece of a note. Its words never change: a changed turn gets a new row.

    The full-text index over `terms` and `words` is made by the migration `0002_search_index`. On SQLite it depends on
    triggers, which a migration that rebuilds this table must create again.
    """

    project = copied_key(Project)
    thread = models.ForeignKey(
        Thread, models.DO_NOTHING, null=True, db_constraint=False, db_index=False, related_name="+"
    )
    execution = models.OneToOneField(Execution, models.CASCADE, null=True, related_name="passage")
    note = models.ForeignKey(Note, models.CASCADE, null=True, related_name="pieces")
    turn = models.PositiveIntegerField(default=0)
    at = models.DateTimeField(null=True)
    # A turn that was loaded and not saved is found by operators, but is no part of the agent's memory.
    is_saved = models.BooleanField(default=True)
    # The embedding model that has seen this row.
    space = models.CharField(max_length=16, default="")
    language = models.CharField(max_length=2)
    # Stems in order, for ranking; then the words that those do not spell, and marks for the project and the thread.
    terms = models.TextField()
    words = models.TextField(default="")
    # Only for a piece of a note.
    text = models.TextField(default="")

    class Meta:
        indexes = [
            models.Index(fields=["thread", "turn"], name="passage_by_turn"),
            models.Index(fields=["project", "space"], name="passage_by_space"),
        ]


class ThreadWord(models.Model):
    """A few of the current conversation's turns that hold a stem, so that a load reads a bounded number of rows."""

    thread = models.ForeignKey(Thread, models.CASCADE, related_name="+", db_index=False)
    word = models.TextField()
    turns = PackedField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["thread", "word"], name="one_row_per_word")]


class VectorField(_AnyField):
    """`real[]` on PostgreSQL, which pgvector reads as a vector whenever it is installed; packed floats on SQLite."""

    def db_type(self, connection: BaseDatabaseWrapper) -> str:
        return "real[]" if connection.vendor == "postgresql" else "blob"

    def get_db_prep_value(self, value: Any, connection: BaseDatabaseWrapper, prepared: bool = False) -> Any:
        return list(value) if connection.vendor == "postgresql" else array("f", value).tobytes()

    def from_db_value(self, stored: Any, *_: object) -> Any:
        return array("f", stored)


class Embedding(models.Model):
    # On PostgreSQL the migration adds the constraint, as one that cascades: a vector may arrive during an erasure.
    passage = models.OneToOneField(
        Passage, models.CASCADE, primary_key=True, db_constraint=False, related_name="embedding"
    )
    vector = VectorField()
