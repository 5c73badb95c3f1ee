"""Attendants: their words, and who has the thread."""

import re
from datetime import datetime, timedelta

import msgspec
from django.utils import timezone

from memory.engine.channels.settings import ChannelSettings, channel_settings
from memory.engine.precompute import turn_memo
from memory.engine.snapshot import Message
from memory.engine.values import fold, gettext_noop
from memory.models.received import ReceivedMessage
from memory.models.threads import Thread
from memory.services.contacts.profiles import record_profile
from memory.services.outside.queueing import queue_sending
from memory.services.projects.audit import Area, audit
from memory.services.summaries.active import queue_summary
from memory.services.threads import matching
from memory.services.threads.locking import lock_thread_by_id
from memory.services.threads.tool_events import index_facts
from memory.services.threads.writer import ThreadWriter
from memory.services.turns.bursts import Burst, release_words, take, waiting_burst
from memory.services.turns.closing import close_if_idle

_ECHO_WITHIN = timedelta(minutes=5)
# Workflows often send a reply in pieces. A piece shorter than this could be an attendant's own "ok".
_LEAST_ECHOED_CHARS = 20


def is_echo(thread: Thread, text: str, now: datetime) -> bool:
    """Whether words from the business's side are the agent's latest reply coming back."""
    words = " ".join(text.split())
    recent = thread.executions.filter(turn__gt=thread.last_turn - 3, saved_at__gt=now - _ECHO_WITHIN)
    for reply in recent.values_list("output", flat=True) if words else ():
        pieces = {" ".join(piece.split()) for piece in (reply, *reply.splitlines())}
        if words in pieces or (len(words) >= _LEAST_ECHOED_CHARS and words in " ".join(reply.split())):
            return True
    return False


def store_attendants_turn(
    writer: ThreadWriter, row: ReceivedMessage, settings: ChannelSettings, clock: datetime, now: datetime
) -> None:
    """The turn holds the attendant's words, after the customer's that were waiting for an answer."""
    thread, phrase = writer.thread, re.escape(fold(settings.hand_back_phrase).strip()) or "(?!)"
    other_words, hands_back = re.subn(rf"(?<!\w){phrase}(?!\w)", "", fold(row.text))
    answers = not hands_back or any(map(str.isalnum, other_words))
    burst = waiting_burst(thread) if answers else Burst()
    close_if_idle(writer, thread.project, clock)
    execution = writer.start_turn(row.contact, clock)
    before = dict(vars(execution))
    release_words(writer, execution, burst)
    execution.input, execution.message_id, execution.tools_captured = burst.input, row.message_id, True
    asked = [Message("user", burst.input)] if burst.input else []
    execution.set_messages((*asked, Message("attendant", row.words)))
    memo = turn_memo(execution.messages)
    execution.memo, execution.has_facts = msgspec.to_builtins(memo), bool(memo.facts)
    writer.save_turn(execution, before, now=now, new_messages=len(execution.messages))
    index_facts(execution, {None: memo.facts}, replace_existing=False)
    record_profile(writer, execution, row.contact, burst.profile_of(row.contact, thread), execution.messages)
    row.execution = execution
    writer.add_received(row, now, needs_answer=False)
    take(writer, execution, burst)
    if answers:
        thread.stop_waiting()
    if hands_back:
        thread.hand_to_agent(now)
    else:
        starts_here = None if thread.has_attendant(clock) else execution
        writer.hand_to_attendant(clock + timedelta(minutes=settings.attendant_idle_minutes), starts_here)
    queue_summary(writer)
    queue_sending(execution)


def hand_off(*, thread: Thread, to: str, minutes: int | None = None, run_id: str = "", actor: str = "") -> Thread:
    """`run_id` names the running turn that asks for it. `actor` is given for an operator, whose acts are audited."""
    now = timezone.now()
    with lock_thread_by_id(thread.pk) as writer:
        thread = writer.thread
        if to == "agent":
            thread.hand_to_agent(now)
        else:
            idle = minutes or channel_settings(thread.project.channel, {}).attendant_idle_minutes
            asking = next((turn for turn in matching.unsaved(thread, 3) if run_id and turn.run_id == run_id), None)
            latest = None if thread.has_attendant(now) else asking or thread.executions.order_by("-turn").first()
            thread.attendant_until = None
            writer.hand_to_attendant(now + timedelta(minutes=idle), latest)
            thread.handoff_turn = asking.turn if asking else None
        if actor:
            took, gave = (
                gettext_noop("Took thread %(thread)s from the agent"),
                gettext_noop("Handed thread %(thread)s back to the agent"),
            )
            audit(thread.project, actor, Area.CORRECTION, gave if to == "agent" else took, thread=thread.pk)
    return thread
