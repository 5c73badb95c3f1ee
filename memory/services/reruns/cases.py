"""Test cases: keeping a turn with what should happen in it, and running them all."""

from uuid import UUID

import msgspec

from memory.engine.agents.report_settings import report_settings
from memory.engine.agents.rerun import Expect, Recording, fails_a_case, unmet
from memory.engine.agents.usage import Share
from memory.engine.errors import Refusal
from memory.engine.findings.catalog import CHECKS
from memory.engine.values import Json, clip, compact, gettext_noop
from memory.models.cases import KeptCase
from memory.models.executions import Execution
from memory.models.jobs import Job
from memory.models.projects import Project
from memory.providers.http import OutgoingError
from memory.services.agents.pricing import cost_of
from memory.services.jobs.queue import RetryLater, enqueue, handler, report_progress
from memory.services.projects.audit import Area, audit
from memory.services.reruns.recordings import record
from memory.services.reruns.running import answer, check_model, retry_or_fail
from memory.services.store.transactions import write_transaction
from memory.services.threads.locking import lock_thread_by_id

CASES_JOB = "run_cases"
MAX_CASES = 500
_FULL = gettext_noop("The project has as many test cases as it may. Delete one first.")
# For the estimate: a turn with a tool takes two calls to the model.
_CALLS_A_CASE, _TOKENS_A_REPLY = 2, 150


def read_expect(given: Json) -> Expect:
    if isinstance(given, dict) and isinstance(given.get("noFinding"), str):
        given = given | {"noFinding": [given["noFinding"]]}
    try:
        expect = msgspec.convert(given, Expect)
    except msgspec.ValidationError as error:
        raise Refusal(
            f"expect takes noFinding, tool, values, replyHas and replyLacks: {error}.", field="expect"
        ) from None
    if unknown := [code for code in expect.no_finding if code not in CHECKS]:
        raise Refusal(f"noFinding takes the codes of findings, and not {clip(unknown[0], 60)}.", field="expect")
    return expect


def keep_case(*, execution: Execution, expect: Expect | None, actor: str) -> KeptCase:
    """With no expectation, the turn's findings must go. A turn that has none must go on making its action."""
    project, recording = execution.thread.project, record(execution, {})
    findings = [row.as_record() for row in execution.findings.exclude(status="dismissed")]
    codes = [f.code for f in findings if (CHECKS[f.code].rule or f.code == "rule_broken") and f.code != "tool_failed"]
    actions = [call.past.name for call in recording.own_calls if call.past.kind == "side_effect"]
    expect = expect or Expect(no_finding=tuple(dict.fromkeys(codes)), tool="" if codes else next(iter(actions), ""))
    has_failed = unmet(expect, execution.draft, recording.own_calls, codes) or any(map(fails_a_case, findings))
    # The lock keeps an erasure from passing between the reading and the keeping.
    with lock_thread_by_id(execution.thread_id) as writer:
        if project.cases.count() >= MAX_CASES:
            raise Refusal(_FULL, code="too_many_cases", status=409)
        contact = execution.contact or writer.thread.contact
        audit(project, actor, Area.SETTINGS, gettext_noop("Kept a turn as a test case"))
        return project.cases.create(
            execution=execution,
            thread_external_id=writer.thread.external_id,
            contact_external_id=contact.external_id if contact else "",
            agent_name=execution.agent_version.name if execution.agent_version else "",
            name=clip(" ".join(execution.input.split()), 200),
            verdict="failed" if has_failed else "passed",
            expect=msgspec.to_builtins(expect),
            recording=msgspec.to_builtins(recording),
        )


def change_case(*, case: KeptCase, name: str, expect: Expect) -> None:
    with write_transaction():
        KeptCase.objects.filter(pk=case.pk).update(name=name, expect=msgspec.to_builtins(expect))


def delete_case(*, case: KeptCase, actor: str) -> None:
    with write_transaction():
        audit(case.project, actor, Area.SETTINGS, gettext_noop("Deleted a test case"))
        case.delete()


def latest_prompt(project: Project, agent_name: str | None = None) -> str:
    versions = project.agent_versions.exclude(prompt="", template="").order_by("-pk")
    version = (versions if agent_name is None else versions.filter(name=agent_name)).first()
    return version.template or version.prompt if version else ""


def estimate(project: Project, *, prompt: str, model: str) -> tuple[int, float | None]:
    """The tokens that running all cases would take, and their price in US dollars."""
    recordings = project.cases.values_list("recording", flat=True).iterator(20)
    sizes = [
        len(prompt or kept["prompt"]) + len(compact([kept["context"], kept["input"], kept["tools"]]))
        for kept in recordings
    ]
    share = Share(model, _CALLS_A_CASE * sum(sizes) // 4, _TOKENS_A_REPLY * len(sizes), 0, None)
    return share.prompt + share.completion, cost_of(share, report_settings(project.report).prices)


def start_cases(*, project: Project, prompt: str, model: str) -> UUID:
    if cases := list(project.cases.order_by("pk").values_list("pk", flat=True)):
        check_model(project)
    return enqueue(CASES_JOB, project=project, payload={"cases": cases, "prompt": prompt, "model": model})


def run_case(case: KeptCase, *, prompt: str, model: str) -> None:
    """With no prompt, the agent's latest is tried."""
    recording, expect = msgspec.convert(case.recording, Recording), msgspec.convert(case.expect, Expect)
    prompt = prompt or latest_prompt(case.project, case.agent_name)
    case.last_run = answer(case.project, recording, prompt=prompt, model=model, expect=expect)
    case.earlier_verdict, case.verdict = case.verdict, case.last_run["verdict"]
    with write_transaction():
        changed = {name: getattr(case, name) for name in ("last_run", "verdict", "earlier_verdict")}
        KeptCase.objects.filter(pk=case.pk).update(**changed)


@handler(CASES_JOB)
def run_cases(job: Job) -> None:
    """One case at each run of the job. Its progress holds no one's words."""
    asked, done, results = job.payload, job.progress.get("done", 0), job.progress.get("results", [])
    for case in KeptCase.objects.filter(pk__in=asked["cases"][done : done + 1]):
        try:
            run_case(case, prompt=asked["prompt"], model=asked["model"])
        except OutgoingError as error:
            raise retry_or_fail(job, error) from None
        results = [*results, {"id": case.pk, "verdict": case.verdict, "change": case.change}]
    total = len(asked["cases"])
    report_progress(job, done=min(done + 1, total), total=total, results=results, failures=0)
    if done + 1 < total:
        raise RetryLater(0)
