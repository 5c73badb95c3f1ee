"""Finds the customers whose messages got no answer."""

from datetime import datetime

from django.utils import timezone

from memory.models.executions import Execution, SaveStatus
from memory.models.threads import Thread
from memory.services.findings.recording import raise_finding
from memory.services.jobs.queue import periodic
from memory.services.threads.locking import lock_thread_by_id, unless_erased
from memory.services.threads.writer import ThreadWriter
from memory.services.turns.bursts import Burst, take

_THREADS_PER_RUN = 500


@periodic(seconds=30)
def report_unanswered(now: datetime | None = None) -> None:
    """While an attendant has a thread, its customer is only listed as waiting."""
    now = now or timezone.now()
    overdue = Thread.objects.filter(answer_due_at__lte=now).exclude(attendant_until__gt=now)
    for pk in list(overdue.values_list("pk", flat=True)[:_THREADS_PER_RUN]):
        with unless_erased(), lock_thread_by_id(pk) as writer:
            # The answer may have come since.
            if overdue.filter(pk=pk).exists():
                writer.thread.answer_due_at = None
                if turn := _turn_of_waiting_messages(writer):
                    raise_finding(writer, turn, "unanswered", {}, role="message")


def _turn_of_waiting_messages(writer: ThreadWriter) -> Execution | None:
    """Messages that no load took get a turn of their own. It is unsaved, so the next load still takes them."""
    thread = writer.thread
    burst = Burst(list(thread.received.filter(execution=None).order_by("at", "pk")))
    if not burst.messages:
        return thread.executions.exclude(received_count=None).order_by("-turn").first()
    latest = burst.messages[-1]
    execution = writer.start_turn(latest.contact, latest.at)
    execution.input, execution.message_id, execution.save_status = burst.input, latest.message_id, SaveStatus.MISSING
    execution.received_count = thread.received_count
    writer.add_turn(execution)
    take(writer, execution, burst)
    return execution
