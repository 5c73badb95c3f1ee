"""POST /search: ranks turns, summaries and notes by keywords and, where there is a model, by meaning too."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, cast

from django.db.models import QuerySet

from memory.engine.search.keys import tag_key
from memory.engine.search.query import Query, read_question
from memory.engine.search.ranking import Document, Scores, best_first, fuse, rank
from memory.engine.search.typos import Vocabulary, forgiving
from memory.engine.search.words import index_text
from memory.engine.values import JsonObject
from memory.models.collections import Collection, Note
from memory.models.executions import Tag
from memory.models.projects import Project
from memory.models.search import Passage
from memory.models.summaries import Summary
from memory.models.threads import Conversation, Thread
from memory.providers.http import OutgoingError
from memory.services.knowledge.matching import named_collections
from memory.services.search.results import Results
from memory.services.search.vectors import meaning_of, nearest
from memory.services.store.fulltext import newest_holding, thread_mark
from memory.services.summaries.versions import active_versions, conversation_summaries
from memory.services.threads.corrected_text import corrected_summary, whole_thread
from memory.services.threads.indexing import catch_up
from memory.services.threads.scopes import Scope, threads_in

MAX_RESULTS = 200
_THREADS = 200
# The newest turns are all ranked. Older ones join them when the full-text index says that they hold a word.
_NEWEST_TURNS = 5_000
_OLDER_TURNS_PER_WORD = 200
_CONVERSATIONS = 200
_ACTIVE_SUMMARIES = 20
_VECTORS = 10_000
_LEAST_COSINE = 0.2
_EMBEDDING_SECONDS = 5
# A summary retells turns, which should come first when both match.
_SUMMARY_WEIGHT = 0.8


@dataclass(frozen=True, slots=True)
class SearchRequest:
    query: str
    scope: Scope | None = None
    collections: Sequence[str] = ()
    tags: Sequence[str] = ()
    limit: int = 10


def search(*, project: Project, request: SearchRequest) -> tuple[list[JsonObject], list[str]]:
    """The results, best first, and warnings. With `tags`, only what bears one of them is returned."""
    query = read_question(request.query)
    collections, warnings = named_collections(project, request.collections)
    threads = _threads(project, request.scope, warnings)
    turns = Passage.objects.filter(thread__in=list(threads), is_saved=True)
    pieces = Passage.objects.filter(note__collection__in=collections)
    summaries = _summaries(threads)
    documents = [
        *_turn_documents(turns, list(threads), query),
        *_piece_documents(pieces),
        *_summary_documents(summaries),
    ]
    stems = ((document.language, text) for document in documents for text in document.terms.split())
    query = forgiving(query, [Vocabulary(stems)])
    scores = rank(query, documents)

    if request.tags:
        conversations = _tagged_conversations(threads, request.tags)
        tagged = Tag.objects.filter(thread__in=list(threads), key__in=map(tag_key, request.tags))
        turns = turns.filter(execution__in=tagged.values("execution"))
        pieces = _tagged_pieces(collections, request.tags)
        allowed = {*turns.values_list("pk", flat=True), *pieces.values_list("pk", flat=True)}
        allowed |= {key for key, summary in summaries.items() if summary.conversation_id in conversations}
        scores = {key: score for key, score in scores.items() if key in allowed}

    similar = _similar(project, request, [turns, pieces], warnings) if documents else []
    if similar:
        scores = fuse(list(scores)[:MAX_RESULTS], similar)
    results = Results(query, threads, summaries, by_meaning=set(similar))
    return results.describe(scores, request.limit), warnings


def _threads(project: Project, scope: Scope | None, warnings: list[str]) -> dict[int, Thread]:
    if scope is None:
        return {}
    found = list(threads_in(project, scope, follow_contact=False).order_by("-last_active_at")[: _THREADS + 1])
    if len(found) > _THREADS:
        warnings.append(f"Only the contact's {_THREADS} latest threads were searched.")
    threads = {thread.pk: thread for thread in found[:_THREADS]}
    behind = [pk for pk, thread in threads.items() if thread.unindexed_from is not None]
    if behind and not catch_up(Thread.objects.filter(pk__in=behind), seconds=10):
        warnings.append("Some turns are still being indexed, and were not searched.")
    return threads


def _turn_documents(turns: QuerySet[Passage], thread_pks: list[int], query: Query) -> list[Document]:
    columns = ("thread", "turn", "pk", "language", "terms", "at")
    rows = set(turns.order_by("-at", "-turn").values_list(*columns)[:_NEWEST_TURNS])
    if len(rows) == _NEWEST_TURNS:
        marks = [thread_mark(pk) for pk in thread_pks]
        for term in query.terms:
            holding = newest_holding([sorted(set(term.stems.values())), marks], _OLDER_TURNS_PER_WORD)
            rows.update(Passage.objects.filter(pk__in=holding, is_saved=True).values_list(*columns))
    return [Document(pk, cast(Any, language), terms, thread, at) for thread, _, pk, language, terms, at in sorted(rows)]


def _piece_documents(pieces: QuerySet[Passage]) -> list[Document]:
    return [
        Document(pk, cast(Any, language), terms)
        for pk, language, terms in pieces.values_list("pk", "language", "terms")
    ]


def _summaries(threads: dict[int, Thread]) -> dict[int, Summary]:
    """Under negative keys, apart from passages. Extracts are left out: they quote turns that are searched anyway."""
    latest = Conversation.objects.filter(thread__in=list(threads)).order_by("-started_at")[:_CONVERSATIONS]
    found = list(conversation_summaries(list(latest.values_list("pk", flat=True))).values())
    for thread in list(threads.values())[:_ACTIVE_SUMMARIES]:
        found += [
            row for row in active_versions(thread).defer("trace")[:1] if row.covers_turn >= thread.conversation_start
        ]
    by_thread = defaultdict(list)
    for summary in found:
        if summary.source != Summary.Source.EXTRACTIVE:
            by_thread[summary.thread_id].append(summary)
    visible = {}
    for pk, summaries in by_thread.items():
        span = whole_thread(threads[pk])
        for summary in summaries:
            summary.text = corrected_summary(span, summary.text)
            if summary.covers_turn >= span.first_turn:
                visible[-summary.pk] = summary
    return visible


def _summary_documents(summaries: dict[int, Summary]) -> list[Document]:
    indexed = {key: index_text(summary.text) for key, summary in summaries.items()}
    return [Document(key, text.language, text.terms, weight=_SUMMARY_WEIGHT) for key, text in indexed.items()]


def _tagged_conversations(threads: dict[int, Thread], tags: Sequence[str]) -> set[int]:
    closed = Conversation.objects.filter(thread__in=list(threads), last_turn__isnull=False).order_by("-started_at")
    return {row.pk for row in closed[:_CONVERSATIONS] if not set(tags).isdisjoint(row.tags)}


def _tagged_pieces(collections: list[Collection], tags: Sequence[str]) -> QuerySet[Passage]:
    notes = Note.objects.filter(collection__in=collections).values_list("pk", "tags")
    return Passage.objects.filter(note__in=[pk for pk, held in notes if not set(tags).isdisjoint(held)])


def _similar(
    project: Project, request: SearchRequest, sources: list[QuerySet[Passage]], warnings: list[str]
) -> list[int]:
    try:
        meaning = meaning_of(project.pk, request.query, timeout=_EMBEDDING_SECONDS)
    except OutgoingError as error:
        warnings.append(f"The embeddings model failed, so these are keyword results only. {error}".strip())
        return []
    if meaning is None:
        return []
    limit = max(request.limit, 50)
    cosines: Scores = {}
    for source in sources:
        cosines |= nearest(meaning, source, among=_VECTORS, least=_LEAST_COSINE, limit=limit)
    return list(best_first(cosines))[:limit]
