"""Which execution a request belongs to."""

from datetime import datetime, timedelta
from uuid import UUID

from memory.engine.errors import Refusal
from memory.engine.requests.turns import Address, SaveRequest
from memory.models.executions import Execution
from memory.models.storage import live
from memory.models.threads import Thread

SAVE_WINDOW = timedelta(minutes=15)
_CANDIDATES = 20


def match_save(thread: Thread, request: SaveRequest, now: datetime, *, imported: bool) -> tuple[Execution | None, str]:
    """The execution and the rule that found it. The first rule that matches wins."""
    address, exchange = request.address, request.exchange
    if request.id:
        return by_id(thread, request.id), "id"
    if same_message := by_message_id(thread, address):
        # A turn that took a burst has more words than the message that it is named by.
        if same_message[0].received_count is None and _differ(same_message[0].input, exchange.input):
            raise Refusal(
                "This messageId was already used in this thread for another message. Send the channel's own id for "
                "each message, or leave messageId out.",
                code="message_id_reused",
                field="messageId",
                status=409,
            )
        return max(
            same_message, key=lambda found: (found.run_id == address.run_id, not found.taken_by_turn)
        ), "messageId"
    same_run = [
        execution
        for execution in by_run_id(thread, address)
        if not contradicts(execution, address, exchange.input) and not _differ(execution.output, exchange.output)
    ]
    if same_run:
        return max(same_run, key=lambda execution: _closeness(execution, request)), "runId"
    if not imported:
        for execution in unsaved(thread, _CANDIDATES):
            if is_recent(execution, now) and not contradicts(execution, address, exchange.input):
                return execution, "recentLoad"
    return None, "new"


def by_message_id(thread: Thread, address: Address) -> list[Execution]:
    found = live.executions_of_message(thread, address.message_id, _CANDIDATES) if address.message_id else []
    return [execution for execution in found if not _is_another_speakers(execution, address)]


def by_run_id(thread: Thread, address: Address) -> list[Execution]:
    return live.executions_of_run(thread, address.run_id, _CANDIDATES) if address.run_id else []


def unsaved(thread: Thread, count: int) -> list[Execution]:
    return live.unsaved_executions(thread, count)


def is_recent(execution: Execution, now: datetime) -> bool:
    """Whether its save may still come. This goes by the server's clock, whatever time the caller gave the turn."""
    return execution.loaded_at is not None and now - execution.loaded_at < SAVE_WINDOW


def contradicts(execution: Execution, address: Address, user_input: str) -> bool:
    return (
        _differ(execution.run_id, address.run_id)
        or _differ(execution.node_id, address.node_id)
        or _differ(execution.message_id, address.message_id)
        or _differ(execution.input, user_input)
        or _is_another_speakers(execution, address)
    )


def _is_another_speakers(execution: Execution, address: Address) -> bool:
    """In a group, a stored context holds its speaker's profile, and a turn is erased with its speaker."""
    speaker = execution.contact if address.contact_id and execution.thread.is_group else None
    return speaker is not None and _differ(speaker.external_id, address.contact_id)


def by_id(thread: Thread, public_id: UUID, *, field: str = "id") -> Execution:
    found = live.execution_with_id(thread.project_id, public_id)
    if not found:
        raise Refusal(
            "This project has no execution with this id. Send the id that load returned, or leave it out.",
            code="not_found",
            field=field,
            status=404,
        )
    if found.thread_id != thread.pk:
        raise Refusal(
            "This id belongs to another thread. Name the thread in save exactly as in load.",
            code="wrong_thread",
            field=field,
            status=409,
        )
    found.thread = thread
    return found


def _closeness(execution: Execution, request: SaveRequest) -> tuple[bool, ...]:
    return (
        not execution.is_saved,
        execution.node_id == request.address.node_id,
        execution.input == request.exchange.input,
        execution.output == request.exchange.output,
    )


def _differ(stored: str, given: str) -> bool:
    """A value that one side lacks contradicts nothing."""
    return bool(stored.strip() and given.strip()) and stored.strip() != given.strip()
