"""Only what was said, as plain text."""

from collections.abc import Iterator

from django.utils import translation
from django.utils.translation import gettext, gettext_noop

from memory.engine.privacy import Masker
from memory.models.executions import Execution
from memory.services.export.selection import Selection, id_batches

SPEAKERS = {
    "user": gettext_noop("Customer"),
    "assistant": gettext_noop("Agent"),
    "attendant": gettext_noop("Attendant"),
}
SAID_COLUMNS = ("thread", "turn", "at", "input", "output", "message_list", "taken_by_turn")


def transcript_parts(selection: Selection, masker: Masker | None, *, language: str | None) -> Iterator[bytes]:
    with translation.override(language):
        speakers, day = {role: gettext(name) for role, name in SPEAKERS.items()}, gettext("%Y-%m-%d")
    zone, previous = selection.project.zone, None
    for ids in id_batches(selection.executions.order_by("thread_id", "turn"), 100):
        turns = Execution.objects.filter(pk__in=ids).only(*SAID_COLUMNS).prefetch_related("thread")
        for turn in turns.order_by("thread_id", "turn"):
            thread, at = turn.thread, turn.at.astimezone(zone).strftime(f"{day} %H:%M")
            lines = [f"\n# {thread.person_name} {thread.label} ({zone.key})"] if thread.pk != previous else []
            lines += [f"[{at}] {speakers[said.role]}: {said.text}" for said in turn.messages]
            # Further lines are indented, so that nobody's words can pass for another speaker's.
            text = "".join("\n    ".join(line.strip().splitlines()) + "\n" for line in lines)
            text = ("\n" if previous and thread.pk != previous else "") + text
            yield (masker.text(text) if masker else text).encode()
            previous = thread.pk
