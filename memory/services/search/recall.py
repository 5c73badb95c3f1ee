"""What a load recalls for its input: notes, and older turns of the conversation. The work is bounded."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from memory.engine.requests.turns import LoadRequest
from memory.engine.search.highlights import MAX_TURNS, highlights_of, query_keys, relevant_turns
from memory.engine.search.query import Query, read_message
from memory.engine.settings import Settings
from memory.engine.snapshot import Highlight, KnowledgeNote, PastTurn
from memory.models.collections import Collection
from memory.models.projects import Project
from memory.models.search import Passage
from memory.models.storage import live
from memory.providers.http import OutgoingError
from memory.services.knowledge.matching import matching_pieces, named_collections, read_pieces
from memory.services.search.vectors import meaning_of, nearest
from memory.services.threads.locking import find_thread
from memory.services.threads.search_index import LAG_TURNS
from memory.services.threads.snapshots import Span, read_numbered, read_turns, span_now

FALLBACK_SECONDS = 1.5
_FALLBACK_VECTORS = 1_000
# Higher than a search's: nobody asked for these, so a loose match is only noise.
_LEAST_COSINE = 0.35
_SCANNED_CHARS = 4_000


@dataclass(frozen=True, slots=True)
class Recall:
    """The part that is worked out before the thread is locked, since it may call a model."""

    query: Query
    knowledge: tuple[KnowledgeNote, ...] = ()
    similar_turns: Sequence[int] = ()
    warnings: list[str] = field(default_factory=list)


def recall_for(project: Project, request: LoadRequest, settings: Settings) -> Recall:
    query = read_message(request.input)
    collections, warnings = named_collections(project, request.collections if "knowledge" in settings.blocks else ())
    knowledge = read_pieces(collections, matching_pieces(collections, query)) if collections else ()
    recall = Recall(query, knowledge, warnings=warnings)
    if settings.semantic_fallback and query.terms:
        return _with_fallback(recall, project, request, settings, [] if knowledge else collections)
    return recall


def find_highlights(recall: Recall, span: Span, turns: Sequence[PastTurn], settings: Settings) -> tuple[Highlight, ...]:
    """`turns` are those that the load has read anyway. They stand in for what the word list has yet to take in."""
    older = _older_turns(span, settings)
    found = _matching_turns(recall.query, span, turns, older) or [
        turn for turn in recall.similar_turns if turn in older
    ]
    if not found:
        return ()
    turns_found, actions = read_numbered(span.thread, found)
    by_turn = {
        turn.turn: highlights_of(recall.query, turn, [a for a in actions if a.turn == turn.turn][:3])
        for turn in turns_found
    }
    return tuple(highlight for turn in found for highlight in by_turn.get(turn, ()))


def _older_turns(span: Span, settings: Settings) -> range:
    return range(span.first_turn, span.turn - settings.last_turns if "recentHighlights" in settings.blocks else 0)


def _matching_turns(query: Query, span: Span, turns: Sequence[PastTurn], older: range) -> list[int]:
    if not query.terms or not older:
        return []
    thread = span.thread
    has_word_list = thread.last_turn - thread.conversation_start >= LAG_TURNS
    words = live.turns_by_word(thread.pk, list(query_keys(query))) if has_word_list else {}
    lacking_from = thread.unindexed_from or span.turn
    if lacking_from - thread.conversation_start <= LAG_TURNS + 1:
        lacking_from = 0
    recent = {
        past.turn: " ".join(message.text for message in past.memo.messages)[:_SCANNED_CHARS]
        for past in turns
        if past.turn >= lacking_from
    }
    return relevant_turns(query, words, recent, among=older, total=span.turn - span.first_turn)


def _with_fallback(
    recall: Recall, project: Project, request: LoadRequest, settings: Settings, collections: list[Collection]
) -> Recall:
    """Looks by meaning wherever the words found nothing."""
    turns = None
    if thread := find_thread(project, request.address.thread):
        span = span_now(thread, thread.last_turn + 1)
        older = _older_turns(span, settings)
        if older and not _matching_turns(recall.query, span, read_turns(span, settings.last_turns + LAG_TURNS), older):
            turns = Passage.objects.filter(
                thread=thread, turn__gte=max(older.start, older.stop - _FALLBACK_VECTORS), turn__lt=older.stop
            )
    if turns is None and not collections:
        return recall
    try:
        meaning = meaning_of(project.pk, request.input, timeout=FALLBACK_SECONDS)
    except OutgoingError as error:
        return replace(recall, warnings=[*recall.warnings, f"semanticFallback was skipped. {error}".strip()])
    if meaning is None:
        return replace(
            recall, warnings=[*recall.warnings, "semanticFallback needs an embeddings model, and none is set."]
        )
    if collections:
        pieces = Passage.objects.filter(note__collection__in=collections)
        closest = nearest(meaning, pieces, among=_FALLBACK_VECTORS, least=_LEAST_COSINE, limit=MAX_TURNS)
        recall = replace(recall, knowledge=read_pieces(collections, list(closest)))
    if turns is not None:
        closest = nearest(meaning, turns, among=_FALLBACK_VECTORS, least=_LEAST_COSINE, limit=MAX_TURNS)
        recall = replace(
            recall, similar_turns=list(Passage.objects.filter(pk__in=list(closest)).values_list("turn", flat=True))
        )
    return recall
