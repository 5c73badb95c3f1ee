"""Which source each id is credited to, and how likely the agent is to need it."""

from collections import Counter
from collections.abc import Sequence
from datetime import datetime
from itertools import chain

from msgspec import Struct

from memory.engine.context.fields import names_no_record
from memory.engine.context.focus import Focus, stems_of
from memory.engine.context.state import State
from memory.engine.facts import key_stem
from memory.engine.snapshot import Fact, PastCall, Place
from memory.engine.values import JsonObject, clip

MAX_LATEST_IDS = 10
_MAX_ACTION_IDS = 3
_CATALOGUE_IDS = 20
# A message's place among a turn's calls.
_SPEAKERS = {"user": -3, "attendant": -2, "assistant": -1}
# The order in which sources are credited.
_ORIGINS = ("output", "user", "attendant", "document", "input", "assistant")


class Source(Struct):
    """A call or a message, with the ids that it is credited with."""

    place: Place
    at: datetime
    name: str
    call: PastCall | None
    facts: list[Fact]


def place_of_words(turn: int, speaker: str) -> Place:
    return turn, _SPEAKERS[speaker]


def credit_ids(state: State, stale: set[str]) -> list[Source]:
    """Newest first. A value goes to the newest result that holds it, else a person, else an input, else the agent."""
    sources: list[Source] = []
    seen: dict[str, list[tuple[Source, Fact]]] = {origin: [] for origin in _ORIGINS}
    for call in reversed(state.calls):
        if call.memo.facts and call.status != "error":
            sources.append(source := Source(call.place, call.at, clip(call.name, 80), call, []))
            for fact in _telling(call):
                seen[fact.origin].append((source, fact))
    for turn in reversed(state.turns):
        for origin in dict.fromkeys([fact.origin for fact in turn.memo.facts]):
            sources.append(source := Source(place_of_words(turn.turn, origin), turn.at, origin, None, []))
            seen[origin] += [(source, fact) for fact in turn.memo.facts if fact.origin == origin]
    # A few rows, such as an order's lines, say more about an id than the catalogue that also lists it.
    catalogues = {call.place for call in state.calls if len(call.memo.facts) > _CATALOGUE_IDS}
    seen["output"].sort(key=lambda pair: "[" in pair[1].path and pair[0].place in catalogues)
    taken = set(stale)
    for source, fact in chain.from_iterable(seen.values()):
        value = fact.value
        # A short number such as 7 can be a room and a guest at once.
        identity = f"{key_stem(fact.key)} {value}" if len(value) <= 4 and value.isdigit() else value
        if identity not in taken and value not in stale:
            taken.add(identity)
            source.facts.append(fact)
    return sorted([source for source in sources if source.facts], key=lambda s: (s.at, s.place), reverse=True)


def action_ids(calls: Sequence[PastCall]) -> dict[Place, list[Fact]]:
    """For each action, what it was done to and then what it made."""
    read: set[str] = set()
    found = {}
    for call in calls:
        if call.kind == "read":
            read.update([fact.value for fact in call.memo.facts if "[" not in fact.path])
            continue
        facts = _telling(call)
        given = {fact.value: fact for fact in facts if fact.origin == "input"}
        returned = [f for f in facts if f.origin == "output" and "[" not in f.path and f.value not in given]
        # A changed order comes back with its customer's id, which the action did not make.
        made = [fact for fact in returned if fact.value not in read][:2]
        found[call.place] = [*list(given.values())[: _MAX_ACTION_IDS - len(made)], *made] or returned[:1]
    return found


def latest_ids(sources: Sequence[Source]) -> list[JsonObject]:
    return [
        {"key": fact.key, "value": fact.value, "turn": source.place[0], "tool": source.name, "path": fact.path}
        for source in sources[:MAX_LATEST_IDS]
        for fact in source.facts[:5]
        if fact.origin != "assistant"
    ][:MAX_LATEST_IDS]


def spoken_of(facts: Sequence[Fact], focus: Focus) -> list[float]:
    """From 0 to 1, how lately and how plainly each of one source's ids was spoken of: itself, or its name or price.

    A word that many of them share points at none.
    """
    labels = {fact.label: focus.stems.keys() & stems_of(fact.label) for fact in facts if fact.label}
    holders = Counter(chain.from_iterable(labels.values()))
    scores = {
        label: sum([focus.stems[stem] ** 2 / holders[stem] for stem in sorted(held)]) for label, held in labels.items()
    }
    # When the agent has read a whole list out, only the row that came up again stands out.
    best = max(scores.values(), default=0.0) or 1.0
    by_label = {label: score / (score + 0.6) * (score / best) ** 0.6 for label, score in scores.items()}
    # An id, or a price that only its row has, settles which row was meant.
    priced = {
        label: max([focus.stems[stem] for stem in held if "." in stem and holders[stem] == 1], default=0.0)
        for label, held in labels.items()
    }
    named = [max(focus.ids.get(fact.value, 0.0), priced.get(fact.label, 0.0)) for fact in facts]
    is_settled = {fact.key for fact, weight in zip(facts, named, strict=True) if weight > 0.5}
    return [
        max(
            weight,
            by_label.get(fact.label, 0.0) * (0.6 if fact.key in is_settled else 0.9),
            0.5 * _asked_by_key(fact, focus),
        )
        for fact, weight in zip(facts, named, strict=True)
    ]


def _asked_by_key(fact: Fact, focus: Focus) -> bool:
    """As "send it to my email" asks for the record's `email`."""
    return "[" not in fact.path and any(focus.terms.get(stem) == 1 for stem in stems_of(fact.key))


def _telling(call: PastCall) -> list[Fact]:
    return [fact for fact in call.memo.facts if not names_no_record(fact.path)]
