"""Receive: store a message as it arrives, and say whether the workflow goes on."""

import hashlib
from dataclasses import dataclass, replace
from datetime import datetime

from django.utils import timezone

from memory.engine.channels.incoming import DELETED, Incoming, Skipped, joined, labelled
from memory.engine.channels.settings import ChannelSettings, channel_settings
from memory.engine.requests.receiving import ReceiveRequest
from memory.models.projects import Project
from memory.models.received import ReceivedMessage
from memory.services.channel.attendants import is_echo, store_attendants_turn
from memory.services.channel.customers import name_thread
from memory.services.threads.locking import lock_thread
from memory.services.threads.speakers import admit_contact
from memory.services.threads.writer import ThreadWriter


@dataclass(frozen=True, slots=True)
class Received:
    # Why the workflow stops. Empty when it goes on to load.
    reason: str
    message: Incoming | None = None
    thread_id: str = ""
    contact_id: str = ""
    # The other customers' messages in the same webhook that need a load.
    others: tuple["Received", ...] = ()


def receive(*, project: Project, request: ReceiveRequest, now: datetime | None = None) -> Received:
    settings, now = channel_settings(project.channel, request.settings), now or timezone.now()
    results = [
        Received(message.reason) if isinstance(message, Skipped) else _receive(project, request, message, settings, now)
        for message in request.messages()
    ]
    first, *others = {result.thread_id: result for result in results if not result.reason}.values() or results[-1:]
    return replace(first, others=tuple(others))


def _receive(
    project: Project, request: ReceiveRequest, message: Incoming, settings: ChannelSettings, now: datetime
) -> Received:
    name, contact_id = request.thread, request.contact_id
    if message.customer:
        name, contact_id = name_thread(project, message.customer, name)
    if message.replaces:
        # A change comes under the id of what it changes, and the same one may come as two events.
        digest = hashlib.sha256(message.text.encode()).hexdigest()[:12]
        message = replace(message, message_id=f"{message.replaces}#{digest}")
    with lock_thread(project, name) as writer:
        contact = admit_contact(writer, contact_id, group=request.group)
        row = ReceivedMessage(
            thread=writer.thread, contact=contact, message_id=message.message_id, at=min(message.at or now, now),
            media=message.media, label=message.label, text=message.text, profile=message.profile,
        )  # fmt: skip
        # A phone's clock may be wrong and a webhook late, so only the caller's own `at` moves the attendant's clock.
        row.at, clock = request.at or row.at, request.at or now
        reason = _store(writer, row, message, settings, clock, now)
        if not reason and writer.thread.has_attendant(clock):
            reason = "attendant"
    return Received(reason, message, name.thread_id, contact.external_id if contact else "")


def _store(
    writer: ThreadWriter,
    row: ReceivedMessage,
    message: Incoming,
    settings: ChannelSettings,
    clock: datetime,
    now: datetime,
) -> str:
    """The reason to stop, if there is one."""
    ids = {message.message_id, message.replaces, message.quotes} - {""}
    known = {stored.message_id: stored for stored in writer.thread.received.filter(message_id__in=ids)}
    if earlier := known.get(message.message_id):
        return _add_transcript(writer, earlier, message, now)
    if message.quotes:
        quoted = known.get(message.quotes)
        row.label = joined(labelled("replying to", quoted.words if quoted else "an earlier message"), row.label)
    changed = known.get(message.replaces)
    if changed and changed.execution_id is None:
        changed.text = message.text
        if not message.text:
            changed.label, changed.media = DELETED, ""
        changed.save()
        return "duplicate"
    if message.replaces:
        if changed and changed.text == message.text != "":
            return "duplicate"
        was = changed.words if changed else ""
        row.label = labelled("edited an earlier message" if message.text else "deleted an earlier message", was)
    if message.role == "attendant":
        if is_echo(writer.thread, message.text, now):
            return "echo"
        store_attendants_turn(writer, row, settings, clock, now)
        return "attendant"
    needs_answer = bool(message.text) or not message.replaces
    writer.add_received(row, now, needs_answer=needs_answer)
    return "" if needs_answer else "ignored"


def _add_transcript(writer: ThreadWriter, row: ReceivedMessage, message: Incoming, now: datetime) -> str:
    if row.text or not message.text or row.label == DELETED or row.number is None:
        return "duplicate"
    row.text, holder = message.text, row.execution
    if holder is None:
        row.save()
        return ""
    # A turn took the message unheard. One that still runs gives way to a new one; otherwise the next turn gets it.
    row.execution = None
    if holder.is_saved:
        row.label = labelled("transcript of an earlier audio")
        row.save()
        return "duplicate"
    writer.add_received(row, now, needs_answer=True)
    return ""
