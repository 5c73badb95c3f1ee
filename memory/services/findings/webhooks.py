"""Sending new findings to a project's webhook: signed, retried, and at most one request every few seconds."""

import hmac
import secrets
from collections import Counter
from datetime import timedelta

from django.conf import settings
from django.db.models import QuerySet
from django.urls import reverse
from django.utils import timezone, translation

from memory.engine.errors import Refusal
from memory.engine.findings import SEVERITY
from memory.engine.findings.check import at_turn
from memory.engine.values import JsonObject, compact, gettext_noop, iso
from memory.models.executions import Execution
from memory.models.findings import Finding, WebhookDelivery
from memory.models.jobs import Job
from memory.models.projects import Project
from memory.models.threads import Thread
from memory.providers.http import OutgoingError, send
from memory.services.findings.wording import finding_json
from memory.services.jobs.queue import RetryLater, enqueue, handler
from memory.services.projects.audit import Area, audit
from memory.services.projects.masking import masker_for
from memory.services.projects.outgoing import may_reach_private
from memory.services.store.crypto import decrypt, encrypt
from memory.services.store.transactions import write_transaction

JOB = "send_findings"
SECONDS_BETWEEN_REQUESTS = 10
LISTED_PER_REQUEST = 20
RETRY_SECONDS = (10, 30, 120, 600, 1800, 3600)
_COUNTED_PER_REQUEST = 2000
# Shorter than the pause between requests, so that two never overlap.
_TIMEOUT_SECONDS = 8
_KEPT_DELIVERIES = 20
Outcome = WebhookDelivery.Outcome


def queue_delivery(project: Project) -> None:
    job_id = enqueue(JOB, key=project.pk, project=project)
    # A new finding does not wait out the pause that older ones have earned.
    Job.objects.filter(pk=job_id, attempts__gt=0).update(due_at=timezone.now())


def alerts_state(project: Project) -> str:
    """By the latest request to the address: working, failing or untested. Empty while there is no address."""
    if not project.webhook_url:
        return ""
    outcome = recent_deliveries(project).exclude(outcome=Outcome.SENDING).values_list("outcome", flat=True).first()
    return "untested" if outcome is None else "working" if outcome == Outcome.DELIVERED else "failing"


def set_webhook(project: Project, url: str, *, actor: str, new_secret: bool = False) -> str:
    """Sets the address, or turns the webhook off with "". Returns the secret if one was made."""
    secret = f"whsec_{secrets.token_urlsafe(32)}" if url and (new_secret or not project.webhook_url) else ""
    has_moved, project.webhook_url = url != project.webhook_url, url
    if secret or not url:
        project.webhook_secret_encrypted = encrypt(secret)
    if not url:
        action = gettext_noop("Turned the findings webhook off")
    elif new_secret:
        action = gettext_noop("Replaced the findings webhook's secret")
    else:
        action = gettext_noop("Set the findings webhook's address")
    with write_transaction():
        project.save(update_fields=["webhook_url", "webhook_secret_encrypted"])
        if not url:
            _waiting(project).update(awaits_webhook=False)
        if has_moved:
            recent_deliveries(project).delete()
        # What failed before this change need not wait out its pause.
        recent_deliveries(project).filter(outcome=Outcome.RETRYING).update(outcome=Outcome.FAILED)
        Job.objects.filter(kind=JOB, project=project, status=Job.Status.PENDING).update(due_at=timezone.now())
        audit(project, actor, Area.SETTINGS, action)
    return secret


def sample_payload(project: Project) -> JsonObject:
    """A made-up finding in the real shape, to build a workflow on."""
    at, tool = timezone.now(), "create_booking"
    execution = Execution(thread=Thread(pk=0, project=project, external_id="test"), turn=1)
    row = Finding(execution=execution, at=at, code="tool_failed", severity=SEVERITY["tool_failed"], tool=tool)
    row.details, row.evidence = {"error": "This is a test."}, [at_turn(1, "call", tool=tool, position=0)]
    entry = _entry(project, row) | {"url": _site() + reverse("findings", args=[project.slug])}
    return {"event": "test", "project": project.slug, "findings": [entry], "notListed": {}}


def send_test(project: Project, url: str) -> WebhookDelivery:
    """Only a test of the saved address goes in the log."""
    delivery = WebhookDelivery(project=project, at=timezone.now(), findings=0)
    _post(project, url, delivery, sample_payload(project))
    delivery.outcome = Outcome.FAILED if delivery.error else Outcome.DELIVERED
    if url == project.webhook_url:
        with write_transaction():
            _log(delivery)
    return delivery


def sign(secret: str, timestamp: str, body: bytes) -> str:
    return "sha256=" + hmac.digest(secret.encode(), timestamp.encode() + b"." + body, "sha256").hex()


def recent_deliveries(project: Project) -> QuerySet[WebhookDelivery]:
    return WebhookDelivery.objects.filter(project=project).order_by("-pk")


