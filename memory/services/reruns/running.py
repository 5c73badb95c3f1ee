"""Having a model answer a past turn again."""

from dataclasses import replace
from functools import partial
from uuid import UUID

from django.conf import settings as server
from django.utils.translation import gettext

from memory.engine.agents.rerun import Expect, Recording, run_again
from memory.engine.errors import Refusal
from memory.engine.findings import TITLES, describe
from memory.engine.records import Finding
from memory.engine.review.rules import read_rules
from memory.engine.values import JsonObject, gettext_noop
from memory.models.executions import Execution
from memory.models.jobs import Job
from memory.models.projects import Project
from memory.providers.chat import answer_with_tools
from memory.providers.http import OutgoingError
from memory.services.jobs.queue import RetryLater, enqueue, handler, report_progress
from memory.services.projects.endpoints import Purpose, endpoint_for, model_name
from memory.services.reruns.recordings import record

RERUN_JOB = "rerun"
MAX_RUNS = 5
_RETRIES = 2
_NO_MODEL = gettext_noop("No model is set for reruns. Choose one under Settings, Models.")


def check_model(project: Project) -> None:
    if model_name(project.pk, Purpose.AGENT) is None:
        raise Refusal(_NO_MODEL, code="no_model", status=409)


def start_rerun(*, execution: Execution, prompt: str, model: str, settings: JsonObject, runs: int) -> UUID:
    check_model(execution.thread.project)
    record(execution, settings)  # What cannot be run again is refused now, and not by the job.
    payload = {"execution": execution.pk, "prompt": prompt, "model": model, "settings": settings, "runs": runs}
    return enqueue(RERUN_JOB, thread=execution.thread, payload=payload)


@handler(RERUN_JOB)
def rerun(job: Job) -> None:
    """One answer at each run of the job, so that the page shows each as it comes."""
    asked, runs = job.payload, job.progress.get("runs", [])
    for execution in Execution.objects.filter(pk=asked["execution"]).select_related("thread__project"):
        recording = record(execution, asked["settings"])
        try:
            runs = [*runs, answer(execution.thread.project, recording, prompt=asked["prompt"], model=asked["model"])]
        except OutgoingError as error:
            raise retry_or_fail(job, error) from None
        report_progress(job, runs=runs, done=len(runs), total=asked["runs"], failures=0)
        if len(runs) < asked["runs"]:
            raise RetryLater(0)


def answer(
    project: Project, recording: Recording, *, prompt: str, model: str, expect: Expect | None = None
) -> JsonObject:
    if (endpoint := endpoint_for(project.pk, Purpose.AGENT)) is None:
        raise OutgoingError(_NO_MODEL)
    if endpoint.workspace:
        raise OutgoingError(gettext_noop("A Tess agent cannot be given tools, so reruns need another model."))
    ask = partial(
        answer_with_tools, replace(endpoint, model=model or endpoint.model), timeout=server.SLM_TIMEOUT_SECONDS
    )
    run = run_again(
        replace(recording, prompt=prompt or recording.prompt), ask, rules=read_rules(project.rules), expect=expect
    )
    findings = [{"code": f.code, "severity": f.severity, "tool": f.tool, "details": f.details} for f in run.findings]
    return {
        "output": run.output,
        "toolCalls": run.calls,
        "findings": findings,
        "unmet": run.unmet,
        "verdict": run.verdict,
    }


def worded(run: JsonObject) -> JsonObject:
    """With its findings in the reader's language."""
    findings = []
    for found in run["findings"]:
        message = describe(Finding(found["code"], found["severity"], found["tool"], found["details"], ()), gettext)[0]
        findings.append(
            {
                "code": found["code"],
                "severity": found["severity"],
                "title": gettext(TITLES[found["code"]]),
                "message": message,
            }
        )
    return run | {"findings": findings}


def retry_or_fail(job: Job, error: OutgoingError) -> Exception:
    failures = job.progress.get("failures", 0) + 1
    report_progress(job, failures=failures, error=error.message, details=error.details)
    if error.retryable and failures <= _RETRIES:
        return RetryLater(max(5 * failures, error.retry_after), str(error))
    return Refusal(str(error), code="model_failed")
