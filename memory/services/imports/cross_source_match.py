"""Recognises one turn in two sources: n8n's chat memory has no run ids, and its executions have no row ids."""

from datetime import datetime, timedelta

from django.db.models import QuerySet

from memory.engine.records import Exchange
from memory.engine.requests.turns import SaveRequest
from memory.formats.imports.turns import MESSAGE_ID_PREFIX
from memory.models.executions import Execution
from memory.models.projects import Project
from memory.models.tool_events import ToolEvent
from memory.services.imports.time_order import has_real_time
from memory.services.store.transactions import write_transaction

_SAME_TURN_WITHIN = timedelta(hours=1)
_CANDIDATES = 200


def link_to_other_source(project: Project, request: SaveRequest) -> None:
    """Gives the request's id to the same turn from the other source, so that the save merges into it.

    A turn that has both ids is never matched again, so an exchange that was said twice stays two turns.
    """
    address, exchange = request.address, request.exchange
    if request.id or bool(address.run_id) == bool(address.message_id) or not (exchange.input and exchange.output):
        return
    thread = Execution.objects.filter(thread__project=project, thread__key=address.thread.key)
    same_words = thread.filter(input=exchange.input, output=exchange.output, loaded_at=None)
    if address.run_id:
        own_id = {"run_id": address.run_id}
        others = same_words.filter(run_id="", message_id__startswith=MESSAGE_ID_PREFIX)
    else:
        own_id = {"message_id": address.message_id}
        others = same_words.filter(message_id="").exclude(run_id="")
    same_turn = _same_turn_among(others, request)
    if same_turn and not thread.filter(**own_id).exists():
        with write_transaction():
            others.filter(pk=same_turn).update(**own_id)


def _same_turn_among(others: QuerySet[Execution], request: SaveRequest) -> int | None:
    found = others.order_by("turn").only("at", "saved_at", "extras")[:_CANDIDATES]
    timely = [execution.pk for execution in found if _may_be_simultaneous(request.at, execution)]
    return _by_call_ids(timely, request.exchange) if timely else None


def _may_be_simultaneous(given: datetime | None, stored: Execution) -> bool:
    """A turn that came with no time happened some time before its import."""
    if given is None:
        return True
    return abs(stored.at - given) < _SAME_TURN_WITHIN if has_real_time(stored) else given <= (stored.saved_at or given)


def _by_call_ids(candidates: list[int], exchange: Exchange) -> int | None:
    """The turn that shares a call, or else the oldest that has no call id to contradict it."""
    call_ids = {call.call_id for call in exchange.calls or () if call.call_id}
    if not call_ids:
        return candidates[0]
    events = ToolEvent.objects.filter(execution__in=candidates).exclude(call_id="")
    stored = list(events.values_list("execution", "call_id"))
    sharing = {pk for pk, call_id in stored if call_id in call_ids}
    fitting = sharing or set(candidates) - {pk for pk, _ in stored}
    return next((pk for pk in candidates if pk in fitting), None)
