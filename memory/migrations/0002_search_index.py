"""The full-text index over turns, which each database spells its own way, and pgvector where it can be had."""

from contextlib import suppress

from django.apps.registry import Apps
from django.db import DatabaseError, migrations, transaction
from django.db.backends.base.schema import BaseDatabaseSchemaEditor

SQLITE = [
    """CREATE VIRTUAL TABLE memory_fulltext USING fts5(terms, words, content='memory_passage', content_rowid='id',
    detail=none, columnsize=0, tokenize="ascii tokenchars '_'")""",
    """CREATE TRIGGER memory_fulltext_add AFTER INSERT ON memory_passage WHEN new.thread_id IS NOT NULL BEGIN
    INSERT INTO memory_fulltext(rowid, terms, words) VALUES (new.id, new.terms, new.words); END""",
    """CREATE TRIGGER memory_fulltext_remove AFTER DELETE ON memory_passage WHEN old.thread_id IS NOT NULL BEGIN
    INSERT INTO memory_fulltext(memory_fulltext, rowid, terms, words) VALUES ('delete', old.id, old.terms, old.words);
    END""",
]
POSTGRESQL = [
    """CREATE INDEX memory_fulltext ON memory_passage
    USING gin (array_to_tsvector(array_remove(string_to_array(terms || words, ' '), '')))""",
    """ALTER TABLE memory_embedding ADD CONSTRAINT embedding_goes_with_passage
    FOREIGN KEY (passage_id) REFERENCES memory_passage (id) ON DELETE CASCADE""",
]


def create(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    is_sqlite = editor.connection.vendor == "sqlite"
    for statement in SQLITE if is_sqlite else POSTGRESQL:
        editor.execute(statement)
    if not is_sqlite:
        # It may be missing, or need a superuser. Cosines are then worked out by the server.
        with suppress(DatabaseError), transaction.atomic(editor.connection.alias):
            editor.execute("CREATE EXTENSION IF NOT EXISTS vector")


def drop(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    if editor.connection.vendor == "sqlite":
        editor.execute("DROP TRIGGER memory_fulltext_add")
        editor.execute("DROP TRIGGER memory_fulltext_remove")
        editor.execute("DROP TABLE memory_fulltext")
    else:
        editor.execute("DROP INDEX memory_fulltext")
        editor.execute("ALTER TABLE memory_embedding DROP CONSTRAINT embedding_goes_with_passage")


class Migration(migrations.Migration):
    dependencies = [("memory", "0001_initial")]
    operations = [migrations.RunPython(create, drop)]
