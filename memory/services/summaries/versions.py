"""Storing a version of a summary, with how it was made."""

from collections.abc import Iterable, Sequence
from datetime import timedelta

import msgspec
from django.db.models import QuerySet
from django.utils import timezone

from memory.engine.settings import Settings
from memory.engine.summaries.assignments import UNUSABLE, Assignment, Attempt
from memory.engine.values import JsonObject
from memory.models.summaries import Summary
from memory.models.threads import Thread
from memory.services.findings.recording import raise_finding
from memory.services.threads.totals import count_summary_tokens
from memory.services.threads.writer import ThreadWriter

# A thread gets this many summaries from a model in `slmCacheSeconds`; after that the latest is reused.
CALLS_PER_CACHE_PERIOD = 4
CALLER = "caller"


def active_versions(thread: Thread) -> QuerySet[Summary]:
    """Newest first, without those that were undone."""
    return thread.summaries.filter(conversation=None, withdrawn_revision=None).order_by("-revision")


def latest_version(thread: Thread) -> Summary | None:
    return active_versions(thread).first()


def conversation_summaries(conversation_pks: Iterable[int]) -> dict[int | None, Summary]:
    versions = Summary.objects.filter(conversation__in=conversation_pks).defer("trace").order_by("revision")
    return {version.conversation_id: version for version in versions}


def seconds_cached(thread: Thread, settings: Settings) -> float:
    """How long the model must be left alone."""
    newest = active_versions(thread).values_list("source", "created_at", "covers_turn")[: 3 * CALLS_PER_CACHE_PERIOD]
    calls = [at for source, at, turn in newest if source == Summary.Source.MODEL and turn >= thread.conversation_start]
    if len(calls) < CALLS_PER_CACHE_PERIOD:
        return 0
    free_at = calls[CALLS_PER_CACHE_PERIOD - 1] + timedelta(seconds=settings.slm_cache_seconds)
    return max((free_at - timezone.now()).total_seconds(), 0)


def store_version(
    writer: ThreadWriter, assignment: Assignment, attempts: Sequence[Attempt] = (), *, model: str = ""
) -> Summary | None:
    """With no usable attempt, the extract is stored. None if it is outdated."""
    thread = writer.thread
    reading = attempts[-1].reading if attempts and attempts[-1].is_usable else None
    if tokens := sum(attempt.input_tokens + attempt.output_tokens for attempt in attempts):
        count_summary_tokens(thread.project_id, tokens)
    if _is_outdated(thread, assignment, by_model=reading is not None):
        return None
    error = "" if reading or not attempts else attempts[-1].error_text or UNUSABLE
    # A model may rightly find nothing to say. That is no reason to lose what was known.
    has_text = bool(reading and reading.text)
    if error and assignment.forced and assignment.kind == "active" and _has_written_summary(thread):
        # Writing it again from the start failed, and an extract would be worse than what there is.
        thread.summary_error = error
        return None
    trace: JsonObject = {**assignment.notes, "quotes": () if has_text else assignment.extract.turns}
    if attempts:
        trace |= {
            "model": model,
            "prompt": assignment.prompt.messages,
            "attempts": msgspec.to_builtins(attempts),
            "error": error,
        }
    version = Summary(
        conversation_id=assignment.conversation,
        read_revision=assignment.read_revision,
        covers_turn=assignment.covers_turn,
        source=Summary.Source.MODEL if has_text else Summary.Source.EXTRACTIVE,
        tokens=tokens,
        text=reading.text if reading and has_text else assignment.extract.text,
        trace=trace,
    )
    writer.add_summary(version)
    if assignment.kind == "active":
        thread.summary_error = error
    for code, details in _findings(attempts, error).items():
        raise_finding(writer, thread.executions.get(turn=assignment.covers_turn), code, details)
    return version


def _has_written_summary(thread: Thread) -> bool:
    latest = latest_version(thread)
    if latest is None or latest.covers_turn < thread.conversation_start:
        return False
    return latest.source != Summary.Source.EXTRACTIVE or bool(latest.trace.get("continues"))


def _is_outdated(thread: Thread, assignment: Assignment, *, by_model: bool) -> bool:
    # Retention may have deleted the turns, or their conversation, while the model was at work.
    if not thread.executions.filter(turn=assignment.covers_turn).exists():
        return True
    if assignment.conversation is None:
        rival = latest_version(thread)
    elif conversation := thread.conversations.filter(pk=assignment.conversation).first():
        rival = conversation.summaries.order_by("-revision").first()
    else:
        return True
    if rival is None or rival.read_revision < assignment.read_revision:
        return False
    is_better = by_model or assignment.forced or assignment.covers_turn > rival.covers_turn
    return rival.read_revision > assignment.read_revision or not is_better


def _findings(attempts: Sequence[Attempt], error: str) -> dict[str, JsonObject]:
    findings: dict[str, JsonObject] = {"summary_failed": {"error": error}} if error else {}
    readings = [attempt.reading for attempt in attempts if attempt.reading]
    if invented := list(dict.fromkeys(value for reading in readings for value in reading.invented)):
        findings["summary_ungrounded"] = {"values": invented[:10]}
    return findings
