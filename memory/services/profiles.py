"""A person's profile: what the caller and the user have said of them, newest first."""

from collections.abc import Sequence

import msgspec

from memory.engine.profile import stated_profile
from memory.engine.snapshot import Message
from memory.engine.values import Json, JsonObject, as_text, clip
from memory.models import sql
from memory.models.contacts import Contact, ProfileFact
from memory.models.executions import Execution
from memory.models.packing import unpack
from memory.models.threads import Thread

_ROWS_READ = 100


def current_profile(thread: Thread, contact: Contact | None, *, reset_after_turn: int = 0) -> JsonObject:
    profile: JsonObject = {}
    for key, value, _source, thread_pk, turn in reversed(_history(thread, contact)):
        if not (thread_pk == thread.pk and turn <= reset_after_turn):
            profile[key] = value
    return {key: value for key, value in profile.items() if value is not None}


def record_profile(
    execution: Execution, contact: Contact | None, given: JsonObject, messages: Sequence[Message]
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
    thread = execution.thread
    known = {(source, key): value for key, value, source, _, _ in reversed(_history(thread, contact))}
    changes = [
        ProfileFact(
            contact=contact, thread=thread, execution=execution, turn=execution.turn, at=execution.at,
            key=clip(key, 200), value=value, source=source,
        )
        for (source, key), value in offered.items()
        if known.get((source, clip(key, 200))) != value
    ]  # fmt: skip
    sql.insert(*changes)
    for fact in changes:
        if fact.key == "name" and fact.value and not thread.is_group:
            thread.person_name = clip(as_text(fact.value), 200)


def _history(thread: Thread, contact: Contact | None) -> list[tuple[str, Json, str, int | None, int]]:
    if contact is None:
        whose, params = "thread_id=%s AND contact_id IS NULL", [thread.pk]
    else:
        whose = "contact_id IN (SELECT id FROM memory_contact WHERE id=%s OR linked_to_id=%s)"
        params = [contact.person_id, contact.person_id]
        if thread.is_group:
            # What a member said in private stays out of the group.
            whose, params = f"{whose} AND thread_id=%s", [*params, thread.pk]
    found = sql.rows(
        f'SELECT "key", value, source, thread_id, turn FROM memory_profilefact WHERE {whose} ORDER BY id DESC LIMIT %s',
        [*params, _ROWS_READ],
    )
    return [(key, msgspec.json.decode(unpack(value)), source, pk, turn) for key, value, source, pk, turn in found]
