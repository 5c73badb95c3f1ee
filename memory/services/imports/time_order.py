"""Puts an imported turn in its place in time, and knows it again when its file is imported a second time."""

from datetime import timedelta

from django.db.models import F, Min, QuerySet

from memory.engine.requests.turns import SaveRequest
from memory.engine.values import JsonObject, iso
from memory.formats.imports.turns import MESSAGE_ID_PREFIX
from memory.models.executions import Execution
from memory.models.projects import Project

# The mark, in a turn's metadata, of a time that says only where the turn belongs.
ESTIMATED = "timeEstimated"
_STEP = timedelta(milliseconds=1)
_BEFORE_THE_FIRST = timedelta(hours=1)


def id_from_earlier_import(project: Project, request: SaveRequest) -> str | None:
    """A turn's id comes from its time as the file writes it. Another file may write the same moment another way."""
    address = request.address
    if not (request.at and address.message_id.startswith(MESSAGE_ID_PREFIX)):
        return None
    repetition = address.message_id.rpartition("-")[2]
    same = _turns_of(project, request).filter(
        at=request.at,
        input=request.exchange.input,
        message_id__startswith=MESSAGE_ID_PREFIX,
        message_id__endswith=f"-{repetition}",
    )
    # Turns that begin with different messages can have the same input, when they have none.
    same = same if request.exchange.input else same.filter(output=request.exchange.output)
    found = same.values_list("message_id", flat=True).first()
    return found if found and found != address.message_id and not _is_stored(project, request) else None


def estimated_time(project: Project, request: SaveRequest, *, previous_id: str | None) -> JsonObject:
    """The fields to add to a turn that has no time, where the time of its import would make it the newest.

    It goes right after the turn that precedes it in its file. The first goes before all that has a real time.
    """
    if request.at or not request.address.message_id.startswith(MESSAGE_ID_PREFIX) or _is_stored(project, request):
        return {}
    turns = _turns_of(project, request)
    if previous_id:
        imported = turns.filter(message_id__startswith=MESSAGE_ID_PREFIX).select_related("thread").order_by("-turn")
        previous = imported.filter(message_id=previous_id).first() or imported.first()
        if previous and previous.at >= previous.thread.last_active_at:
            return {}
        at = previous.at + _STEP if previous else None
    if not previous_id or at is None:
        dated = turns.exclude(message_id__startswith=MESSAGE_ID_PREFIX, saved_at=F("at"))
        earliest = dated.aggregate(at=Min("at"))["at"]
        at = earliest and earliest - _BEFORE_THE_FIRST
    return {"at": iso(at), "metadata": {**request.extras.get("metadata", {}), ESTIMATED: True}} if at else {}


def has_real_time(execution: Execution) -> bool:
    metadata = execution.extras.get("metadata")
    return execution.at != execution.saved_at and not (isinstance(metadata, dict) and metadata.get(ESTIMATED))


def _turns_of(project: Project, request: SaveRequest) -> QuerySet[Execution]:
    return Execution.objects.filter(project=project, thread__project=project, thread__key=request.address.thread.key)


def _is_stored(project: Project, request: SaveRequest) -> bool:
    return _turns_of(project, request).filter(message_id=request.address.message_id).exists()
