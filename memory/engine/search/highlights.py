"""Which older turns bear on a new message, judged from a bounded part of the thread's index."""

from collections.abc import Iterable, Mapping, Sequence

from memory.engine.context.ids import action_ids
from memory.engine.search.excerpts import excerpt, overlap
from memory.engine.search.query import Query
from memory.engine.search.ranking import best_first, rarity
from memory.engine.search.words import Indexed
from memory.engine.snapshot import Highlight, PastCall, PastTurn
from memory.engine.values import fold

TURNS_PER_WORD = 16
MAX_TURNS = 3
_EXCERPT_CHARS = 260
_SHARE_OF_BEST = 0.6


def word_keys(indexed: Indexed) -> list[str]:
    return [f"{indexed.language}:{stem}" for stem in dict.fromkeys(indexed.terms.split())]


def query_keys(query: Query) -> list[str]:
    return [f"{language}:{stem}" for term in query.terms for language, stem in term.stems.items()]


def thinned(turns: Iterable[int]) -> list[int]:
    """A common word keeps its first turns, where things are introduced, and its latest."""
    ordered = sorted(set(turns))
    first = TURNS_PER_WORD // 4
    return ordered if len(ordered) <= TURNS_PER_WORD else ordered[:first] + ordered[first - TURNS_PER_WORD :]


def relevant_turns(
    query: Query, words: Mapping[str, Sequence[int]], recent: Mapping[int, str], *, among: range, total: int
) -> list[int]:
    """The best of `among`. `words` gives turns by key; `recent` holds the turns that it may not have taken in yet."""
    folded = {turn: fold(text) for turn, text in recent.items()}
    most_if_rare = min(TURNS_PER_WORD - 1, max(3, total // 3))
    holders = []
    telling: set[int] = set()
    for term in query.terms:
        turns = {turn for language, stem in term.stems.items() for turn in words.get(f"{language}:{stem}", ())}
        # A word that is common already picks no turn, so it is looked for only in those that others pick.
        is_searched = len(turns) <= most_if_rare
        if is_searched:
            turns.update([turn for turn, text in folded.items() if term.is_in(text)])
        if len(turns) <= most_if_rare and term.weight == 1:
            telling |= turns
        holders.append((term, turns, is_searched))
    scores = {turn: 0.0 for turn in telling if turn in among}
    for term, turns, is_searched in holders if scores else ():
        weight = term.weight * rarity(len(turns) if len(turns) <= most_if_rare else total // 2, total)
        for turn in scores:
            if turn in turns or (not is_searched and term.is_in(folded.get(turn, ""))):
                scores[turn] += weight
    ranked = best_first(scores)
    floor = _SHARE_OF_BEST * max(ranked.values(), default=0)
    return [turn for turn, score in ranked.items() if score >= floor][:MAX_TURNS]


def highlights_of(query: Query, turn: PastTurn, actions: Sequence[PastCall]) -> list[Highlight]:
    """The turn's best message with the one that goes with it, and the ids of what the turn did."""
    messages = turn.memo.messages
    overlaps = [overlap(query, message.text) for message in messages]
    first = min(overlaps.index(max(overlaps)), max(len(messages) - 2, 0)) if messages else 0
    said: list[tuple[str, str]] = [
        (message.role, excerpt(query, message.text, _EXCERPT_CHARS)) for message in messages[first : first + 2]
    ]
    ids = action_ids(actions)
    for call in actions:
        named = ", ".join(f"{fact.key} {fact.value}" for fact in ids[call.place])
        said += [("tool", f"{call.name}, {call.status}: {named}")] if named else []
    return [Highlight(turn.turn, role, text, turn.at) for role, text in said]
