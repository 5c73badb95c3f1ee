"""The one way to change a thread. Its lock hands out a `ThreadWriter`, and nothing else makes one.

Every method keeps three things in step: the revision, which lets a replay read the thread as it was; the search index,
which is told the first turn that it lacks; and the overview's totals, which count a turn again when it is marked.
"""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from memory.engine.values import as_text, clip
from memory.models.contacts import Contact
from memory.models.context_chains import link_context
from memory.models.corrections import Correction
from memory.models.executions import Execution, Load, SaveStatus, Tag
from memory.models.findings import Finding
from memory.models.received import ReceivedMessage
from memory.models.search import Passage
from memory.models.storage import sql
from memory.models.summaries import Summary
from memory.models.threads import Conversation, Thread
from memory.models.tool_events import ToolEvent
from memory.services.threads import search_index, totals

# How far back a thread's latest time may lie, when saves give their turns other times than their loads did.
_TURNS_OUT_OF_ORDER = 50


class ThreadWriter:
    """Plain fields of `thread`, such as its preview, may be set directly. They are written when the lock is left."""

    def __init__(self, thread: Thread) -> None:
        self.thread = thread
        self._as_read = dict(vars(thread))

    def flush(self) -> None:
        sql.update_changed(self.thread, self._as_read)

    def start_turn(self, contact: Contact | None, at: datetime) -> Execution:
        """The next turn, which `add_turn` or `save_turn` then stores."""
        thread = self.thread
        thread.last_turn += 1
        thread.last_active_at = max(at, thread.last_active_at) if thread.last_turn > 1 else at
        if thread.last_turn == thread.conversation_start:
            Conversation.objects.create(thread=thread, first_turn=thread.last_turn, started_at=at)
        return Execution(project_id=thread.project_id, thread=thread, contact=contact, turn=thread.last_turn, at=at)

    def add_turn(self, execution: Execution, load: Load | None = None) -> None:
        """Stores a turn as it is: one that waits for its save, or one from an export."""
        sql.insert(execution)
        if load:
            load.execution = execution
            load.base_id, load.packed_context = link_context(
                load.context, thread_pk=self.thread.pk, turn=execution.turn
            )
            sql.insert(load)
        # An exported turn may bear a revision that this server has yet to reach.
        self.thread.revision = max(self.thread.revision, execution.merged_revision or execution.saved_revision or 0)
        self._index_from(execution.turn)

    def save_turn(self, execution: Execution, before: Mapping[str, Any], *, now: datetime, new_messages: int) -> None:
        """Stores a save, or a merge into an earlier one. `before` is a copy of `vars(execution)` as it was read."""
        thread, revision = self.thread, self.next_revision()
        if execution.is_saved:
            execution.save_status, execution.merged_revision = SaveStatus.MERGED, revision
        else:
            execution.save_status, execution.saved_revision, execution.saved_at = SaveStatus.SAVED, revision, now
        execution.needs_counting = True
        if execution.pk is None:
            sql.insert(execution)
        else:
            sql.update_changed(execution, before)
            if execution.at != before["at"]:
                latest = thread.executions.order_by("-turn").values_list("at", flat=True)[:_TURNS_OUT_OF_ORDER]
                thread.last_active_at = max(latest)
        new_tags = [tag for tag in execution.tags if tag not in before["tags"]]
        sql.insert(*(Tag.on(execution.pk, thread, tag) for tag in new_tags))
        thread.message_count += new_messages
        thread.refusal = ""
        if execution.turn == thread.last_turn:
            thread.preview = clip(execution.input or execution.output, 200) or thread.preview
        self._index_from(execution.turn)
        # When turns come faster than the worker indexes them, the save takes one small batch.
        if thread.last_turn - (thread.unindexed_from or 0) >= search_index.LAG_TURNS:
            search_index.index_batch(thread, 2 * search_index.LAG_TURNS)

    def update_turn(self, execution: Execution, **fields: object) -> None:
        """For what no context holds, such as a rating."""
        vars(execution).update(fields, needs_counting=True)
        execution.save(update_fields=[*fields, "needs_counting"])

    def note_rewritten(self, execution: Execution) -> None:
        """For a turn whose words were changed in place. What was worked out from them is worked out again."""
        Passage.objects.filter(execution=execution).delete()
        search_index.drop_words(self.thread)
        self._index_from(1)
        totals.count([execution.pk])

    def reword_turn(self, execution: Execution, fields: Mapping[str, object], *, new_messages: int) -> None:
        """For a turn whose reply did not go out as it was saved, or whose input a later turn took."""
        self.update_turn(execution, **fields)
        if execution.is_saved:
            self.next_revision()
            self.thread.message_count = max(self.thread.message_count + new_messages, 0)
            if execution.turn < (self.thread.unindexed_from or execution.turn + 1):
                self.note_rewritten(execution)

    def add_received(self, message: ReceivedMessage, now: datetime, *, needs_answer: bool) -> None:
        thread = self.thread
        if needs_answer:
            message.number = thread.received_count = thread.received_count + 1
            thread.start_waiting(message.at, now)
        message.save()
        thread.last_active_at = max(thread.last_active_at, message.at)
        thread.preview = clip(message.words, 200) if needs_answer else thread.preview
        # The profile is recorded with the turn, but whoever waits for one is already listed by name.
        if needs_answer and not (thread.person_name or thread.is_group):
            thread.person_name = clip(as_text(message.profile.get("name") or ""), 200)

    def hand_to_attendant(self, until: datetime, at_turn: Execution | None = None) -> None:
        """`at_turn` is the turn that the reports count the handoff with."""
        self.thread.attendant_until, self.thread.handoff_turn = max(until, self.thread.attendant_until or until), None
        if at_turn:
            self.update_turn(at_turn, handed_off=True)

    def store_calls(self, execution: Execution, events: Sequence[ToolEvent]) -> None:
        """Adds the new ones, as of the current revision, and rewrites the others."""
        for event in events:
            if event.pk is None:
                event.revision = self.thread.revision
            else:
                event.save()
        sql.insert(*(event for event in events if event.pk is None))
        self._count_again(execution)

    def change_findings(
        self, execution: Execution, *, store: Sequence[Finding] = (), withdraw: Sequence[Finding] = ()
    ) -> None:
        # The turn before its findings, the order in which an operator's decision locks them.
        if store or withdraw:
            self._count_again(execution)
        for finding in withdraw:
            finding.delete()
        for finding in store:
            # An operator may be deciding about it, which takes no lock on the thread.
            finding.save(update_fields=["tool", "details", "evidence", "severity"] if finding.pk else None)

    def delete_turns(self, which: Q, most: int) -> int:
        """The oldest of them, with all that hangs from them. Says how many there were."""
        thread = self.thread
        found = thread.executions.filter(which).order_by("turn")
        batch = list(
            found.only("thread", "turn", "saved_at", "input", "output", "message_list", "taken_by_turn")[:most]
        )
        if batch:
            executions = Execution.objects.filter(pk__in=[execution.pk for execution in batch])
            totals.uncount(executions)
            executions.only("pk").delete()
            messages = sum(len(execution.messages) for execution in batch if execution.is_saved)
            thread.message_count = max(thread.message_count - messages, 0)
            if batch[-1].turn == thread.last_turn:
                thread.preview = ""
            # The thread's list of words does not say which turn gave which, so it is made again.
            search_index.drop_words(thread)
            self._index_from(1)
        return len(batch)

    def delete_thread(self) -> None:
        """For a thread that has few turns left."""
        totals.uncount(self.thread.executions.all())
        Thread.objects.filter(pk=self.thread.pk).delete()

    def close_conversation(self, *, stage: str, tags: Sequence[str]) -> Conversation | None:
        """None when no conversation is open."""
        thread = self.thread
        if thread.last_turn < thread.conversation_start:
            return None
        conversation, _ = thread.conversations.get_or_create(
            first_turn=thread.conversation_start, defaults={"started_at": thread.last_active_at}
        )
        conversation.last_turn, conversation.closed_at = thread.last_turn, timezone.now()
        conversation.stage, conversation.tags = stage, list(tags)
        conversation.save()
        self.tag_turns(conversation)
        thread.conversation_start = thread.last_turn + 1
        thread.closed_conversations += 1
        thread.summary_error = ""
        self.next_revision()
        search_index.drop_words(thread)
        return conversation

    def tag_turns(self, conversation: Conversation, *, only: int | None = None) -> None:
        """Every turn bears the tags of the close, so filters find them for as long as any of the turns is stored."""
        thread = self.thread
        turns = thread.executions.filter(turn__range=(only or conversation.first_turn, only or conversation.last_turn))
        for name in conversation.tags:
            lacking = turns.exclude(Exists(Tag.objects.filter(execution=OuterRef("pk"), name=name)))
            totals.count_again(lacking)
            Tag.objects.bulk_create(Tag.on(pk, thread, name) for pk in lacking.values_list("pk", flat=True))

    def add_correction(self, correction: Correction) -> None:
        correction.after_turn, correction.revision = self.thread.last_turn, self.next_revision()
        correction.save()
        self.thread.has_corrections = True

    def undo_correction(self, correction: Correction, actor: str) -> None:
        correction.undone_revision, correction.undone_at = self.next_revision(), timezone.now()
        correction.undone_by = actor[:200]
        correction.save()

    def add_summary(self, summary: Summary) -> Summary:
        summary.thread, summary.revision = self.thread, self.next_revision()
        if summary.source == Summary.Source.OPERATOR:
            # Nothing that was read before the edit may replace it.
            summary.read_revision = summary.revision
        sql.insert(summary)
        return summary

    def withdraw_summaries(self, summaries: QuerySet[Summary]) -> None:
        summaries.update(withdrawn_revision=self.next_revision())

    def next_revision(self) -> int:
        self.thread.revision += 1
        return self.thread.revision

    def _index_from(self, turn: int) -> None:
        self.thread.unindexed_from = min(turn, self.thread.unindexed_from or turn)

    def _count_again(self, execution: Execution) -> None:
        if not execution.needs_counting:
            self.update_turn(execution)
