"""The slm panel: the summary that a turn was sent, the one that stands now, and how each was made."""

import msgspec
from django import forms
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from memory.engine.summaries.assignments import Attempt
from memory.engine.values import JsonObject, read_time
from memory.models.executions import Execution, Load
from memory.models.jobs import Job
from memory.models.summaries import Summary
from memory.models.threads import Thread
from memory.services.projects.endpoints import Purpose, has_model
from memory.services.projects.sentences import translated
from memory.services.summaries.active import SUMMARY_JOB
from memory.services.summaries.asking import failed_calls
from memory.services.summaries.versions import CALLER, active_versions
from memory.services.threads.corrected_text import corrected_summary
from memory.services.threads.snapshots import span_as_of, span_now
from memory.views.forms import Form, TextField

_VERSIONS = 12


class SummaryForm(Form):
    text = TextField(label=gettext_lazy("Summary"), widget=forms.Textarea)
    # The last turn that the text on screen covered. Later ones are added to the edit, not taken as covered by it.
    seen_turn = forms.IntegerField(required=False, min_value=0)


def current_summary(thread: Thread) -> JsonObject | None:
    span = span_now(thread, thread.last_turn + 1)
    version = active_versions(thread).filter(covers_turn__gte=span.first_turn).first()
    return described(version) | {"text": corrected_summary(span, version.text)} if version else None


def panel_context(execution: Execution) -> JsonObject:
    """Everything is under `slm`, so that it can be merged into any page's context."""
    thread = execution.thread
    span = span_now(thread, thread.last_turn + 1)
    shown = current_summary(thread)
    current = shown["row"] if shown else None
    conversation = thread.conversations.filter(first_turn__lte=execution.turn).order_by("-first_turn").first()
    finished = conversation.summaries.order_by("-revision").first() if conversation else None
    job = (
        thread.jobs.filter(kind=SUMMARY_JOB, status__in=[Job.Status.PENDING, Job.Status.RUNNING])
        .order_by("due_at")
        .first()
    )
    earlier = thread.summaries.filter(conversation=None).exclude(pk=current.pk if current else 0).order_by("-revision")
    return {
        "slm": {
            "execution": execution,
            "thread": thread,
            "next": f"{execution.get_absolute_url()}&panel=slm",
            "form": SummaryForm(initial={"text": shown["text"] if shown else ""}),
            "error": translated(thread.summary_error),
            "sent": _sent(execution, current),
            "current": shown,
            "is_open": span.first_turn <= thread.last_turn,
            "has_model": has_model(thread.project_id, Purpose.SUMMARIES),
            "waiting": job and _waiting(job),
            "conversation": conversation,
            "finished": finished and described(finished),
            "earlier": [described(version) for version in earlier[:_VERSIONS]],
        }
    }


def described(version: Summary) -> JsonObject:
    trace = version.trace
    attempts = msgspec.convert(trace.get("attempts", []), list[Attempt])
    last = attempts[-1] if attempts else None
    labels = {
        "model": _("Written by the model"),
        "extractive": _("Extractive"),
        "operator": _("Written by an operator"),
    }
    return {
        "row": version,
        "text": version.text,
        "label": labels[version.source],
        "tone": "warning" if trace.get("error") else {"model": "ok", "operator": "accent"}.get(version.source, ""),
        "model": _("your workflow's own model") if trace.get("model") == CALLER else trace.get("model", ""),
        "error": _error(last) if last and last.error else translated(trace.get("error", "")),
        "prompt": trace.get("prompt", []),
        "attempts": [_attempt(attempt) for attempt in attempts],
        "dropped": last.reading.dropped if last and last.reading else [],
        "input_tokens": sum(attempt.input_tokens for attempt in attempts),
        "output_tokens": sum(attempt.output_tokens for attempt in attempts),
        "ms": sum(attempt.ms for attempt in attempts),
        "by": trace.get("by", ""),
        "undone_by": trace.get("undoneBy", ""),
        "undone_at": read_time(trace.get("undoneAt")),
    }


def _sent(execution: Execution, current: Summary | None) -> JsonObject | None:
    """None for a turn without a load."""
    load = Load.objects.filter(pk=execution.pk).only("revision", "conversation_start", "visual").first()
    if load is None:
        return None
    span = span_as_of(
        execution.thread, execution.turn, revision=load.revision, conversation_start=load.conversation_start
    )
    standing = Q(withdrawn_revision=None) | Q(withdrawn_revision__gt=load.revision)
    versions = execution.thread.summaries.filter(standing, conversation=None, revision__lte=load.revision)
    version = versions.filter(covers_turn__gte=span.first_turn).order_by("-revision").first()
    slm = load.visual["slm"]
    sent: JsonObject = {"was_pending": slm["pending"], "error": translated(slm["error"] or "")}
    if version and execution.loaded_at:
        sent |= {
            "version": described(version) | {"text": corrected_summary(span, version.text)},
            "age_ms": max((execution.loaded_at - version.created_at).total_seconds(), 0) * 1000,
            "turns_behind": max(execution.turn - 1 - version.covers_turn, 0),
            "in_context": "activeSummary" in load.visual["sentToAgent"]["loadedSections"],
            "is_current": version == current,
        }
    return sent


def _waiting(job: Job) -> JsonObject:
    failures = failed_calls(job)
    is_later = job.status == Job.Status.PENDING and (job.due_at - timezone.now()).total_seconds() > 5
    return {
        "error": _error(failures[-1]) if failures else "",
        "failures": len(failures),
        "reason": translated(job.error) if job.error and not failures and job.status == Job.Status.PENDING else "",
        "for_caller": job.key.endswith(CALLER),
        "due_at": job.due_at if is_later else None,
    }


def _attempt(attempt: Attempt) -> JsonObject:
    reading = attempt.reading
    return {
        "answer": attempt.answer,
        "answered": reading is not None,
        "is_usable": attempt.is_usable,
        "errors": list(map(translated, reading.errors)) if reading else [_error(attempt)],
        "repairs": [_(repair) for repair in reading.repairs] if reading else [],
        "ms": attempt.ms,
    }


def _error(attempt: Attempt) -> str:
    return (_(attempt.error) % attempt.details if attempt.details else _(attempt.error)).strip()
