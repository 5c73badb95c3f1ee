"""Keeps the index of turns. A save only notes where the thread's backlog starts; turns are indexed in batches."""

import time
from collections import defaultdict
from collections.abc import Iterable, Iterator

import msgspec
from django.db.models import QuerySet

from memory.engine.context.encoding import without_binaries
from memory.engine.search.highlights import thinned, word_keys
from memory.engine.search.words import MAX_INDEXED_CHARS, Indexed, index_text
from memory.models.search import Passage, ThreadWord
from memory.models.storage import sql
from memory.models.storage.packing import pack, unpack
from memory.models.threads import Thread
from memory.services.jobs.queue import periodic
from memory.services.store.fulltext import project_mark, thread_mark
from memory.services.threads.erased import unless_erased
from memory.services.threads.locking import lock_thread_by_id
from memory.services.threads.snapshots import EXTRA_TURNS

# A load reads at least this many of the latest turns itself, so the index may lag by as many.
LAG_TURNS = EXTRA_TURNS
_BATCH_TURNS = 100
_READ_CHARS = 2 * MAX_INDEXED_CHARS
_WORDS_PER_QUERY = 1000
_WORDS_PER_TURN = 300


def mark_unindexed(thread: Thread, turn: int) -> None:
    """Call it with the thread locked."""
    thread.unindexed_from = min(turn, thread.unindexed_from or turn)


def keep_up(thread: Thread) -> None:
    """For a save: when turns come faster than the worker indexes them, the save takes one small batch."""
    if thread.unindexed_from is not None and thread.last_turn - thread.unindexed_from >= LAG_TURNS:
        index_batch(thread, 2 * LAG_TURNS)


def reindex_thread(thread: Thread) -> None:
    """For a locked thread that has lost turns, or gained some other than by a save."""
    drop_words(thread)
    thread.unindexed_from = 1


def drop_words(thread: Thread) -> None:
    ThreadWord.objects.filter(thread=thread).delete()


def catch_up(threads: QuerySet[Thread], *, seconds: float) -> bool:
    """Indexes these threads' backlog, the latest thread first. False if the time ran out."""
    deadline = time.monotonic() + seconds
    waiting = threads.filter(unindexed_from__isnull=False).order_by().values_list("last_active_at", "pk")
    while found := sorted(waiting[:500], reverse=True):
        for _, pk in found:
            if not index_thread(pk, seconds=deadline - time.monotonic()):
                return False
        if len(found) < 500:
            break
    return True


@periodic(seconds=10)
def index_waiting_threads() -> None:
    catch_up(Thread.objects.all(), seconds=5)


def index_batch(thread: Thread, size: int = _BATCH_TURNS) -> None:
    """Call it with the thread locked."""
    if (first := thread.unindexed_from) is None:
        return
    passages = {passage.turn: passage for passage in _passages(thread, first, size)}
    thread.unindexed_from = max(passages) + 1 if len(passages) == size else None
    if not passages:
        return
    last = max(passages)
    _store(thread, passages, first, last)
    if last - thread.conversation_start < LAG_TURNS:
        return
    texts = {turn: _indexed(row.language, row.terms) for turn, row in passages.items() if row.is_saved}
    if first - thread.conversation_start <= LAG_TURNS:
        # Until this batch the conversation was short enough to need no word list.
        earlier = Passage.objects.filter(thread=thread, turn__range=(thread.conversation_start, first), is_saved=True)
        texts |= {turn: _indexed(*text) for turn, *text in earlier.values_list("turn", "language", "terms")}
    _add_words(thread, {turn: text for turn, text in texts.items() if turn >= thread.conversation_start})


def index_thread(pk: int, *, seconds: float) -> bool:
    """False if the time ran out."""
    deadline = time.monotonic() + seconds
    with unless_erased():
        while True:
            with lock_thread_by_id(pk) as thread:
                index_batch(thread)
            if time.monotonic() > deadline:
                return False
            if thread.unindexed_from is None:
                break
    return True


def _indexed(language: str, terms: str) -> Indexed:
    return Indexed(language, terms)  # type: ignore[arg-type]


def _passages(thread: Thread, first: int, size: int) -> Iterator[Passage]:
    rows = sql.rows(
        "SELECT id, turn, at, saved_at IS NOT NULL, substr(input, 1, %s), substr(output, 1, %s), message_list "
        "FROM memory_execution WHERE thread_id=%s AND turn>=%s ORDER BY turn LIMIT %s",
        [_READ_CHARS, _READ_CHARS, thread.pk, first, size],
    )
    marks = [project_mark(thread.project_id), thread_mark(thread.pk)]
    for pk, turn, at, is_saved, asked, replied, listed in rows:
        texts = [text[:_READ_CHARS] for _, text in msgspec.json.decode(unpack(listed))] or [asked, replied]
        indexed = index_text(*map(without_binaries, texts))
        yield Passage(
            project_id=thread.project_id,
            thread_id=thread.pk,
            execution_id=pk,
            turn=turn,
            at=sql.aware(at),
            is_saved=bool(is_saved),
            language=indexed.language,
            terms=indexed.terms,
            words=" ".join([*marks, *sorted(indexed.other_words)]),
        )


def _store(thread: Thread, passages: dict[int, Passage], first: int, last: int) -> None:
    new, outdated = dict(passages), []
    for old in sql.select(Passage, "thread_id=%s AND turn BETWEEN %s AND %s", [thread.pk, first, last]):
        fresh = passages.get(old.turn)
        if fresh and (old.terms, old.words, old.is_saved) == (fresh.terms, fresh.words, fresh.is_saved):
            del new[old.turn]
        else:
            outdated.append(old.pk)
    if outdated:
        Passage.objects.filter(pk__in=outdated).delete()
    sql.insert(*new.values())


def _add_words(thread: Thread, texts: dict[int, Indexed]) -> None:
    turns_by_word: dict[str, list[int]] = defaultdict(list)
    for turn, text in texts.items():
        for word in word_keys(text)[:_WORDS_PER_TURN]:
            turns_by_word[word].append(turn)
    words = list(turns_by_word)
    for start in range(0, len(words), _WORDS_PER_QUERY):
        batch = words[start : start + _WORDS_PER_QUERY]
        known = read_words(thread, batch)
        rows = [(thread.pk, word, pack(thinned([*known.get(word, ()), *turns_by_word[word]]))) for word in batch]
        sql.rows(
            f"INSERT INTO memory_threadword (thread_id, word, turns) VALUES {','.join(['(%s,%s,%s)'] * len(rows))} "
            "ON CONFLICT (thread_id, word) DO UPDATE SET turns=excluded.turns",
            [value for row in rows for value in row],
        )


def read_words(thread: Thread, words: Iterable[str]) -> dict[str, list[int]]:
    is_wanted, wanted = sql.among(list(words))
    query = f"SELECT word, turns FROM memory_threadword WHERE thread_id=%s AND word {is_wanted}"
    return {word: msgspec.json.decode(unpack(turns)) for word, turns in sql.rows(query, [thread.pk, *wanted])}
