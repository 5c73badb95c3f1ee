"""What a rule would have found last week. A trial raises no finding."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import timedelta

import msgspec
from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone

from memory.engine import measures
from memory.engine.review.rules import Rule, broken_rules, is_same_tool
from memory.engine.review.settings import review_settings
from memory.engine.snapshot import Message
from memory.models.executions import Execution
from memory.models.jobs import Job
from memory.models.projects import Project
from memory.models.tool_events import ToolEvent
from memory.providers.http import OutgoingError
from memory.services.findings.history import StoredHistory
from memory.services.jobs.queue import RetryLater, enqueue, handler, report_progress
from memory.services.reports.statistics import Period
from memory.services.review.asking import CapReached, ask_for_verdict
from memory.services.review.cases import case_of
from memory.services.review.reviewing import CAP_REACHED, check_review_possible
from memory.services.threads import totals
from memory.services.threads.snapshots import Span, read_calls

TRIAL_JOB = "try_rule"
# The page waits for the first two, and the project pays for the third.
REPLIES_TRIED = 10_000
CALLING_TURNS_TRIED = 500
MODEL_TURNS_TRIED = 20


@dataclass(frozen=True, slots=True)
class Trial:
    tried: int
    # The executions in which the rule was broken, newest first.
    hits: list[int]
    # Whether the week had more turns than were tried.
    is_partial: bool
    is_running: bool = False
    error: OutgoingError | None = None


def recent_tools(project: Project) -> list[str]:
    totals.catch_up(project)
    return sorted(tally.label for tally in Period(project, 90).top(measures.TOOL, 500))


def trial_of(project: Project, rule: Rule) -> Trial | None:
    """None for a sentence that the model has not been asked to try."""
    if rule.kind == "sentence":
        job = _trial_jobs(project, rule).order_by("-created_at").first()
        return _model_trial(job) if job else None
    outcomes, most = (_try_replies, REPLIES_TRIED) if rule.kind == "never_says" else (_try_calls, CALLING_TURNS_TRIED)
    tried = list(outcomes(project, rule, most + 1))
    return Trial(min(len(tried), most), [pk for pk, is_broken in tried[:most] if is_broken], len(tried) > most)


def start_model_trial(*, project: Project, rule: Rule) -> None:
    """The model reads a few turns, spread evenly over the week's."""
    check_review_possible(project)
    if not _trial_jobs(project, rule).filter(status__in=[Job.Status.PENDING, Job.Status.RUNNING]).exists():
        turns = list(_last_week(project).values_list("pk", flat=True)[:REPLIES_TRIED])
        count = min(len(turns), MODEL_TURNS_TRIED)
        chosen = [turns[step * len(turns) // count] for step in range(count)]
        payload = {"rule": msgspec.to_builtins(rule), "turns": chosen, "isPartial": len(turns) > count}
        enqueue(TRIAL_JOB, key=_trial_key(project, rule), project=project, payload=payload)


@handler(TRIAL_JOB)
def try_sentence(job: Job) -> None:
    """One turn at each run, so that other jobs get their turn. Progress holds row numbers, and no one's words."""
    done, hits, turns = job.progress.get("done", 0), job.progress.get("hits", []), job.payload["turns"]
    rule = msgspec.convert(job.payload["rule"], Rule)
    for execution in Execution.objects.filter(pk__in=turns[done : done + 1]).select_related("thread__project"):
        project = execution.thread.project
        if not (settings := review_settings(project.review)).enabled:
            return
        if case := case_of(execution, [rule]):
            try:
                verdict, _ = ask_for_verdict(job, project, replace(case, codes=()), cap=settings.daily_cap)
            except CapReached:
                return report_progress(job, error=CAP_REACHED)
            except OutgoingError as error:
                return report_progress(job, error=error.message, details=error.details)
            hits = [*hits, execution.pk] if verdict.findings else hits
    report_progress(job, done=min(done + 1, len(turns)), hits=hits, failures=0)
    if done + 1 < len(turns):
        raise RetryLater(0)


def _last_week(project: Project) -> QuerySet[Execution]:
    since = timezone.now() - timedelta(days=7)
    return Execution.objects.filter(project=project, at__gte=since).exclude(saved_at=None).order_by("-at", "-pk")


def _try_replies(project: Project, rule: Rule, most: int) -> Iterator[tuple[int, bool]]:
    for pk, output, listed in _last_week(project).values_list("pk", "output", "message_list")[:most].iterator():
        messages = [Message(*message) for message in listed] or [Message("assistant", output)]
        reply = "\n".join(message.text for message in messages if message.role == "assistant")
        yield pk, bool(broken_rules([rule], turn=0, reply=reply, calls=(), earlier=tuple))


def _try_calls(project: Project, rule: Rule, most: int) -> Iterator[tuple[int, bool]]:
    names = [rule.tool, *(name for name in recent_tools(project) if is_same_tool(rule.tool, name))]
    calling = _last_week(project).filter(Exists(ToolEvent.objects.filter(execution=OuterRef("pk"), name__in=names)))
    for execution in calling.select_related("thread").only("turn", "at", "loaded_at", "thread")[:most]:
        thread, turn = execution.thread, execution.turn
        thread.project = project
        calls = read_calls(Span(thread, thread.revision, turn, turn + 1), with_evidence=0)
        broken = broken_rules([rule], turn=turn, reply="", calls=calls, earlier=StoredHistory(execution).calls)
        yield execution.pk, bool(broken)


def _trial_key(project: Project, rule: Rule) -> str:
    return f"{project.pk}:{hashlib.sha256(rule.text.encode()).hexdigest()}"


def _trial_jobs(project: Project, rule: Rule) -> QuerySet[Job]:
    return project.jobs.filter(kind=TRIAL_JOB, key=_trial_key(project, rule))


def _model_trial(job: Job) -> Trial:
    progress, is_running = job.progress, job.status in (Job.Status.PENDING, Job.Status.RUNNING)
    message = progress.get("error") or (job.error if job.status == Job.Status.FAILED else "")
    error = OutgoingError(message, **progress.get("details", {})) if message else None
    done = progress.get("done", 0)
    is_partial = job.payload["isPartial"] or done < len(job.payload["turns"])
    return Trial(done, progress.get("hits", []), is_partial, is_running, error)
