"""The model review: turning it on, asking for one turn's, and the job that reads a turn."""

from typing import get_args

import msgspec
from django.db.models import QuerySet
from django.utils import timezone

from memory.engine.errors import Refusal
from memory.engine.review.rules import read_rules
from memory.engine.review.settings import Reason, ReviewSettings, review_settings
from memory.engine.values import gettext_noop
from memory.models.executions import Execution
from memory.models.findings import Finding
from memory.models.jobs import Job
from memory.models.projects import Project
from memory.models.reviews import Review
from memory.providers.http import OutgoingError
from memory.services.findings.recording import add_findings
from memory.services.findings.review_queue import REVIEW_JOB, job_key, queue_review
from memory.services.jobs.queue import RetryLater, handler
from memory.services.projects.audit import Area, audit
from memory.services.projects.endpoints import Purpose, has_model
from memory.services.review import spending
from memory.services.review.asking import NO_MODEL, CapReached, ask_for_verdict
from memory.services.review.cases import case_of
from memory.services.store.transactions import write_transaction
from memory.services.threads.locking import lock_thread_by_id, lock_thread_of, unless_erased

CAP_REACHED = gettext_noop(
    "Today's reviews are used up. An owner can raise the daily cap under Findings, Model review."
)
_WAITS_FOR_TOMORROW = gettext_noop("Today's reviews are used up, so this one waits for tomorrow.")
_OFF = gettext_noop("The model review is off. An owner can turn it on under Findings, Model review.")
_NOTHING_TO_READ = gettext_noop("This turn cannot be reviewed: it was not saved, or the thread has forgotten it.")


def set_review(*, project: Project, settings: ReviewSettings, actor: str) -> None:
    if settings.enabled and not has_model(project.pk, Purpose.AGENT):
        raise Refusal(NO_MODEL, field="enabled")
    if settings.enabled:
        action = gettext_noop("Set the model review to %(percent)s%% of turns, at most %(cap)s a day")
    else:
        action = gettext_noop("Set the model review to off, with %(percent)s%% of turns and at most %(cap)s a day")
    with write_transaction():
        project.review = msgspec.to_builtins(settings)
        project.save(update_fields=["review"])
        # Those that wait for tomorrow may fit a higher cap, and all end at once if the review is off.
        waiting_reviews(project).filter(status=Job.Status.PENDING).update(due_at=timezone.now())
        audit(project, actor, Area.SETTINGS, action, percent=settings.percent, cap=settings.daily_cap)


def check_review_possible(project: Project) -> None:
    settings = review_settings(project.review)
    if not settings.enabled:
        raise Refusal(_OFF, code="review_off", status=409)
    if not has_model(project.pk, Purpose.AGENT):
        raise Refusal(NO_MODEL, code="no_model", status=409)
    if spending.spent_today(project).reviews >= settings.daily_cap:
        raise Refusal(CAP_REACHED, code="review_cap_reached", status=409)


def request_review(*, execution: Execution, actor: str) -> None:
    project = execution.thread.project
    check_review_possible(project)
    if case_of(execution, ()) is None:
        raise Refusal(_NOTHING_TO_READ, code="nothing_to_review", status=409)
    with lock_thread_by_id(execution.thread_id):
        queue_review(execution, "asked")
        action = gettext_noop("Asked for a review of turn %(turn)s in thread #%(thread)s")
        audit(project, actor, Area.FINDING, action, turn=execution.turn, thread=execution.thread_id)


def waiting_reviews(project: Project) -> QuerySet[Job]:
    return project.jobs.filter(kind=REVIEW_JOB, status__in=[Job.Status.PENDING, Job.Status.RUNNING])


def waiting_review(execution: Execution) -> Job | None:
    keys = [job_key(execution, reason) for reason in get_args(Reason)]
    unfinished = Job.objects.filter(thread=execution.thread_id, status__in=[Job.Status.PENDING, Job.Status.RUNNING])
    return unfinished.filter(kind=REVIEW_JOB, key__in=keys).order_by("due_at").first()


@handler(REVIEW_JOB)
def review_turn(job: Job) -> None:
    turn, reason = Execution.objects.filter(pk=job.payload["execution"]), job.payload["reason"]
    if (execution := turn.select_related("thread__project").first()) is None:
        return
    project = execution.thread.project
    settings = review_settings(project.review)
    if not settings.enabled or _is_reviewed(execution, job):
        return
    if (case := case_of(execution, [rule for rule in read_rules(project.rules) if rule.kind == "sentence"])) is None:
        return
    review, verdict = Review(execution=execution, project=project), None
    try:
        verdict, review.model = ask_for_verdict(job, project, case, cap=settings.cap_for(reason))
    except CapReached:
        if reason == "sampled":
            return
        raise RetryLater(spending.seconds_until_tomorrow(project), _WAITS_FOR_TOMORROW) from None
    except OutgoingError as error:
        review.error, review.error_details = error.message, error.details
    with unless_erased(), lock_thread_of(job) as writer:
        # Read again under the lock: retention may have taken the turn meanwhile.
        for execution in turn.select_related("thread__project"):
            if verdict:
                review.found, review.dropped = len(verdict.findings), verdict.dropped
                add_findings(writer, execution, verdict.findings, source=Finding.Source.MODEL)
            review.at = timezone.now()
            review.save()


def _is_reviewed(execution: Execution, job: Job) -> bool:
    """A turn is read once, unless an operator asks again."""
    done = Review.objects.filter(pk=execution.pk, error="")
    return (done.filter(at__gte=job.created_at) if job.payload["reason"] == "asked" else done).exists()
