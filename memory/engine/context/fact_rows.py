"""Which source each id is credited to, and which ids are likeliest to be needed."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import chain
from operator import itemgetter
from typing import TypeAlias

from msgspec import Struct

from memory.engine.context.focus import Focus
from memory.engine.context.state import State
from memory.engine.facts import key_stem
from memory.engine.snapshot import Fact, PastCall
from memory.engine.values import clip

# A turn, and a call's position in it or one of the positions below.
Place: TypeAlias = tuple[int, int]
SPEAKERS = {"user": -3, "attendant": -2, "assistant": -1}
OPERATOR = -4
# In the order that sources are credited.
_TRUST = {"output": 1.0, "user": 1.2, "attendant": 1.2, "document": 0.5, "input": 0.9, "assistant": 0.3}
_WINNER = 5.0
_FEW = 4


class Row(Struct, frozen=True):
    """The ids that a call or a message is credited with."""

    place: Place
    source: str
    facts: list[Fact]
    values: frozenset[str]
    # Worked out from `facts`, so that ranking a row need not look at them.
    trust: float
    crowding: float


class _Offer(Struct, frozen=True):
    """The ids of one origin that a call or a message could be credited with."""

    origin: str
    by_identity: dict[str, Fact]
    identities: frozenset[str]
    whole: Row


# Ids of one row that are worth the same.
Batch: TypeAlias = tuple[Row, list[Fact]]


def fact_rows(state: State, stale: set[str]) -> dict[Place, Row]:
    """Gives each value to its best source: the newest result, else a person, else a call's input, else the agent."""
    offers: dict[str, list[_Offer]] = {origin: [] for origin in _TRUST}
    for offer in chain.from_iterable(map(_offers_of_call, reversed(state.calls))):
        offers[offer.origin].append(offer)
    for turn in reversed(state.turns):
        for origin, facts in _by_origin(turn.memo.facts) if turn.memo.facts else ():
            offers[origin].append(_offer((turn.turn, SPEAKERS[origin]), origin, origin, facts))
    rows: dict[Place, Row] = {}
    taken = set(stale)
    for offer in chain.from_iterable(offers.values()):
        row, identities = offer.whole, offer.identities
        if not taken.isdisjoint(identities) or (stale and not stale.isdisjoint(row.values)):
            if identities <= taken:
                continue
            new = [fact for name, fact in offer.by_identity.items() if name not in taken and fact.value not in stale]
            row = _row(row.place, row.source, new)
        taken |= identities
        if row.facts and (first := rows.setdefault(row.place, row)) is not row:
            rows[row.place] = _row(row.place, row.source, first.facts + row.facts)
    return rows


def _offers_of_call(call: PastCall) -> list[_Offer]:
    groups = _by_origin(call.memo.facts) if call.status != "error" else ()
    return [_offer(call.place, clip(call.name, 80), origin, facts) for origin, facts in groups]


def _offer(place: Place, source: str, origin: str, by_identity: dict[str, Fact]) -> _Offer:
    row = _row(place, source, list(by_identity.values()))
    # They are mostly the same, and then one set will do.
    identities = row.values if row.values == by_identity.keys() else frozenset(by_identity)
    return _Offer(origin, by_identity, identities, row)


def _row(place: Place, source: str, facts: list[Fact]) -> Row:
    trust = _TRUST[facts[0].origin] if facts else 0
    return Row(place, source, facts, frozenset([fact.value for fact in facts]), trust, 1 + len(facts) / 20)


def _by_origin(facts: Iterable[Fact]) -> Iterable[tuple[str, dict[str, Fact]]]:
    groups: dict[str, dict[str, Fact]] = {}
    for fact in facts:
        # A short number such as 7 can be a room and a guest at once.
        is_ambiguous = len(fact.value) <= 4 and fact.value.isdigit()
        identity = f"{key_stem(fact.key)} {fact.value}" if is_ambiguous else fact.value
        groups.setdefault(fact.origin, {}).setdefault(identity, fact)
    return groups.items()


def ranked_rows(rows: dict[Place, Row], focus: Focus, winners: set[str]) -> list[Batch]:
    """Whole rows, likeliest to be needed first."""
    noted, recency = winners.union(focus.mentions), _recency(rows)
    scores = [
        row.trust * (recency[turn] / row.crowding + (not noted.isdisjoint(row.values)))
        for (turn, _), row in rows.items()
    ]
    return [
        (row, row.facts) for _, row in sorted(zip(scores, rows.values(), strict=True), key=itemgetter(0), reverse=True)
    ]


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
            scored.append((_TRUST[origin] * score, (row, facts)))
    scored.sort(key=lambda entry: -entry[0])
    return [batch for _, batch in scored], set(asked_about)


def _recency(rows: dict[Place, Row]) -> dict[int, float]:
    """Age is counted in turns that brought ids, so that small talk ages nothing."""
    turns = sorted({turn for turn, _ in rows}, reverse=True)
    return {turn: 0.4 + 0.6 * 0.8**age for age, turn in enumerate(turns)}


def _asked_about(rows: dict[Place, Row], focus: Focus) -> dict[str, float]:
    """A word that few names hold points at those. Words that many hold point at the few that hold most of them."""
    names = {fact.value: (fact.label or fact.value).lower() for row in rows.values() for fact in row.facts}
    everything = "\n".join(names.values())
    boosts: dict[str, float] = {}
    common: list[str] = []
    for term, weight in focus.terms.items():
        word = term.strip('"')
        if 0 < everything.count(term) <= _FEW:
            boosts |= {value: max(weight, boosts.get(value, 0)) for value, name in names.items() if term in name}
        elif weight == 1 and len(word) > 2 and word in everything:
            common.append(word)
    if len(common) > 1:
        held = {value: sum([word in name for word in common]) for value, name in names.items()}
        most = max(2, *held.values())
        best = [value for value, count in held.items() if count == most]
        boosts |= dict.fromkeys(best if len(best) <= _FEW else (), 1.0)
    return boosts
