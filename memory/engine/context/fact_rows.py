"""Which source each id is credited to, and which ids are likeliest to be needed."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

from memory.engine.context.focus import Focus
from memory.engine.context.state import State
from memory.engine.facts import key_stem
from memory.engine.snapshot import Fact
from memory.engine.values import JsonObject, clip

# A turn, and a call's position in it or one of the positions below.
Place: TypeAlias = tuple[int, int]
SPEAKERS = {"user": -3, "attendant": -2, "assistant": -1}
OPERATOR = -4
# In the order that sources are credited.
_TRUST = {"output": 1.0, "user": 1.2, "attendant": 1.2, "document": 0.5, "input": 0.9, "assistant": 0.3}
_WINNER = 5.0


@dataclass(slots=True)
class Row:
    place: Place
    source: str
    facts: list[Fact]
    shown: list[Fact] = field(default_factory=list)
    key_values: JsonObject = field(default_factory=dict)
    # Told in full by another block.
    covered: bool = False


class Batch(NamedTuple):
    """Ids of one row that are worth the same."""

    row: Row
    facts: list[Fact]


def fact_rows(state: State, stale: set[str]) -> dict[Place, Row]:
    """Gives each value to its best source: the newest result, else a person, else a call's input, else the agent."""
    offers: dict[str, list[tuple[Place, str, Fact]]] = {origin: [] for origin in _TRUST}
    for call in reversed(state.calls):
        if call.status != "error":
            place = (call.turn, call.position)
            for fact in call.memo.facts:
                offers[fact.origin].append((place, call.name, fact))
    for turn in reversed(state.turns):
        for fact in turn.memo.facts:
            offers[fact.origin].append(((turn.turn, SPEAKERS[fact.origin]), fact.origin, fact))
    rows: dict[Place, Row] = {}
    taken = set(stale)
    for offered in offers.values():
        for place, source, fact in offered:
            value = fact.value
            # A short number such as 7 can be a room and a guest at once.
            if len(value) <= 4 and value.isdigit() and value not in stale:
                value = f"{key_stem(fact.key)} {value}"
            if value not in taken:
                taken.add(value)
                if place in rows:
                    rows[place].facts.append(fact)
                else:
                    rows[place] = Row(place, clip(source, 80), [fact])
    return rows


def ranked_rows(rows: dict[Place, Row], focus: Focus, winners: set[str]) -> list[Batch]:
    """Whole rows, likeliest to be needed first."""
    noted, recency = winners.union(focus.mentions), _recency(rows)

    def score(row: Row) -> float:
        is_noted = not noted.isdisjoint([fact.value for fact in row.facts])
        return _TRUST[row.facts[0].origin] * (recency[row.place[0]] / (1 + len(row.facts) / 20) + is_noted)

    return [Batch(row, row.facts) for row in sorted(rows.values(), key=score, reverse=True)]


def ranked_ids(rows: dict[Place, Row], state: State, focus: Focus, winners: set[str]) -> tuple[list[Batch], set[str]]:
    """Groups of ids, likeliest to be needed first, and the ids whose names the user has just used."""
    used = {fact.value: 0.5 for call in state.calls[-20:] for fact in call.memo.facts if fact.origin == "input"}
    asked_about = _asked_about(rows, focus)
    boosts = used | asked_about | focus.mentions | dict.fromkeys(winners, _WINNER)
    recency = _recency(rows)
    scored = []
    for row in rows.values():
        groups: dict[tuple[str, str, float], list[Fact]] = defaultdict(list)
        for fact in row.facts:
            groups[fact.key, fact.origin, boosts.get(fact.value, 0.0)].append(fact)
        attention = min(max([boost for _, _, boost in groups]), 1)
        for (_, origin, boost), facts in groups.items():
            score = recency[row.place[0]] / (1 + len(facts) / 8) + 2 * boost + 0.5 * attention
            scored.append((_TRUST[origin] * score, Batch(row, facts)))
    scored.sort(key=lambda entry: -entry[0])
    return [batch for _, batch in scored], set(asked_about)


def _recency(rows: dict[Place, Row]) -> dict[int, float]:
    """Age is counted in turns that brought ids, so that small talk ages nothing."""
    turns = sorted({turn for turn, _ in rows}, reverse=True)
    return {turn: 0.4 + 0.6 * 0.8**age for age, turn in enumerate(turns)}


def _asked_about(rows: dict[Place, Row], focus: Focus) -> dict[str, float]:
    """A word that few names hold points at those; one that most hold points at nothing."""
    names = {fact.value: (fact.label or fact.value).lower() for row in rows.values() for fact in row.facts}
    everything = "\n".join(names.values())
    boosts: dict[str, float] = {}
    for term, weight in focus.terms.items():
        if 0 < everything.count(term) <= 4:
            boosts |= {value: max(weight, boosts.get(value, 0)) for value, name in names.items() if term in name}
    return boosts
