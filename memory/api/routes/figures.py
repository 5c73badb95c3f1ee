"""Figures, findings and outcomes."""

from datetime import datetime
from typing import Annotated

import msgspec
from django.db.models import QuerySet

from memory.api.calls import Call
from memory.api.operations import Routes
from memory.engine.agents.report_settings import Outcome, report_settings
from memory.engine.requests.filters import Filters
from memory.engine.requests.readers import Labels, Text, choice_field
from memory.engine.requests.shapes import Link, Member, member, render, shape
from memory.engine.values import JsonObject
from memory.models.findings import Finding
from memory.services.findings.recording import finding_json
from memory.services.reports import figures, outcomes
from memory.services.reports.listing import filter_executions, filter_findings

api = Routes(tag="Figures", permission="read")
manage = Routes(tag="Figures", permission="manage")
FIGURES = shape(
    key=str | None,
    **dict.fromkeys(("executions", "threads", "handoffs"), int),
    withheld=member(int, "Drafts that the gate stopped for a finding."),
    findings=member(dict[str, int], "By code. Dismissed and muted ones are left out."),
    outcomes=member(dict[str, int], "By name."),
    tokens=member(int, source="all_tokens"),
    cost=member(float | None, "In US dollars. Null where no price is known.", source="known_cost"),
    unpriced=member(int, "Turns whose tokens have no known price, and so are not in `cost`."),
)


def _in_words(name: str) -> Member:
    return member(str, source=lambda row: finding_json(row)[name])


FINDING_ROW = shape(
    id=member(int, source="pk"),
    **dict.fromkeys(("code", "severity", "source", "status"), str),
    **{name: _in_words(name) for name in ("title", "message", "fix")},
    tool=str | None,
    evidence=list[JsonObject],
    at=datetime,
    threadId=member(str | None, source="thread.external_id"),
    executionId=member(str, source="execution.public_id"),
    turn=member(int, source="execution.turn"),
    url=member(Link, source="execution.get_absolute_url"),
)
OUTCOME = shape(id=str, name=str, tools=list[str])


@api.get("stats", shape(results=[FIGURES]))
def get_stats(call: Call, filters: Filters, group_by: Annotated[str, choice_field(*figures.GROUPS)]) -> JsonObject:
    """Count what the filters select.

    Days and months are those of the project's time zone. With no `groupBy` there is one result."""
    project, turns = call.project, filter_executions(call.project, filters)
    rows = figures.grouped(project, turns, group_by) if group_by else [figures.total(project, turns)]
    return {"results": render([FIGURES], rows)}


@api.get("findings", FINDING_ROW, paged_by="at")
def list_findings(call: Call, filters: Filters) -> QuerySet[Finding]:
    """List findings, newest first."""
    return filter_findings(call.project, filters).prefetch_related("thread", "execution__thread__project")


@manage.get("outcomes", shape(results=[OUTCOME]))
def list_outcomes(call: Call) -> JsonObject:
    """List the project's outcomes."""
    return {"results": msgspec.to_builtins(report_settings(call.project.report).outcomes), "next": None}


@manage.post("outcomes", OUTCOME, example={"name": "Agendamentos", "tools": ["create_booking"]})
def add_outcome(
    call: Call, name: Text, tools: Annotated[Labels, "Their successful calls count, past ones too."]
) -> Outcome:
    """Add an outcome."""
    return outcomes.save_outcome(project=call.project, name=name, tools=tools, actor=call.actor)


@manage.delete("outcomes/<str:id>", shape(deleted=bool), example={"id": "Agendamentos"})
def delete_outcome(call: Call, id: str) -> JsonObject:
    """Delete an outcome."""
    outcomes.delete_outcome(project=call.project, outcome_id=id, actor=call.actor)
    return {"deleted": True}
