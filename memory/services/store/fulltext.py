"""What the databases offer for search, which the ORM cannot say: FTS5, PostgreSQL's full-text index and pgvector.

Words reach the index already folded and stemmed.
"""

from collections.abc import Sequence

from django.db import connection
from django.db.models import FloatField
from django.db.models.expressions import RawSQL

from memory.models.storage import sql
from memory.services.store.transactions import write_transaction

_PAGES_PER_MERGE = 500
_ROWS_READ_PER_MATCH = 10
_TSVECTOR = "array_to_tsvector(array_remove(string_to_array(terms || words, ' '), ''))"


def project_mark(pk: int) -> str:
    """No word holds an underscore, so nothing that anyone writes or asks for can pass as a mark."""
    return f"_p{pk}"


def thread_mark(pk: int) -> str:
    return f"_t{pk}"


def newest_holding(groups: Sequence[Sequence[str]], limit: int) -> RawSQL:
    """A subquery for the ids of the newest passages that hold one token of every group. Tokens hold no quotes."""
    if connection.vendor != "sqlite":
        return RawSQL(*_newest_on_postgresql(groups, limit))
    query = " AND ".join("({})".format(" OR ".join(f'"{token}"' for token in group)) for group in groups)
    matching = "SELECT rowid FROM memory_fulltext WHERE memory_fulltext MATCH %s"
    return RawSQL(f"{matching} ORDER BY rowid DESC LIMIT %s", [query, limit])


def _newest_on_postgresql(groups: Sequence[Sequence[str]], limit: int) -> tuple[str, list[object]]:
    """GIN has no order, and the planner guesses badly when to walk the table instead.

    So common words are looked for in the latest rows, and the index is asked only if those hold too few.
    """
    held = " AND ".join("({})".format(" OR ".join(["strpos(tokens, %s)>0"] * len(group))) for group in groups)
    query = " & ".join("({})".format(" | ".join(f"'{token}'" for token in group)) for group in groups)
    latest = "SELECT id, terms || words || ' ' AS tokens FROM memory_passage ORDER BY id DESC LIMIT %s"
    indexed = (
        f"SELECT id FROM memory_passage WHERE {_TSVECTOR} @@ %s::tsquery AND (SELECT count(*) FROM common)<%s OFFSET 0"
    )
    return (
        f"WITH common AS MATERIALIZED (SELECT id FROM ({latest}) latest WHERE {held} LIMIT %s) "
        f"SELECT id FROM common UNION (SELECT id FROM ({indexed}) indexed ORDER BY id DESC LIMIT %s)",
        [
            _ROWS_READ_PER_MATCH * limit,
            *(f" {token} " for group in groups for token in group),
            limit,
            query,
            limit,
            limit,
        ],
    )


def has_pgvector() -> bool:
    return connection.vendor == "postgresql" and sql.rows("SELECT to_regtype('vector') IS NOT NULL")[0][0]


def product_with(vector: list[float]) -> RawSQL:
    """An embedding's inner product with `vector`, by pgvector."""
    return RawSQL('-(memory_embedding."vector"::vector <#> %s::real[]::vector)', [vector], FloatField())


def purge_deleted_terms() -> None:
    """FTS5 keeps a deleted row's terms until its segments are merged. This merges them all, in short transactions."""
    if connection.vendor != "sqlite":
        return
    # A negative size starts a merge of every segment; a positive one carries it on.
    pages = -_PAGES_PER_MERGE
    while _merge(pages):
        pages = _PAGES_PER_MERGE


def _merge(pages: int) -> bool:
    with write_transaction():
        [(before,)] = sql.rows("SELECT total_changes()")
        sql.rows("INSERT INTO memory_fulltext(memory_fulltext, rank) VALUES ('merge', %s)", [pages])
        [(after,)] = sql.rows("SELECT total_changes()")
    return bool(after - before >= 2)
