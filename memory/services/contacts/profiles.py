"""A person's profile: what the caller and the user have said of them, newest first."""

from collections.abc import Sequence
from typing import TypeVar

from django.db.models import Max

from memory.engine.profile import PREFERENCES, added_up, profile_from
from memory.engine.snapshot import Message, Outside
from memory.engine.values import Json, JsonObject, as_text, clip
from memory.models.contacts import Contact, ProfileFact
from memory.models.executions import Execution
from memory.models.storage.live import ProfileRow, profile_rows
from memory.models.threads import Thread
from memory.services.threads.corrected_text import corrected_snapshot, whole_thread
from memory.services.threads.snapshots import Span, read_messages
from memory.services.threads.writer import ThreadWriter

_ROWS_READ = 100
R = TypeVar("R", bound=ProfileRow | ProfileFact)


def current_profile(thread: Thread, contact: Contact | None, *, reset_after_turn: int = 0) -> JsonObject:
    """A value that was forgotten or corrected in the thread that it came from is so in every thread."""
    history = profile_rows(thread, contact, _ROWS_READ)
    since_reset = [row for row in history if row.thread_pk != thread.pk or row.turn > reset_after_turn]
    rows = in_force(since_reset)
    corrected_in = {row.thread_pk for row in rows if row.has_corrections} - {thread.pk}
    origins = Thread.objects.filter(pk__in=corrected_in) if corrected_in else ()
    spans: dict[int | None, Span] = {origin.pk: whole_thread(origin) for origin in origins}
    profile: JsonObject = {}
    for row in rows:
        value = row.value
        if span := spans.get(row.thread_pk):
            value = corrected_snapshot(span, outside=Outside({row.key: value})).outside.profile.get(row.key)
        if value is not None:
            profile[row.key] = added_up([as_text(profile[row.key]), as_text(value)]) if row.key in profile else value
    return profile


def in_force(newest_first: Sequence[R]) -> list[R]:
    """Oldest first: each key's newest row, and the earlier ones that a customer's preferences add to."""
    rows: dict[str, list[R]] = {}
    for row in reversed(newest_first):
        adds = row.key == PREFERENCES and row.source == ProfileFact.Source.USER
        rows[row.key] = [*rows.get(row.key, ()), row] if adds else [row]
    return [row for of_key in rows.values() for row in of_key]


def news_in(thread: Thread, contact: Contact | None, given: JsonObject) -> JsonObject:
    """What the caller gives and has not given before."""
    offered = {(ProfileFact.Source.CALLER.value, key): value for key, value in given.items()}
    news = _unknown(offered, profile_rows(thread, contact, _ROWS_READ)) if offered else {}
    return {key: value for (_, key), value in news.items()}


def record_profile(
    writer: ThreadWriter, execution: Execution, contact: Contact | None, given: JsonObject, messages: Sequence[Message]
) -> None:
    """Adds what is new in the caller's profile, and in those of the turn's messages that are given."""
    offered = {(ProfileFact.Source.CALLER.value, key): value for key, value in given.items()}
    # In a group, nobody knows whose words they are unless the save names the speaker.
    if messages and (contact or not execution.thread.is_group):
        offered |= {(ProfileFact.Source.USER.value, key): value for key, value in _told(execution, messages).items()}
    if not offered:
        return
    thread = writer.thread
    history = profile_rows(thread, contact, _ROWS_READ)
    # A value that a linked id has given is recorded for this one too, so that both still have it after an unlinking.
    own = [row for row in history if row.contact_pk == (contact and contact.pk)]
    changes = [
        ProfileFact(
            contact=contact, thread=thread, execution=execution, turn=execution.turn, at=execution.at,
            key=key, value=value, source=source,
        )
        for (source, key), value in (_unknown(offered, history) | _unknown(offered, own)).items()
    ]  # fmt: skip
    _carry_forward(history, {fact.key for fact in changes}, len(history) + len(changes) - _ROWS_READ)
    ProfileFact.objects.bulk_create(changes)
    for fact in changes:
        if fact.key == "name" and fact.value and not thread.is_group:
            thread.person_name = clip(as_text(fact.value), 200)


def keep_in_reach(contact: Contact) -> None:
    """After an edit or a link: if a current value has fallen out of the rows that a load reads, all are repeated."""
    rows = ProfileFact.objects.filter(contact__in=contact.same_person())
    read = set(rows.order_by("-pk").values_list("pk", flat=True)[:_ROWS_READ])
    newest = ProfileFact.objects.filter(pk__in=rows.values("key").annotate(newest=Max("pk")).values("newest"))
    current = [fact for fact in newest.order_by("pk") if fact.value is not None][-_ROWS_READ:]
    if any(fact.pk not in read for fact in current):
        _repeat(current)


def _unknown(offered: dict[tuple[str, str], Json], history: list[ProfileRow]) -> dict[tuple[str, str], Json]:
    """A source that repeats itself adds nothing, so it cannot undo another source's newer word."""
    known = {(row.source, row.key): row.value for row in reversed(history)}
    return {(source, key): value for (source, key), value in offered.items() if known.get((source, key)) != value}


def _told(execution: Execution, new_messages: Sequence[Message]) -> dict[str, str]:
    thread, before = execution.thread, execution.turn - 1
    # In a group, the question may have been put to someone else.
    follows = before >= thread.conversation_start and not thread.is_group
    earlier = read_messages(thread, [before]).get(before, ()) if follows else ()
    question = "\n".join(message.text for message in earlier if message.role != "user")
    reply = "\n".join(message.text for message in execution.messages if message.role != "user")
    told: dict[str, str] = {}
    for message in execution.messages:
        if message.role != "user":
            question = message.text
        elif message in new_messages:
            found = profile_from(message.text, question=question, reply=reply)
            if PREFERENCES in told and PREFERENCES in found:
                found[PREFERENCES] = added_up([told[PREFERENCES], found[PREFERENCES]])
            told |= found
    return told


def _carry_forward(history: list[ProfileRow], changing: set[str], overflow: int) -> None:
    """Repeats the current values that are about to fall out of the rows read, as another keeps changing."""
    current = {row.key: row.pk for row in reversed(history) if row.key not in changing}
    falling: list[int] = []
    for row in reversed(history):
        if overflow <= 0:
            break
        if current.get(row.key) == row.pk:
            falling.append(row.pk)
        else:
            overflow -= 1
    if falling and overflow <= 0:
        _repeat(list(ProfileFact.objects.filter(pk__in=falling).order_by("pk")))


def _repeat(facts: list[ProfileFact]) -> None:
    for fact in facts:
        fact.pk = None
    ProfileFact.objects.bulk_create(facts)
