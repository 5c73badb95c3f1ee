"""A replay blames the engine for a difference only when ENGINE_VERSION has changed."""

import hashlib
from dataclasses import replace

from memory.engine.context.scene import ENGINE_VERSION
from memory.engine.snapshot import ActiveSummary, Correction, Highlight, KnowledgeNote, Outside
from tests.benchmarks.invented import TRADES
from tests.support.snapshots import built, snapshot_of

# Add a line for each new version. An old line never changes.
DIGESTS = {3: "dff647bc75e22c88", 4: "2dbb0841fed1366f"}
BACKGROUND = {
    "summary": ActiveSummary("- Goal: swap the lamp\n- Paid with visa_1234", "model", 2),
    "corrections": (
        Correction("pin", "fact", "door", "blue"),
        Correction("forget", "fact", value="Leeds"),
        Correction("correct", "fact", "card", "visa_1234", "visa_4321"),
    ),
    "outside": Outside(
        {"name": "Dana"}, 2, (Highlight(1, "user", "Hello"),), (KnowledgeNote("faq", "Returns", "Within 30 days."),)
    ),
}


def contexts():
    for trade in TRADES:
        turns = [
            (turn["input"], turn["output"], *(call.values() for call in turn["toolCalls"])) for turn in trade(seed=1)
        ]
        plain = snapshot_of(*turns[:-1], input=turns[-1][0])
        for snapshot in (plain, replace(plain, input="What have you done so far?", **BACKGROUND)):
            yield from (built(snapshot, maxChars=budget).text for budget in (500, 2_000, 4_000, 20_000))


def test_the_same_threads_give_the_same_bytes_until_the_engine_version_is_raised():
    digest = hashlib.sha256("\n".join(contexts()).encode()).hexdigest()[:16]

    assert DIGESTS.get(ENGINE_VERSION) == digest, "The context has changed: raise ENGINE_VERSION and add its digest."
