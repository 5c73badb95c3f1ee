"""How much each result is worth, when they cannot all be sent whole."""

from collections import Counter
from collections.abc import Sequence
from itertools import chain

from msgspec import Struct

from memory.engine.context.focus import Focus, Terms
from memory.engine.context.state import State, call_cells, given_ids
from memory.engine.snapshot import PastCall


class _Reading(Struct):
    text: str
    returned: list[str]
    own_worth: float


def weigh(calls: Sequence[PastCall], state: State, focus: Focus) -> list[float]:
    """Newer results weigh more, as do those that hold the input's rarer words or concern an id just spoken of."""
    readings = list(map(_reading, calls))
    relevance = _relevance(readings, focus.terms)
    recency = {turn: 0.6**age for age, turn in enumerate(dict.fromkeys([call.turn for call in calls]))}
    used, mentions = Counter(chain.from_iterable(map(given_ids, state.calls[-30:]))), focus.mentions
    weights = []
    for call, reading, bearing, given in zip(calls, readings, relevance, map(given_ids, calls), strict=True):
        spoken_of = max([mentions.get(value, 0.0) for value in given]) if given and mentions else 0.0
        # The record that other calls took their ids from, such as the customer's, stays useful as it ages.
        drawn_on = sum(filter(None, map(used.get, reading.returned)))
        weight = (0.1 + 0.1 * min(drawn_on, 3) + recency[call.turn]) * (1 + min(bearing, 2) + spoken_of)
        weights.append(weight * reading.own_worth * (0.6 if call.place in state.outdated else 1))
    return weights


def _relevance(readings: list[_Reading], terms: Terms) -> list[float]:
    """Each term's weight is shared among the results that hold it."""
    texts = [(at, reading.text) for at, reading in enumerate(readings)]
    relevance = [0.0] * len(readings)
    for term, weight in terms.items():
        if holders := [at for at, text in texts if term in text]:
            share = weight / len(holders)
            for at in holders:
                relevance[at] += share
    return relevance


def _reading(call: PastCall) -> _Reading:
    output = call.evidence or "null"
    is_barren = call.status == "error" or output in ('""', "null")
    # Prose has mostly been passed on in the reply; figures are what gets asked about later.
    own_worth = (0.3 if is_barren else 1.0) / (1 + 20 * output.count(" ") / len(output))
    returned = [fact.value for fact in call.memo.facts if fact.origin == "output"]
    text = (call_cells(call) + (call.evidence or "")).lower()
    return _Reading(text, returned, own_worth)
