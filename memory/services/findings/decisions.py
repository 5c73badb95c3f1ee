"""What operators decide about findings: resolve, dismiss, reopen, and mute for a tool."""

from dataclasses import asdict, dataclass

from django.db.models import Max, QuerySet
from django.utils import timezone

from memory.engine.requests.filters import Filters
from memory.engine.values import gettext_noop, iso
from memory.models.findings import Finding
from memory.models.jobs import Job
from memory.models.projects import Project
from memory.services.jobs.queue import enqueue, handler
from memory.services.projects.audit import Area, audit
from memory.services.store.transactions import write_transaction
from memory.services.threads import totals

Status = Finding.Status
_BATCH = 200


@dataclass(frozen=True, slots=True)
class GroupDecision:
    """It covers the findings that existed when it was made, up to `last_pk`."""

    code: str
    tool: str
    was: str
    status: str
    actor: str
    last_pk: int
    # The dates that the list was filtered by, as ISO times.
    since: str | None = None
    until: str | None = None


def decide(finding: Finding, status: str, *, actor: str) -> None:
    with write_transaction():
        _set_status(Finding.objects.filter(pk=finding.pk), status, actor)
        action = gettext_noop("Marked a finding (%(code)s) as %(status)s")
        audit(finding.project, actor, Area.FINDING, action, code=finding.code, status=status)


def newest_finding() -> int:
    return Finding.objects.aggregate(last=Max("pk"))["last"] or 0


def decide_group(
    project: Project,
    code: str,
    tool: str,
    *,
    was: str,
    status: str,
    actor: str,
    up_to: int | None = None,
    shown: Filters | None = None,
) -> bool:
    """Moves a group's findings from one status to another. Says whether all are done, or a job has the rest.

    `up_to` is `newest_finding()` as of when the group was shown. Findings that came since are left alone, and
    so are those outside the period of `shown`.
    """
    with write_transaction():
        action = gettext_noop("Marked a group of findings (%(code)s) as %(status)s")
        audit(project, actor, Area.FINDING, action, code=f"{code} {tool}".strip(), status=status)
        last_pk = newest_finding() if up_to is None else up_to
        period = (iso(shown.since), iso(shown.until)) if shown else ()
        decision = GroupDecision(code, tool, was, status, actor, last_pk, *period)
        if finished := _apply_batch(project.pk, decision) < _BATCH:
            return finished
        enqueue("decide_findings", project=project, payload=asdict(decision))
    return False


def set_muted(project: Project, code: str, tool: str, *, muted: bool, actor: str) -> bool:
    """While muted, a group's findings are still recorded, but stay out of the inbox and the webhook."""
    with write_transaction():
        stored = Project.objects.select_for_update(no_key=True).get(pk=project.pk).muted_findings
        project.muted_findings = [pair for pair in stored if pair != [code, tool]] + [[code, tool]] * muted
        project.save(update_fields=["muted_findings"])
        was, status = (Status.OPEN, Status.MUTED) if muted else (Status.MUTED, Status.OPEN)
        return decide_group(project, code, tool, was=was.value, status=status.value, actor=actor)


@handler("decide_findings")
def decide_the_rest(job: Job) -> None:
    decision = GroupDecision(**job.payload)
    while _apply_batch(job.project_id or 0, decision) == _BATCH:
        continue


def _apply_batch(project_pk: int, decision: GroupDecision) -> int:
    group = Finding.objects.filter(project=project_pk, code=decision.code, tool=decision.tool, status=decision.was)
    group = group.filter(**{side: at for side, at in (("at__gte", decision.since), ("at__lt", decision.until)) if at})
    with write_transaction():
        ids = list(group.filter(pk__lte=decision.last_pk).order_by("-at").values_list("pk", flat=True)[:_BATCH])
        _set_status(Finding.objects.filter(pk__in=ids), decision.status, decision.actor)
    return len(ids)


def _set_status(findings: QuerySet[Finding], status: str, actor: str) -> None:
    totals.update_findings(
        findings, status=status, decided_by=actor[:200], decided_at=timezone.now(), awaits_webhook=False
    )
