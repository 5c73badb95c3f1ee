"""From ranked keys to the results that a caller reads, with corrections applied."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice

from memory.engine.search.excerpts import excerpt, overlap
from memory.engine.search.query import Query
from memory.engine.search.ranking import Scores
from memory.engine.values import JsonObject, iso
from memory.models.executions import Execution
from memory.models.search import Passage
from memory.models.summaries import Summary
from memory.models.threads import Thread
from memory.services.threads.corrected_text import corrected_messages, whole_thread
from memory.services.threads.snapshots import Span

_MESSAGE_CHARS = 1_500
_MESSAGES = 6
_MOST_READ = 1_000


@dataclass(slots=True)
class Results:
    query: Query
    threads: dict[int, Thread]
    summaries: dict[int, Summary]
    by_meaning: set[int]
    _spans: dict[int, Span] = field(default_factory=dict)

    def describe(self, scores: Scores, limit: int) -> list[JsonObject]:
        return list(islice(self._described(scores, limit), limit))

    def _described(self, scores: Scores, step: int) -> Iterator[JsonObject]:
        keys = list(scores)[:_MOST_READ]
        for start in range(0, len(keys), step):
            batch = keys[start : start + step]
            passages = Passage.objects.select_related("execution", "note__collection").in_bulk(batch)
            for key in batch:
                if key in self.summaries:
                    result = self._summary(self.summaries[key])
                else:
                    result = self._passage(passages[key]) if key in passages else {}
                if result:
                    yield {"text": "", "score": round(scores[key], 4), "threadId": None, "turn": None} | result

    def _passage(self, passage: Passage) -> JsonObject:
        if note := passage.note:
            return {
                "text": passage.text,
                "kind": "note",
                "collection": note.collection.name,
                "title": note.title,
                "tags": note.tags,
            }
        return (
            self._turn(passage.execution, found_by_meaning=passage.pk in self.by_meaning) if passage.execution else {}
        )

    def _summary(self, summary: Summary) -> JsonObject:
        return {
            "text": summary.text,
            "threadId": self.threads[summary.thread_id].external_id,
            "turn": summary.covers_turn,
            "kind": "summary",
            "at": iso(summary.created_at),
        }

    def _turn(self, execution: Execution, *, found_by_meaning: bool) -> JsonObject:
        thread = self.threads[execution.thread_id]
        if thread.pk not in self._spans:
            self._spans[thread.pk] = whole_thread(thread)
        messages = corrected_messages(self._spans[thread.pk], {execution.turn: execution.messages}).get(
            execution.turn, ()
        )
        was_changed = thread.has_corrections and messages != execution.messages
        # A turn that matched only through what was forgotten would give it away.
        if (
            not messages
            or was_changed
            and not found_by_meaning
            and not any(overlap(self.query, m.text) for m in messages)
        ):
            return {}
        if len(messages) > _MESSAGES:
            best = sorted(range(len(messages)), key=lambda at: -overlap(self.query, messages[at].text))[:_MESSAGES]
            messages = tuple(messages[at] for at in sorted(best))
        return {
            "text": "\n".join(f"{m.role}: {excerpt(self.query, m.text, _MESSAGE_CHARS)}" for m in messages),
            "threadId": thread.external_id,
            "turn": execution.turn,
            "kind": "turn",
            "at": iso(execution.at),
            "tags": execution.tags,
        }
