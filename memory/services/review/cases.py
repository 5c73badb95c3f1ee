"""What a model may read of a turn. Whatever has been corrected, forgotten, reset or erased since stays out."""

from collections.abc import Sequence
from dataclasses import replace

from memory.engine.context.building import build_context
from memory.engine.review.prompt import Case, turn_lines
from memory.engine.review.rules import Rule
from memory.models.executions import Execution
from memory.services.contacts.profiles import current_profile
from memory.services.debugger.replay import PastLoad
from memory.services.threads.corrected_text import (
    corrected_messages,
    corrected_snapshot,
    corrected_summary,
    whole_thread,
)
from memory.services.threads.snapshots import Span, read_calls, read_snapshot

_CALLS_READ = 60
_COMMENT_CHARS = 1000
_NOT_CAPTURED = "The agent's tool calls were not recorded in this turn, so a missing call proves nothing."


def case_of(execution: Execution, rules: Sequence[Rule]) -> Case | None:
    """None for a turn that is unsaved, is from before a reset, or has no words left."""
    today, turn = whole_thread(execution.thread), execution.turn
    if not execution.is_saved or turn < today.first_turn:
        return None
    messages = corrected_messages(today, {turn: execution.messages})[turn]
    calls = read_calls(replace(today, first_turn=turn, turn=turn + 1), with_evidence=_CALLS_READ)
    lines = turn_lines(turn, messages, corrected_snapshot(today, calls=calls).calls)
    remarks = [f"The turn took place on {execution.at.astimezone(execution.thread.project.zone):%A %Y-%m-%d %H:%M %z}."]
    if not execution.tools_captured:
        remarks.append(_NOT_CAPTURED)
    if execution.rating == -1:
        comment = corrected_summary(today, execution.feedback_comment)[:_COMMENT_CHARS]
        remarks.append(" ".join(["The reply was rated bad.", *comment.split()]))
    asked = "\n".join(message.text for message in messages if message.role == "user")
    return Case(_context(execution, today, asked), lines, tuple(remarks), tuple(rules)) if lines else None


def _context(execution: Execution, today: Span, asked: str) -> str:
    """Built again, since the stored context holds what was true when it was sent."""
    past = PastLoad(execution)
    first_turn = max(past.span.first_turn, today.first_turn)
    span = replace(today, revision=past.span.revision, first_turn=first_turn, turn=execution.turn)
    outside = past.moment.outside
    standing = current_profile(execution.thread, execution.contact, reset_after_turn=today.reset_after_turn)
    profile = {key: value for key, value in outside.profile.items() if standing.get(key) == value}
    # A highlight or an unsaved turn is a copy of words, which may have been deleted since.
    stored = set(execution.thread.executions.filter(turn__in=_copied_turns(past)).values_list("turn", flat=True))
    moment = replace(
        past.moment,
        input=asked,
        unsaved_turns=tuple(copy for copy in past.moment.unsaved_turns if copy.turn in stored),
        outside=replace(
            outside, profile=profile, highlights=tuple(copy for copy in outside.highlights if copy.turn in stored)
        ),
    )
    return build_context(read_snapshot(span, moment, past.settings), past.settings).text


def _copied_turns(past: PastLoad) -> list[int]:
    return [copy.turn for copy in past.moment.unsaved_turns] + [copy.turn for copy in past.moment.outside.highlights]
