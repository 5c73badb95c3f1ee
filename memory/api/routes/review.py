"""Marking a turn as faulty, and having a model review it."""

from datetime import datetime
from typing import Annotated

from memory.api.calls import Call
from memory.api.operations import Routes
from memory.engine.requests.declaring import Field
from memory.engine.requests.readers import read_as_text
from memory.engine.requests.shapes import member, shape
from memory.engine.values import JsonObject
from memory.models.executions import Execution
from memory.models.findings import Finding
from memory.models.reviews import Review
from memory.services.findings.wording import finding_json
from memory.services.reports.audit_payload import FINDING, get_execution
from memory.services.review import marks, reviewing

api = Routes(tag="Review", permission="manage")
FINDINGS = shape(findings=member([FINDING], "All of the execution's findings."))
REVIEW = shape(
    status=member(str, enum=["none", "waiting", "done", "failed"]),
    at=datetime | None,
    model=str | None,
    error=str | None,
    dropped=member(int, "How many of the model's findings quoted words that are not in the turn."),
    findings=member([FINDING], "Those whose `source` is `model`."),
)


@api.post("executions/<str:id>/mark", FINDINGS, example={"note": "It booked the wrong dentist."})
def mark_faulty(
    call: Call, id: str, note: Annotated[str, Field(read_as_text, required=True), "What went wrong."]
) -> JsonObject:
    """Mark a turn as faulty.

    Marking it again replaces the note."""
    execution = get_execution(call.project, id)
    marks.mark_faulty(execution=execution, note=note, actor=call.actor)
    return {"findings": _findings(execution)}


@api.delete("executions/<str:id>/mark", FINDINGS)
def take_mark_back(call: Call, id: str) -> JsonObject:
    """Take a turn's mark back."""
    execution = get_execution(call.project, id)
    marks.take_mark_back(execution=execution, actor=call.actor)
    return {"findings": _findings(execution)}


@api.post("executions/<str:id>/review", REVIEW, example={})
def request_review(call: Call, id: str) -> JsonObject:
    """Ask for a model's review of a turn.

    A job does the work, and a GET of this address gives its result. It is a 409 if the project's review is off or
    the day's reviews are used up."""
    reviewing.request_review(execution=get_execution(call.project, id), actor=call.actor)
    return get_review(call, id)


@api.get("executions/<str:id>/review", REVIEW)
def get_review(call: Call, id: str) -> JsonObject:
    """Get the latest review of a turn."""
    execution = get_execution(call.project, id)
    # The job is looked for first: it stores its review before it ends.
    is_waiting = reviewing.waiting_review(execution) is not None
    last = Review.objects.filter(pk=execution.pk).first()
    return {
        "status": "waiting" if is_waiting else "none" if last is None else "failed" if last.error else "done",
        "at": last and last.at,
        "model": last and last.model,
        "error": last and last.error_text,
        "dropped": last.dropped if last else 0,
        "findings": _findings(execution, source=Finding.Source.MODEL),
    }


def _findings(execution: Execution, **filters: str) -> list[JsonObject]:
    return [finding_json(row) for row in execution.findings.filter(**filters).order_by("pk")]
