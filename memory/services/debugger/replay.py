"""Replay: build a past turn's context again, as of that moment, under any settings. Nothing is stored."""

from collections.abc import Mapping
from functools import cached_property

import msgspec
from django.utils.translation import gettext, gettext_noop

from memory.engine.context.building import Context, build_context
from memory.engine.context.scene import ENGINE_VERSION
from memory.engine.debugger.diff import diff_contexts
from memory.engine.privacy import ERASED
from memory.engine.settings import Settings, resolve_settings
from memory.engine.snapshot import Outside, Snapshot
from memory.engine.values import Json, JsonObject
from memory.models.executions import Execution, Load
from memory.models.threads import Conversation
from memory.services.threads.snapshots import Moment, Span, read_snapshot, span_as_of

CAUSES = {
    "settings": gettext_noop("The settings differ from those of the original load."),
    "engine": gettext_noop("The original was built by another version of the memory engine."),
    "merged": gettext_noop("A later save added to a turn that the original was built from."),
    "deleted": gettext_noop("Some of what the original was built from has since been deleted."),
    "no_load": gettext_noop("This turn had no load, so there is no original. This is what a load would have sent."),
}


class PastLoad:
    """What an execution's load saw. For a turn that had no load, what one just before its save would have seen."""

    def __init__(self, execution: Execution) -> None:
        self.execution = execution
        self.load = Load.objects.filter(execution=execution).first()
        self.context: str = self.load.context if self.load else ""
        self.settings, _ = resolve_settings(self.load.settings if self.load else execution.project.settings)
        self._snapshots: dict[tuple[int, int, int], Snapshot] = {}

    @cached_property
    def span(self) -> Span:
        execution, load = self.execution, self.load
        if load:
            revision, start = load.revision, load.conversation_start
        else:
            begun = Conversation.objects.filter(thread=execution.thread, first_turn__lte=execution.turn)
            start = begun.order_by("-first_turn").values_list("first_turn", flat=True).first() or 1
            revision = execution.saved_revision or execution.thread.revision
        return span_as_of(execution.thread, execution.turn, revision=revision, conversation_start=start)

    @cached_property
    def moment(self) -> Moment:
        if self.load:
            return msgspec.convert(self.load.moment, Moment)
        return Moment(
            self.execution.at, self.execution.input, (), Outside(tool_kinds=self.execution.project.tool_kinds)
        )

    @property
    def is_blanked(self) -> bool:
        """Whether an erasure took values out of the stored context, which is then no longer what was sent."""
        return ERASED in self.moment.outside.profile.values() and ERASED in self.context

    def snapshot(self, settings: Settings) -> Snapshot:
        window = (settings.last_turns, settings.last_tools, settings.budget)
        if window not in self._snapshots:
            self._snapshots[window] = read_snapshot(self.span, self.moment, settings)
        return self._snapshots[window]

    def rebuild(self, settings: Settings) -> Context:
        return build_context(self.snapshot(settings), settings)


def replay(*, execution: Execution, settings: Mapping[str, Json], replace: bool = False) -> JsonObject:
    """`settings` overrides the settings that the load had, or with `replace` the defaults."""
    past = PastLoad(execution)
    effective, warnings = resolve_settings({} if replace else past.settings.as_json(), settings)
    context = past.rebuild(effective)
    identical = context.text == past.context and not past.is_blanked
    causes = [] if identical else _causes(past, effective)
    return {
        "context": context.text,
        "identical": identical,
        "differsBecause": causes,
        "notes": [gettext(CAUSES[cause]) for cause in causes],
        "settings": effective.as_json(),
        "chars": len(context.text),
        "originalChars": len(past.context),
        "manifest": context.manifest,
        "diff": diff_contexts(past.context, context.text),
        "warnings": warnings,
    }


def _causes(past: PastLoad, settings: Settings) -> list[str]:
    if past.load is None:
        return ["no_load"]
    causes = ["settings"] if settings != past.settings else []
    if causes and past.rebuild(past.settings).text == past.context and not past.is_blanked:
        return causes
    span = past.span
    earlier = Execution.objects.filter(thread=span.thread, turn__gte=span.first_turn, turn__lt=span.turn)
    found = {
        "engine": past.load.engine_version != str(ENGINE_VERSION),
        "merged": earlier.filter(saved_revision__lte=span.revision, merged_revision__gt=span.revision).exists(),
        "deleted": past.is_blanked or earlier.count() < span.turn - span.first_turn,
    }
    # Every other change is an addition, which a replay does not see.
    return causes + ([cause for cause, holds in found.items() if holds] or ["deleted"])