@handler(JOB)
def send_findings(job: Job) -> None:
    with write_transaction():
        project = Project.objects.select_for_update(no_key=True).filter(pk=job.project_id or 0).first()
        if project is None or not project.webhook_url:
            return
        due = dict(_waiting(project).order_by("pk").values_list("pk", "code")[:_COUNTED_PER_REQUEST])
        if not due:
            return
        delivery = _take_turn(project, len(due), newest=max(due))
    _post(project, project.webhook_url, delivery, _payload(project, due))
    if delivery.outcome == Outcome.RETRYING and delivery.attempt > len(RETRY_SECONDS):
        delivery.outcome = Outcome.FAILED
    with write_transaction():
        _log(delivery)
        if delivery.outcome != Outcome.RETRYING:
            Finding.objects.filter(pk__in=due).update(awaits_webhook=False)
    if _waiting(project).exists():
        raise RetryLater(_pause_after(delivery))


def _waiting(project: Project) -> QuerySet[Finding]:
    return Finding.objects.filter(project=project, awaits_webhook=True)


def _take_turn(project: Project, count: int, *, newest: int) -> WebhookDelivery:
    """The log is what paces requests, so the pace holds across jobs, workers and restarts."""
    now, last = timezone.now(), recent_deliveries(project).filter(findings__gt=0).first()
    retried = last if last and last.outcome == Outcome.RETRYING and newest <= last.newest_finding else None
    pause = timedelta(seconds=_pause_after(retried) if retried else SECONDS_BETWEEN_REQUESTS)
    if last and (wait := last.at + pause - now) > timedelta():
        raise RetryLater(wait.total_seconds())
    attempt = retried.attempt + 1 if retried else 1
    return WebhookDelivery.objects.create(
        project=project, at=now, findings=count, newest_finding=newest, attempt=attempt
    )


def _pause_after(delivery: WebhookDelivery) -> int:
    return RETRY_SECONDS[delivery.attempt - 1] if delivery.outcome == Outcome.RETRYING else SECONDS_BETWEEN_REQUESTS


def _payload(project: Project, due: dict[int, str]) -> JsonObject:
    """A burst lists one of each kind before a second of any, and counts the rest."""
    seen: Counter[str] = Counter()
    rank = {}
    for pk, code in due.items():
        rank[pk] = seen[code]
        seen[code] += 1
    listed = sorted(due, key=rank.__getitem__)[:LISTED_PER_REQUEST]
    rows = Finding.objects.filter(pk__in=listed).select_related("execution__thread__project").order_by("pk")
    findings = [_entry(project, row) for row in rows]
    not_listed = seen - Counter(due[pk] for pk in listed)
    return {"event": "findings", "project": project.slug, "findings": findings, "notListed": dict(not_listed)}


def _entry(project: Project, row: Finding) -> JsonObject:
    execution = row.execution
    with translation.override(settings.LANGUAGE_CODE):
        entry = finding_json(row) | {"threadId": execution.thread.label}
    if project.mask_personal_data:
        entry |= {name: masker_for(project).value(entry[name]) for name in ("message", "evidence", "threadId")}
    return entry | {
        "at": iso(row.at),
        "turn": execution.turn,
        "executionId": str(execution.public_id),
        "runId": execution.run_id or None,
        "url": _site() + execution.get_absolute_url(),
    }


def _site() -> str:
    return str(settings.SITE_URL)


def _post(project: Project, url: str, delivery: WebhookDelivery, payload: JsonObject) -> None:
    """Sends the payload, and sets the delivery's outcome and error."""
    try:
        status = _send(project, url, compact(payload).encode())
        if not 200 <= status < 300:
            # n8n answers 404 while a workflow is inactive, which someone may yet mend.
            retryable = status >= 500 or status in (404, 408, 429)
            raise OutgoingError(gettext_noop("The webhook answered with status %(status)s."), retryable, status=status)
    except OutgoingError as error:
        delivery.outcome = Outcome.RETRYING if error.retryable else Outcome.FAILED
        delivery.error, delivery.error_details = error.message, error.details
    else:
        delivery.outcome = Outcome.DELIVERED


def _send(project: Project, url: str, body: bytes) -> int:
    try:
        secret = decrypt(project.webhook_secret_encrypted)
    except Refusal:
        raise OutgoingError(gettext_noop("The server's secret has changed. Make a new signing secret.")) from None
    timestamp = str(int(timezone.now().timestamp()))
    headers = {
        "Content-Type": "application/json",
        "X-Tembory-Timestamp": timestamp,
        "X-Tembory-Signature": sign(secret, timestamp, body),
    }
    allow_private = may_reach_private(url)
    return send(
        "POST",
        url,
        headers=headers,
        body=body,
        timeout=_TIMEOUT_SECONDS,
        max_bytes=1_000_000,
        allow_private=allow_private,
    ).status


def _log(delivery: WebhookDelivery) -> None:
    delivery.save()
    old = list(recent_deliveries(delivery.project).values_list("pk", flat=True)[_KEPT_DELIVERIES:])
    WebhookDelivery.objects.filter(pk__in=old).delete()
