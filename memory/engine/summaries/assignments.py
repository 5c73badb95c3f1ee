"""One summary to be written, and the record of the tries at it."""

import hashlib
from dataclasses import dataclass, field

from memory.engine.search.lexicon import Language
from memory.engine.summaries.answers import Reading, read_answer
from memory.engine.summaries.extractive import Extract
from memory.engine.summaries.material import SummaryKind
from memory.engine.summaries.prompts import Prompt, correction
from memory.engine.values import JsonObject, clean_text, clip, compact, gettext_noop

MAX_ANSWERS = 3
UNUSABLE = gettext_noop("The model gave no usable summary in three answers.")
_KEPT_ANSWER_CHARS = 8_000


@dataclass(frozen=True, slots=True)
class Assignment:
    """`extract` stands in when there is no model, or it fails. `notes` go into the version's trace."""

    kind: SummaryKind
    read_revision: int
    covers_turn: int
    prompt: Prompt
    language: Language
    limit: int
    extract: Extract
    conversation: int | None = None
    # An operator asked for it, so it replaces even a version made from the same turns.
    forced: bool = False
    notes: JsonObject = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Attempt:
    """An answer with its reading, or else a failed call: `error` is a message that `details` fill."""

    answer: str = ""
    reading: Reading | None = None
    error: str = ""
    details: JsonObject = field(default_factory=dict)
    input_tokens: int = 0
    output_tokens: int = 0
    ms: int = 0

    @property
    def is_usable(self) -> bool:
        return self.reading is not None and not self.reading.errors

    @property
    def error_text(self) -> str:
        return (self.error % self.details if self.details else self.error).strip()


def digest(value: object) -> str:
    return hashlib.sha256(compact(value).encode()).hexdigest()[:16]


def answered(assignment: Assignment, answer: str, **costs: int) -> Attempt:
    reading = read_answer(
        answer,
        kind=assignment.kind,
        source=assignment.prompt.input,
        language=assignment.language,
        limit=assignment.limit,
    )
    return Attempt(clean_text(clip(answer, _KEPT_ANSWER_CHARS)), reading, "", {}, **costs)


def next_messages(assignment: Assignment, attempts: list[Attempt]) -> list[JsonObject]:
    """The prompt, then the latest bad answer with what was wrong in it."""
    messages = assignment.prompt.messages
    for attempt in reversed(attempts):
        if attempt.reading:
            return messages + correction(attempt.answer, attempt.reading.errors)
    return messages


def may_ask_again(attempts: list[Attempt]) -> bool:
    answers = [attempt for attempt in attempts if attempt.reading]
    return len(answers) < MAX_ANSWERS and not any(attempt.is_usable for attempt in answers)
