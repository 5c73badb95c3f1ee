"""Indexes a locked thread's turns in batches. A change only notes, through the writer, where the backlog starts."""

from collections import defaultdict
from collections.abc import Iterator

from django.db.models.functions import Left

from memory.engine.context.encoding import without_binaries
from memory.engine.search.highlights import thinned, word_keys
from memory.engine.search.words import MAX_INDEXED_CHARS, Indexed, index_text
from memory.engine.snapshot import EXTRA_TURNS
from memory.models.search import Passage, ThreadWord
from memory.models.storage import live
from memory.models.threads import Thread
from memory.services.store.fulltext import project_mark, thread_mark

# A load reads at least this many of the latest turns itself, so the index may lag by as many.
LAG_TURNS = EXTRA_TURNS
_BATCH_TURNS = 100
_READ_CHARS = 2 * MAX_INDEXED_CHARS
_WORDS_PER_QUERY = 1000
_WORDS_PER_TURN = 300


def drop_words(thread: Thread) -> None:
    ThreadWord.objects.filter(thread=thread).delete()


def index_batch(thread: Thread, size: int = _BATCH_TURNS) -> None:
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


def _indexed(language: str, terms: str) -> Indexed:
    return Indexed(language, terms)  # type: ignore[arg-type]


def _passages(thread: Thread, first: int, size: int) -> Iterator[Passage]:
    turns = thread.executions.filter(turn__gte=first).order_by("turn")
    rows = turns.values_list(
        "pk", "turn", "at", "saved_at", Left("input", _READ_CHARS), Left("output", _READ_CHARS), "message_list"
    )[:size]
    marks = [project_mark(thread.project_id), thread_mark(thread.pk)]
    for pk, turn, at, saved_at, asked, replied, listed in rows:
        texts = [text[:_READ_CHARS] for _, text in listed] or [asked, replied]
        indexed = index_text(*map(without_binaries, texts))
        yield Passage(
            project_id=thread.project_id,
            thread_id=thread.pk,
            execution_id=pk,
            turn=turn,
            at=at,
            is_saved=saved_at is not None,
            language=indexed.language,
            terms=indexed.terms,
            words=" ".join([*marks, *sorted(indexed.other_words)]),
        )


def _store(thread: Thread, passages: dict[int, Passage], first: int, last: int) -> None:
    new, outdated = dict(passages), []
    for old in Passage.objects.filter(thread=thread, turn__range=(first, last)):
        fresh = passages.get(old.turn)
        if fresh and (old.terms, old.words, old.is_saved) == (fresh.terms, fresh.words, fresh.is_saved):
            del new[old.turn]
        else:
            outdated.append(old.pk)
    if outdated:
        Passage.objects.filter(pk__in=outdated).delete()
    Passage.objects.bulk_create(new.values())


def _add_words(thread: Thread, texts: dict[int, Indexed]) -> None:
    turns_by_word: dict[str, list[int]] = defaultdict(list)
    for turn, text in texts.items():
        for word in word_keys(text)[:_WORDS_PER_TURN]:
            turns_by_word[word].append(turn)
    words = list(turns_by_word)
    for start in range(0, len(words), _WORDS_PER_QUERY):
        batch = words[start : start + _WORDS_PER_QUERY]
        known = live.turns_by_word(thread.pk, batch)
        rows = [
            ThreadWord(thread_id=thread.pk, word=word, turns=thinned([*known.get(word, ()), *turns_by_word[word]]))
            for word in batch
        ]
        ThreadWord.objects.bulk_create(
            rows, update_conflicts=True, unique_fields=["thread", "word"], update_fields=["turns"]
        )
