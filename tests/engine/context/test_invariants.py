import json
import re

from hypothesis import given
from hypothesis import strategies as st

from memory.engine.context.encoding import tidy
from memory.engine.context.registry import BLOCKS
from memory.engine.context.shortening import shorten
from memory.engine.debugger.diff import diff_contexts
from memory.engine.snapshot import ActiveSummary, Correction, Highlight, KnowledgeNote, Outside
from memory.engine.values import compact
from tests.support.snapshots import built, snapshot_of

IDS = st.sampled_from(["svc_100", "svc_314", "#W123456", "a@b.co", "7", "9001234"])
PHRASES = st.sampled_from(
    ['a "quoted"\n\\ line. ', "ação 🎉 ", "…[+3 more]", "price 12.5; ", "x", "\x01", "order B-77 "]
)
TEXT = st.text(max_size=12) | IDS | st.builds(lambda phrase, times: phrase * times, PHRASES, st.integers(1, 300))
KEYS = st.sampled_from(
    ["id", "serviceId", "name", "columns", "rows", "more", "group", "…", "status", "error", "card_123"]
)
SCALARS = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | TEXT
VALUES = st.recursive(
    SCALARS,
    lambda inner: (
        st.lists(inner, max_size=4)
        | st.dictionaries(KEYS | st.text(max_size=5), inner, max_size=5)
        | st.lists(st.fixed_dictionaries({"id": IDS, "name": TEXT, "more": inner}), min_size=2, max_size=6)
        | st.fixed_dictionaries({"columns": st.lists(KEYS | inner, max_size=3), "rows": st.lists(inner, max_size=4)})
    ),
    max_leaves=10,
)
CALLS = st.tuples(st.sampled_from(["get_order", "create_booking", "search_docs", "x" * 200]), VALUES, VALUES)
TURNS = st.builds(lambda said, reply, calls: (said, reply, *calls), TEXT, TEXT, st.lists(CALLS, max_size=3))
CORRECTIONS = st.builds(
    Correction,
    st.sampled_from(["pin", "correct", "forget"]),
    st.sampled_from(["fact", "message"]),
    KEYS,
    TEXT,
    TEXT,
    st.integers(0, 3),
    st.sampled_from(["", "user", "assistant"]),
)
OUTSIDE = st.builds(
    Outside,
    st.dictionaries(KEYS, SCALARS, max_size=3),
    st.integers(0, 3),
    st.lists(st.builds(Highlight, st.integers(1, 5), st.just("user"), TEXT), max_size=2).map(tuple),
    st.lists(st.builds(KnowledgeNote, KEYS, TEXT, TEXT), max_size=2).map(tuple),
)
SNAPSHOTS = st.builds(
    lambda turns, **fields: snapshot_of(*turns, **fields),
    st.lists(TURNS, max_size=5),
    input=TEXT | st.just("what did you do?"),
    summary=st.none() | st.builds(ActiveSummary, TEXT, st.just("model"), st.just(1)),
    corrections=st.lists(CORRECTIONS, max_size=3).map(tuple),
    outside=OUTSIDE,
)
SETTINGS = st.fixed_dictionaries(
    {"maxChars": st.integers(500, 3_000) | st.integers(500, 30_000)},
    optional={
        "lastTurns": st.integers(0, 3),
        "lastTools": st.integers(0, 3),
        "blocks": st.dictionaries(st.sampled_from(list(BLOCKS)), st.booleans(), max_size=4),
    },
)


@given(SNAPSHOTS, SETTINGS)
def test_any_thread_gives_the_same_valid_json_within_any_budget(snapshot, settings):
    context = built(snapshot, **settings)

    assert len(context.text) <= settings["maxChars"]
    assert context.text == built(snapshot, **settings).text
    sent = json.loads(context.text)
    assert list(sent)[2:] == [block for block in BLOCKS if block in context.manifest["blocks"]]
    assert all(sent.values())
    assert all(settings.get("blocks", {}).get(block, True) for block in sent)
    assert all(block["state"] == "same" for block in diff_contexts(context.text, context.text)["blocks"])


@given(SNAPSHOTS, st.integers(500, 5_000))
def test_every_result_is_sent_with_its_call_or_has_a_reason(snapshot, budget):
    context = built(snapshot, maxChars=budget)

    rows = json.loads(context.text).get("toolEvidence", {"rows": []})["rows"]
    dropped = [cut for cut in context.manifest["leftOut"] if cut["what"] == "result" and not cut["shortened"]]
    assert sorted([row[0] for row in rows] + [cut["turn"] for cut in dropped]) == [call.turn for call in snapshot.calls]


WORDS = st.lists(st.integers(0, 10**6).map("w{}x".format), min_size=1, max_size=60).map(" ".join)
RECORD_IDS = st.integers(100, 999).map("id_{}".format)
RECORDS = st.fixed_dictionaries({"id": RECORD_IDS, "name": WORDS, "price": st.integers(1, 999), "about": WORDS})
REAL_CALLS = st.tuples(
    st.sampled_from(["get_order", "create_booking", "list_products"]),
    st.fixed_dictionaries({"orderId": RECORD_IDS}),
    RECORDS | st.lists(RECORDS, max_size=12),
)
REAL_TURNS = st.builds(lambda said, reply, calls: (said, reply, *calls), WORDS, WORDS, st.lists(REAL_CALLS, max_size=2))


@given(st.lists(REAL_TURNS, max_size=14), WORDS, st.integers(500, 8_000), st.integers(1, 4_000))
def test_a_larger_budget_never_holds_less(turns, said, budget, more):
    snapshot = snapshot_of(*turns, input=said)

    smaller, larger = (
        set(re.findall(r"w\d+x|id_\d+", built(snapshot, maxChars=n).text)) for n in (budget, budget + more)
    )

    assert smaller <= larger


@given(VALUES, st.integers(30, 1_500), st.sampled_from([{}, {"price": 1.0, "svc_314": 0.5}]))
def test_a_shortened_value_fits_and_loses_nothing_unmarked(value, limit, terms):
    short = shorten(tidy(value), limit, terms)

    assert len(compact(short)) <= limit
    assert "…[+" in compact(short) or leaves(tidy(value)) <= leaves(short)


def leaves(value):
    if isinstance(value, dict | list):
        children = value.values() if isinstance(value, dict) else value
        names = set(map(compact, value)) - {'"columns"', '"rows"', '"everyRow"'} if isinstance(value, dict) else set()
        return names.union(*map(leaves, children))
    return {compact(value)}
