"""Reruns and test cases."""

from datetime import datetime
from typing import Annotated

from django.db.models import QuerySet
from django.http import HttpResponse
from django.shortcuts import get_object_or_404

from memory.api.calls import Call
from memory.api.endpoints import reply
from memory.api.operations import Routes
from memory.api.routes.transfer import JOB
from memory.engine.agents.versions import MAX_PROMPT_CHARS
from memory.engine.errors import Refusal
from memory.engine.requests.declaring import Field
from memory.engine.requests.readers import Object, Text, limit_field
from memory.engine.requests.shapes import member, render, shape
from memory.engine.values import Json, JsonObject, as_text
from memory.models.cases import KeptCase
from memory.services.reports.audit_payload import get_execution
from memory.services.reruns import cases, running

api = Routes(tag="Reruns and test cases", permission="manage")
CASE = shape(
    id=int,
    name=str,
    executionId=member(str | None, "Null once retention has deleted the turn.", source="execution.public_id"),
    expect=JsonObject,
    verdict=member(str, "Of the latest run, or else of the original turn.", enum=["passed", "failed", "diverged"]),
    change=member(str | None, enum=["fixed", "broken", "failing", "passing", None]),
    lastRun=member(JsonObject | None, source=lambda case: case.last_run and running.worded(case.last_run) or None),
    createdAt=datetime,
)


def _read_prompt(value: Json, field: str) -> str:
    if len(prompt := as_text(value or "")) > MAX_PROMPT_CHARS:
        raise Refusal(f"{field} is longer than {MAX_PROMPT_CHARS:,} characters.", field=field)
    return prompt


_Prompt = Annotated[str, Field(_read_prompt), "The context goes where `{{ memory }}` is, or else at the end."]
_Model = Annotated[Text, "Another model at the same address."]


def _accepted(call: Call, job_id: object) -> HttpResponse:
    return reply(render(JOB, call.project.jobs.get(pk=str(job_id)), call.origin) | {"warnings": call.warnings}, 202)


@api.post("executions/<str:id>/rerun", JOB, status=202, example={"runs": 1})
def rerun(
    call: Call,
    id: str,
    system_prompt: _Prompt,
    model: _Model,
    settings: Annotated[Object, "Memory settings to build the context again with."],
    runs: Annotated[int, limit_field(1, running.MAX_RUNS)],
) -> HttpResponse:
    """Have a model answer a turn again.

    No tool runs, and nothing is stored. Follow the job, which gains `runs`."""
    execution = get_execution(call.project, id)
    return _accepted(
        call, running.start_rerun(execution=execution, prompt=system_prompt, model=model, settings=settings, runs=runs)
    )


@api.get("test-cases", CASE, paged_by="created_at", name="cases")
def list_cases(call: Call) -> QuerySet[KeptCase]:
    """List the test cases."""
    return call.project.cases.defer("recording").prefetch_related("execution")


@api.post("test-cases", CASE)
def add_case(
    call: Call,
    execution_id: Text,
    expect: Annotated[
        Object,
        "Any of `noFinding`, `tool` with `values`, `replyHas` and `replyLacks`. By default, from the turn's findings.",
    ],
) -> KeptCase:
    """Keep a turn as a test case."""
    execution = get_execution(call.project, execution_id)
    return cases.keep_case(execution=execution, expect=cases.read_expect(expect) if expect else None, actor=call.actor)


@api.post("test-cases/run", JOB, status=202, name="runcases", example={})
def run_cases(call: Call, system_prompt: _Prompt, model: _Model) -> HttpResponse:
    """Run every test case.

    With no prompt, each agent's latest is tried. Follow the job, which gains `results`."""
    return _accepted(call, cases.start_cases(project=call.project, prompt=system_prompt, model=model))


@api.delete("test-cases/<int:id>", shape(deleted=bool), name="case")
def delete_case(call: Call, id: int) -> JsonObject:
    """Delete a test case."""
    cases.delete_case(case=get_object_or_404(call.project.cases, pk=id), actor=call.actor)
    return {"deleted": True}
