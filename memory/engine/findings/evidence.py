"""What several checks read from calls and from earlier turns."""

import re
from collections.abc import Iterator, Sequence
from datetime import timedelta

from memory.engine.findings.claims import Claim
from memory.engine.findings.review import History, Turn
from memory.engine.languages import language_of, plain, says
from memory.engine.snapshot import PastCall
from memory.engine.typed import Value, leaves, payload_values
from memory.engine.values import Json, as_text

_SEARCHED_CHARS = 1_000_000
_UNSEEN_TURNS = 3


def states_in(result: Json) -> list[str]:
    """What a result says of its records' states, as plain text. An answer in prose is its own state."""
    texts = [leaf for leaf in leaves(result) if isinstance(leaf.value, str)]
    states = [leaf for leaf in texts if says("keys.state", f"{leaf.parent} {leaf.key}")]
    return [plain(leaf.value[:300]) for leaf in states or texts[: len(texts) == 1]]


def values_of(call: PastCall, turn: Turn) -> list[Value]:
    """Of an earlier call, from what a load keeps of it."""
    return payload_values([call.memo.key_values, call.memo.input], call.at.astimezone(turn.at.tzinfo))


def admits_failure(turn: Turn, claims: Sequence[Claim] = ()) -> bool:
    """A "not" after the claim is no admission: "Cancelled, and you will not be charged"."""
    end = min((claim.start + 1 for claim in claims), default=None)
    before = re.sub(r"\b(?:se|caso|si|if) [^,.!?]{0,40}", "", turn.plain_reply[:end])
    language = language_of(turn.plain_reply)
    return (
        says("failure.admission", turn.plain_reply)
        or says("grammar.negation", before, language)
        or says("failure.inability", turn.plain_reply)
    )


def may_have_acted_unseen(turn: Turn, history: History) -> bool:
    """Whether, just before, a person took over or a turn's calls did not reach memory."""
    return any(
        not past.tools_captured or any(message.role == "attendant" for message in past.memo.messages)
        for past in history.turns()[-_UNSEEN_TURNS:]
        if turn.at - past.at < timedelta(days=3)
    )


def sources(turn: Turn, history: History, *, before: int | None = None) -> Iterator[str]:
    """Every text that the agent could have read, nearest first. `before` is the position of one of the turn's calls."""
    yield turn.input[:_SEARCHED_CHARS]
    room = _SEARCHED_CHARS
    for call in reversed(turn.calls[:before]):
        if room > 0 and not call.is_models_own:
            yield (text := as_text(call.output)[:room])
            room -= len(text)
    yield from history.texts()
