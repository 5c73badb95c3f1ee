"""A person's profile: what the caller and the user have said of them, newest first."""

from collections.abc import Sequence

from django.db.models import Max

from memory.engine.profile import stated_profile
from memory.engine.snapshot import Message, Outside
from memory.engine.values import JsonObject, as_text, clip
from memory.models.contacts import Contact, ProfileFact
from memory.models.executions import Execution
from memory.models.storage.live import ProfileRow, profile_rows
from memory.models.threads import Thread
from memory.services.threads.corrected_text import corrected_snapshot, whole_thread
from memory.services.threads.writer import ThreadWriter

_ROWS_READ = 100


def current_profile(thread: Thread, contact: Contact | None, *, reset_after_turn: int = 0) -> JsonObject:
    """A value that was forgotten or corrected in the thread that it came from is so in every thread."""
    history = reversed(profile_rows(thread, contact, _ROWS_READ))
    newest = {row.key: row for row in history if row.thread_pk != thread.pk or row.turn > reset_after_turn}
    profile = {key: row.value for key, row in newest.items() if row.value is not None}
    corrected_in = {row.thread_pk for row in newest.values() if row.has_corrections} - {thread.pk}
    for origin in Thread.objects.filter(pk__in=corrected_in) if corrected_in else ():
        its_own = {key: profile.pop(key) for key in list(profile) if newest[key].thread_pk == origin.pk}
        profile |= corrected_snapshot(whole_thread(origin), outside=Outside(its_own)).outside.profile
    return profile


def record_profile(
    writer: ThreadWriter, execution: Execution, contact: Contact | None, given: JsonObject, messages: Sequence[Message]
) -> None:
    """Adds what is new. A source that repeats itself adds nothing, so it cannot undo another source's newer word."""
    offered = {(ProfileFact.Source.CALLER.value, key): value for key, value in given.items()}
    # In a group, nobody knows whose words they are unless the save names the speaker.
    if contact or not execution.thread.is_group:
        for message in messages:
            if message.role == "user":
                offered |= {(ProfileFact.Source.USER.value, k): v for k, v in stated_profile(message.text).items()}
    if not offered:
        return
    thread = writer.thread
    history = profile_rows(thread, contact, _ROWS_READ)
    known = {(row.source, row.key): row.value for row in reversed(history)}
    changes = [
        ProfileFact(
            contact=contact, thread=thread, execution=execution, turn=execution.turn, at=execution.at,
            key=clip(key, 200), value=value, source=source,
        )
        for (source, key), value in offered.items()
        if known.get((source, clip(key, 200))) != value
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
