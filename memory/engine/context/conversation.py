"""conversationFrame, and the digests in memoryCompression of the turns that it leaves out."""

from collections.abc import Iterator, Sequence
from itertools import groupby, islice

from memory.engine.context.budget import Omission, Sheet
from memory.engine.context.excerpts import shorten_message
from memory.engine.context.shortening import fair_shares
from memory.engine.snapshot import Message, PastCall, PastTurn
from memory.engine.values import JsonObject, clip, compact

BLOCK = "conversationFrame"
DIGESTS = "memoryCompression"
_LEAST_MESSAGE = 36
_DIGEST_CHARS = 70
_MAX_DIGESTS = 15
_MAX_STEPS = 10


class Conversation:
    def __init__(self, sheet: Sheet, turns: Sequence[PastTurn], last_turns: int) -> None:
        self.sheet = sheet
        spoken = [turn for turn in reversed(turns) if turn.memo.messages]
        # Both newest first.
        self.window, self.older = spoken[:last_turns], spoken[last_turns:]
        self.whole: set[int] = set()

    def add_latest(self, chars: int) -> None:
        """The latest exchange, with any turns since that got no reply."""
        replied = (at for at, turn in enumerate(self.window[:3]) if turn.memo.messages[-1].role != "user")
        latest = self.window[: next(replied, 0) + 1]
        floor = self.sheet.floor(chars - sum(len(self.sheet.get(BLOCK, (turn.turn,))) for turn in latest))
        for at, turn in enumerate(latest):
            later = len(latest) - at - 1
            self._add(turn, self.sheet.space(BLOCK, (turn.turn,), floor) // (2 * later + 1))

    def add_latest_words_of_user(self) -> None:
        """The user's last message, whole, when it fits."""
        for turn in self.window[:1]:
            users = sum(len(compact(m.text)) for m in turn.memo.messages if m.role == "user")
            if users + 300 <= self.sheet.space(BLOCK, (turn.turn,)):
                self._add(turn, users + 300, user_weight=1e6)

    def add(self, chars: int, each: int | None = None) -> None:
        """Newest first and with no gaps, each turn whole or in `each` characters."""
        floor = self.sheet.floor(chars)
        for turn in self.window:
            if turn.turn in self.whole:
                continue
            space = self.sheet.space(BLOCK, (turn.turn,), floor)
            if not self._add(turn, min(space, each or space)):
                break

    def add_digests(self, chars: int) -> None:
        floor = self.sheet.floor(chars)
        hidden = [turn for turn in self.window if self.sheet.is_on(BLOCK) and not self.shows(turn.turn)]
        seen = set()
        for turn in (hidden + self.older)[:_MAX_DIGESTS]:
            digest = " / ".join([_digest(m.role, m.text[: 2 * _DIGEST_CHARS]) for m in turn.memo.messages[:2]])
            entry = compact(f"Turn {turn.turn}. {digest}")
            if digest not in seen and not self.sheet.put(DIGESTS, (turn.turn,), entry, floor):
                break
            seen.add(digest)

    def add_workflow(self, calls: Sequence[PastCall], in_evidence: set[tuple[int, int]]) -> None:
        """The order of the tools, when a long thread's earlier reads are no longer shown."""
        if self.older and any(call.kind == "read" and call.place not in in_evidence for call in calls):
            names = (call.name for call in reversed(calls[-4 * _MAX_STEPS :]))
            runs = [(name, len(list(run))) for name, run in islice(groupby(names), _MAX_STEPS)]
            steps = [clip(name, 60) + (f" ×{count}" if count > 1 else "") for name, count in reversed(runs)]
            self.sheet.put(DIGESTS, (0,), compact(f"Latest tools, in order: {', '.join(steps)}"))

    def drop_digests_of_shown(self) -> None:
        for turn in self.window:
            if self.shows(turn.turn):
                self.sheet.remove(DIGESTS, (turn.turn,))

    def shows(self, turn: int) -> bool:
        return bool(self.sheet.get(BLOCK, (turn,)))

    def shown_ids(self) -> set[str]:
        shown = ((turn, self.sheet.get(BLOCK, (turn.turn,))) for turn in self.window)
        return {fact.value for turn, text in shown if text for fact in turn.memo.facts if fact.value in text}

    def omissions(self) -> Iterator[Omission]:
        for turn in self.window:
            if turn.turn not in self.whole:
                yield Omission(BLOCK, "messages", self.sheet.why_not(BLOCK), turn.turn, shortened=self.shows(turn.turn))
        for turn in self.older:
            yield Omission(BLOCK, "messages", "window", turn.turn)

    def _add(self, turn: PastTurn, limit: int, user_weight: float = 2.0) -> bool:
        """Shows as much of a turn as `limit` allows, never less than before. Says whether it is shown at all."""
        shown = self.sheet.get(BLOCK, (turn.turn,))
        if turn.turn in self.whole or limit <= len(shown):
            return bool(shown)
        entry = _entry(turn, turn.memo.messages)
        is_whole = len(entry) <= limit
        if not is_whole:
            entry = _shortened_entry(turn, limit, user_weight)
        if len(shown) < len(entry) + is_whole * len(shown) and self.sheet.put(BLOCK, (turn.turn,), entry):
            self.whole |= {turn.turn} if is_whole else set()
            return True
        return bool(shown)


def _entry(turn: PastTurn, messages: Sequence[Message]) -> str:
    """One object per exchange; a turn where someone speaks twice takes several."""
    exchanges: list[JsonObject] = [{"turn": turn.turn}]
    for message in messages:
        if message.role in exchanges[-1]:
            exchanges.append({"turn": turn.turn})
        exchanges[-1][message.role] = message.text
    if turn.state != "saved":
        exchanges[-1]["state"] = turn.state
    return compact(exchanges)[1:-1]


def _shortened_entry(turn: PastTurn, limit: int, user_weight: float) -> str:
    messages = turn.memo.messages
    if len(messages) > 2 and limit < 150 * len(messages):
        messages = (messages[0], messages[-1])
    room = limit - len(_entry(turn, [Message(message.role, "") for message in messages])) + 2 * len(messages)
    sizes = [len(compact(message.text)) for message in messages]
    least = [min(size, _LEAST_MESSAGE) for size in sizes]
    if room < sum(least):
        return ""
    weights = [user_weight if message.role == "user" else 1.0 for message in messages]
    extras = fair_shares([size - part for size, part in zip(sizes, least, strict=True)], room - sum(least), weights)
    shares = zip(messages, least, extras, strict=True)
    return _entry(turn, [Message(m.role, shorten_message(m.text, part + extra)) for m, part, extra in shares])


def _digest(role: str, beginning: str) -> str:
    text = " ".join(beginning.split())
    if len(text) > _DIGEST_CHARS:
        text = (text[:_DIGEST_CHARS].rpartition(" ")[0] or clip(text, _DIGEST_CHARS)[:-1]) + "…"
    return f"{role}: {text}"
