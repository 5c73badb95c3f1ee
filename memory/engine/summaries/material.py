"""What a summary is made from, and the words it is written with."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

from memory.engine.search.lexicon import Language
from memory.engine.search.words import language_of, words_of
from memory.engine.snapshot import Message

SummaryKind: TypeAlias = Literal["active", "conversation"]

# In the conversation's language, not the dashboard's: the agent reads these.
LABELS: dict[Language, dict[str, str]] = {
    "en": {"goal": "Goal", "nextAction": "Next", "user": "Customer", "assistant": "Agent", "attendant": "Attendant"},
    "pt": {
        "goal": "Objetivo",
        "nextAction": "Próximo passo",
        "user": "Cliente",
        "assistant": "Agente",
        "attendant": "Atendente",
    },
    "es": {
        "goal": "Objetivo",
        "nextAction": "Siguiente paso",
        "user": "Cliente",
        "assistant": "Agente",
        "attendant": "Asesor",
    },
    "it": {
        "goal": "Obiettivo",
        "nextAction": "Prossimo passo",
        "user": "Cliente",
        "assistant": "Agente",
        "attendant": "Operatore",
    },
}


@dataclass(frozen=True, slots=True)
class CallLine:
    name: str
    status: str
    result: str


@dataclass(frozen=True, slots=True)
class TurnText:
    turn: int
    messages: tuple[Message, ...]
    calls: tuple[CallLine, ...] = ()


@dataclass(frozen=True, slots=True)
class Material:
    """`previous` is the summary that `turns` continue. `background` is labelled lines: stage, tags, notes."""

    kind: SummaryKind
    turns: tuple[TurnText, ...]
    previous: str = ""
    background: tuple[tuple[str, str], ...] = ()

    @property
    def language(self) -> Language:
        said = [message.text[:300] for turn in self.turns[-20:] for message in turn.messages[:4]]
        return language_of(words_of(" ".join([self.previous, *said])))


def bullet_list(bullets: Sequence[str], limit: int) -> str:
    """As many whole bullets as fit. A first one that is too long alone is cut between words, never inside an id."""
    lines: list[str] = []
    room = limit + 1
    for bullet in bullets:
        line = f"- {bullet}"
        if len(line) >= room and not lines:
            line = shortened(line, limit)
        if len(line) < room:
            lines.append(line)
            room -= len(line) + 1
    return "\n".join(lines)


def shortened(text: str, limit: int) -> str:
    """One line of at most `limit` characters, ending at a whole word where the text has spaces."""
    line = " ".join(text[: 4 * limit + 4].split())
    if len(line) <= limit:
        return line
    head = line[: max(limit, 1)]
    space = head.rfind(" ")
    return (head[:space] if space > limit // 2 else head[:-1]) + "…"
