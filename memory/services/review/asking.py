"""Asking the review model from a job, within the day's cap."""

from django.conf import settings

from memory.engine.review.answers import Verdict, read_verdict
from memory.engine.review.prompt import Case, turn_lines
from memory.engine.snapshot import Message
from memory.engine.values import gettext_noop
from memory.models.jobs import Job
from memory.models.projects import Project
from memory.providers.chat import Completion
from memory.providers.endpoint import Endpoint
from memory.providers.http import OutgoingError
from memory.providers.rejections import Rejection
from memory.services.jobs.queue import RetryLater, report_progress
from memory.services.projects.asking import ask_for_json, is_under_way
from memory.services.projects.endpoints import Purpose, endpoint_for
from memory.services.review import spending

NO_MODEL = gettext_noop("No model is set for reviews. Choose one under Settings, Models.")
_UNUSABLE = gettext_noop("The model answered, but not with a list of findings. Try a larger model.")
_RETRY_SECONDS = (10, 60, 300)
_ANSWER_TOKENS = 1000
_TEST_SECONDS = 25
_SAMPLE_TURN = (Message("user", "Book me for Friday at 2 pm."), Message("assistant", "Booked for Thursday at 4 pm!"))


class CapReached(Exception):
    """The project has had as many reviews as it allows today."""


def ask_for_verdict(job: Job, project: Project, case: Case, *, cap: int) -> tuple[Verdict, str]:
    """With the model's name. Raises RetryLater while a failure may still pass, and then OutgoingError."""
    if (endpoint := endpoint_for(project.pk, Purpose.AGENT)) is None:
        raise OutgoingError(NO_MODEL)
    failures = job.progress.get("failures", 0)
    # A turn counts once, however often it has to be tried.
    if not (failures or is_under_way(job, case.messages)) and not spending.take_review(project, cap):
        raise CapReached
    try:
        answer = _ask(endpoint, case, settings.SLM_TIMEOUT_SECONDS, job)
    except OutgoingError as error:
        if error.retryable and failures < len(_RETRY_SECONDS):
            report_progress(job, failures=failures + 1)
            asked_to_wait = error.retry_after if isinstance(error, Rejection) else 0
            raise RetryLater(max(_RETRY_SECONDS[failures], asked_to_wait), str(error)) from None
        # A refused request costs nothing, and a wrong key should not use up the day.
        if isinstance(error, Rejection):
            spending.give_back_review(project)
        raise
    spending.count_tokens(project, answer.input_tokens + answer.output_tokens)
    return _verdict(answer, case), endpoint.model


def try_review_model(endpoint: Endpoint) -> str:
    """What the model says is wrong with a made-up turn that books the wrong day."""
    case = Case("{}", turn_lines(1, _SAMPLE_TURN, ()), (), ())
    for fault in _verdict(_ask(endpoint, case, _TEST_SECONDS), case).findings:
        return str(fault.details["reason"])
    raise OutgoingError(gettext_noop("The model answered, but it missed a plain fault. Try a larger model."))


def _ask(endpoint: Endpoint, case: Case, timeout: float, job: Job | None = None) -> Completion:
    return ask_for_json(
        endpoint, case.messages, schema=case.schema, max_tokens=_ANSWER_TOKENS, timeout=timeout, job=job
    )


def _verdict(answer: Completion, case: Case) -> Verdict:
    if (verdict := read_verdict(answer.text, case)) is None:
        raise OutgoingError(_UNUSABLE)
    return verdict
