"""Operators' changes to what a thread remembers. Each takes a revision, so past loads never see it."""

from dataclasses import dataclass

from memory.engine.errors import Refusal
from memory.engine.spellings import Spellings, canonical
from memory.engine.values import clean_text, gettext_noop
from memory.models.corrections import Correction
from memory.models.threads import Thread
from memory.services.projects.audit import Area, audit
from memory.services.summaries.active import queue_rewrite
from memory.services.threads.known_facts import known_facts
from memory.services.threads.locking import lock_thread_by_id
from memory.services.threads.snapshots import CORRECTIONS

Action, Target = Correction.Action, Correction.Target
MAX_VALUE_CHARS = 2000
MAX_MESSAGE_CHARS = 20_000

_AUDITED: dict[tuple[str, str], str] = {
    (Action.PIN, Target.FACT): gettext_noop("Pinned a fact in thread #%(thread)s"),
    (Action.CORRECT, Target.FACT): gettext_noop("Corrected a fact in thread #%(thread)s"),
    (Action.FORGET, Target.FACT): gettext_noop("Made thread #%(thread)s forget a fact"),
    (Action.PIN, Target.MESSAGE): gettext_noop("Pinned a message in thread #%(thread)s"),
    (Action.CORRECT, Target.MESSAGE): gettext_noop("Corrected a message in thread #%(thread)s"),
    (Action.FORGET, Target.MESSAGE): gettext_noop("Made thread #%(thread)s forget a message"),
    (Action.RESET, Target.THREAD): gettext_noop("Reset thread #%(thread)s"),
}


@dataclass(frozen=True, slots=True)
class Change:
    """With a `role`, it is about that message of `turn`; otherwise about the fact `value`."""

    action: str
    key: str = ""
    value: str = ""
    replacement: str = ""
    turn: int = 0
    role: str = ""


def make_correction(*, thread: Thread, change: Change, actor: str) -> Correction:
    if change.action not in Action.values:
        raise Refusal(gettext_noop("action must be pin, correct, forget or reset."), field="action")
    with lock_thread_by_id(thread.pk) as writer:
        # A load reads no more than this many, and an older one must not lapse unseen.
        if thread.corrections.filter(undone_revision=None).count() >= CORRECTIONS:
            detail = gettext_noop("This thread has as many corrections as it can hold. Undo some first.")
            raise Refusal(detail, code="too_many_corrections", status=409)
        correction = _drafted(writer.thread, change)
        correction.made_by = actor[:200]
        writer.add_correction(correction)
        audit(thread.project, actor, Area.CORRECTION, _AUDITED[correction.action, correction.target], thread=thread.pk)
    return correction


def undo_correction(*, correction: Correction, actor: str) -> Correction:
    with lock_thread_by_id(correction.thread_id) as writer:
        correction.refresh_from_db()
        if correction.undone_revision is None:
            writer.undo_correction(correction, actor)
            # Summaries written meanwhile lack what has now come back.
            if correction.action != Action.PIN:
                queue_rewrite(writer)
            undone = gettext_noop("Undid a correction in thread #%(thread)s")
            audit(writer.thread.project, actor, Area.CORRECTION, undone, thread=correction.thread_id)
    return correction


def _drafted(thread: Thread, change: Change) -> Correction:
    if change.action == Action.RESET:
        return Correction(thread=thread, action=Action.RESET, target=Target.THREAD)
    is_message = bool(change.role)
    value = _message_text(thread, change) if is_message else _checked(change.value, "value", MAX_VALUE_CHARS)
    if change.action == Action.PIN and not is_message:
        _refuse_if_withdrawn(thread, value)
    replacement = ""
    if change.action == Action.CORRECT:
        replacement = _checked(change.replacement, "replacement", MAX_MESSAGE_CHARS if is_message else MAX_VALUE_CHARS)
        if replacement == value:
            raise Refusal(gettext_noop("The new value is the same as the old one."), field="replacement")
    return Correction(
        thread=thread,
        action=change.action,
        target=Target.MESSAGE if is_message else Target.FACT,
        key="" if is_message else clean_text(change.key).strip()[:200] or _key_of(thread, value),
        value=value,
        replacement=replacement,
        turn=min(change.turn, thread.last_turn),
        role=change.role,
    )


def _refuse_if_withdrawn(thread: Thread, value: str) -> None:
    """Such a pin would be stored and never sent."""
    made = thread.corrections.filter(target=Target.FACT, undone_revision=None).exclude(action=Action.PIN)
    withdrawn = ""
    for earlier in made.order_by("pk"):
        if earlier.action == Action.FORGET and Spellings([earlier.value]).found_in(value):
            detail = gettext_noop("This value was forgotten, so it cannot be pinned. Undo that first.")
            raise Refusal(detail, code="withdrawn", field="value", status=409)
        if earlier.replacement == value:
            withdrawn = ""
        elif earlier.action == Action.CORRECT and canonical(earlier.value) == canonical(value):
            withdrawn = gettext_noop("This value was corrected. Pin the new value, or undo the correction first.")
    if withdrawn:
        raise Refusal(withdrawn, code="withdrawn", field="value", status=409)


def _key_of(thread: Thread, value: str) -> str:
    return next((str(fact["key"]) for fact in known_facts(thread) if canonical(fact["value"]) == canonical(value)), "")


def _message_text(thread: Thread, change: Change) -> str:
    execution = thread.executions.filter(turn=change.turn).first()
    texts = [message.text for message in execution.messages if message.role == change.role] if execution else []
    if not texts:
        raise Refusal(gettext_noop("That turn has no message in that role."), field="role")
    return "\n".join(texts)[:MAX_MESSAGE_CHARS]


def _checked(text: str, field: str, limit: int) -> str:
    text = clean_text(text).strip()
    if not text:
        raise Refusal(gettext_noop("Give a value: it cannot be empty."), field=field)
    if len(text) > limit:
        raise Refusal(gettext_noop("That value is too long. Shorten it."), field=field)
    return text
