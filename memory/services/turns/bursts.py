"""Which load answers a run of received messages, and how a turn takes them.

A thread counts its customer's messages, and a turn notes the count at which it started. Only the latest message's load
answers, and a turn that the count has passed is superseded. All of it happens under the thread's lock.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from memory.engine.channels.gate import retry_note
from memory.engine.errors import Refusal
from memory.engine.requests.turns import LoadRequest
from memory.engine.values import JsonObject
from memory.models.contacts import Contact
from memory.models.executions import Execution, SaveStatus
from memory.models.projects import Project
from memory.models.received import ReceivedMessage
from memory.models.threads import Thread
from memory.services.threads.locking import find_thread
from memory.services.threads.matching import by_id
from memory.services.threads.writer import ThreadWriter
from memory.services.turns.rewording import reword_turn

# How long after its load a turn is taken to be still running, for a later load that is willing to wait for it.
RUNNING_FOR = timedelta(minutes=2)


@dataclass(frozen=True, slots=True)
class NoTurn:
    """A load that starts no turn."""

    next: str
    reason: str


@dataclass(frozen=True, slots=True)
class Burst:
    """What a new turn takes."""

    messages: Sequence[ReceivedMessage] = ()
    # The turns that had some of them and gave no answer.
    taken_from: Sequence[Execution] = ()
    retried: Execution | None = None

    @property
    def input(self) -> str:
        return self.retried.input if self.retried else "\n".join(message.words for message in self.messages)

    @property
    def retry_note(self) -> str:
        return retry_note(self.retried.gate["findings"]) if self.retried else ""

    def profile_of(self, speaker: Contact | None, thread: Thread) -> JsonObject:
        """In a group, a burst may hold several people's messages, and one's name is not another's."""
        own = (one for one in self.messages if not thread.is_group or one.contact_id == (speaker and speaker.pk))
        return {key: value for message in own for key, value in message.profile.items()}


def find_burst(thread: Thread, request: LoadRequest, now: datetime) -> Burst | Execution | NoTurn | None:
    """An execution means that this load was sent before. None means that it names no received message."""
    retried = _retried(thread, request) if request.retry_of else None
    message = None if retried or request.input else _named(thread, request.address.message_id)
    if not (retried or message):
        return None
    if thread.has_attendant(request.at or now):
        return NoTurn("stop", "attendant")
    if retried:
        number, holder = retried.received_count, thread.executions.filter(turn=retried.taken_by_turn or 0).first()
    elif message:
        number, holder = message.number, message.execution
    if (message and number is None) or (number is not None and number < thread.received_count):
        return NoTurn("stop", "superseded")
    if holder and holder.is_saved and not holder.awaits_retry:
        return NoTurn("stop", "duplicate")
    if holder and holder.loaded_at and not holder.is_saved and request.address.run_id in ("", holder.run_id):
        return holder
    if retried:
        return Burst(list(retried.received.all()), [retried], retried) if not holder else NoTurn("stop", "duplicate")
    burst = waiting_burst(thread)
    if request.can_wait and any(_is_running(execution, now) for execution in burst.taken_from):
        return NoTurn("wait", "running")
    return burst


def waiting_burst(thread: Thread) -> Burst:
    """The messages that no turn has, and those of turns that were never saved or never tried again."""
    unfinished = thread.executions.filter(taken_by_turn=None).exclude(received_count=None)
    holders = [*unfinished.filter(saved_at=None)]
    holders += [last for last in unfinished.filter(turn=thread.last_turn) if last.awaits_retry]
    held = list(ReceivedMessage.objects.filter(execution__in=holders)) if holders else []
    messages = sorted([*held, *thread.received.filter(execution=None)], key=lambda message: (message.at, message.pk))
    had_some = {message.execution_id for message in held}
    return Burst(messages, [holder for holder in holders if holder.pk in had_some])


def waiting_words(project: Project, request: LoadRequest) -> str:
    """What a load with no input is about to take. It is read before the lock, since a search may call a model."""
    if not (request.address.message_id or request.retry_of) or not (
        thread := find_thread(project, request.address.thread)
    ):
        return ""
    return waiting_burst(thread).input if thread.received_count else ""


def release_words(writer: ThreadWriter, execution: Execution, burst: Burst) -> None:
    """Before a new turn's context is built, so that memory holds the words once, in that turn."""
    execution.received_count = burst.retried.received_count if burst.retried else writer.thread.received_count
    execution.retry_of_turn = burst.retried.turn if burst.retried else None
    for earlier in burst.taken_from:
        reword_turn(writer, earlier, taken_by_turn=execution.turn)


def take(writer: ThreadWriter, execution: Execution, burst: Burst | None) -> None:
    """Once the turn is stored. With no burst, it brought its own input and may name a received message as well."""
    if burst is None and (own := _named(writer.thread, execution.message_id)):
        writer.update_turn(execution, received_count=own.number)
        burst = None if own.execution_id else Burst([own])
    if burst:
        ReceivedMessage.objects.filter(pk__in=[message.pk for message in burst.messages]).update(execution=execution)


def _named(thread: Thread, message_id: str) -> ReceivedMessage | None:
    if not (message_id and thread.received_count):
        return None
    return thread.received.filter(message_id=message_id).first()


def _retried(thread: Thread, request: LoadRequest) -> Execution:
    assert request.retry_of
    execution = by_id(thread, request.retry_of, field="retryOf")
    if not execution.awaits_retry:
        detail = "The gate did not ask for a retry of this turn, and a second run could repeat what it did."
        raise Refusal(detail, code="no_retry", field="retryOf", status=409)
    return execution


def _is_running(execution: Execution, now: datetime) -> bool:
    is_pending = execution.save_status == SaveStatus.PENDING
    return is_pending and execution.loaded_at is not None and now - execution.loaded_at < RUNNING_FOR
