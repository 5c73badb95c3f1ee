"""Whatever happens to its neighbours, a stored context stays the one that was sent."""

import json

import pytest
from django.db import transaction
from hypothesis import given, settings
from hypothesis import strategies as st

from memory.models.context_chains import MAX_CHAIN, rewrite_context
from memory.models.executions import Execution, Load
from memory.models.storage.packing import pack
from tests.benchmarks.workload import make_turn
from tests.support.clients import ok
from tests.support.traffic import export, restore, tables_holding


def play(api, numbers, **names):
    """The contexts that were sent, by turn."""
    sent = {}
    for number in numbers:
        turn = make_turn("t1", number) | names
        loaded = api.load(input=turn["input"], **names)
        api.save(**turn, id=loaded["id"])
        sent[loaded["turn"]] = loaded["context"]
    return sent


def stored(**which):
    return {load.execution.turn: load.context for load in Load.objects.filter(**which)}


def test_a_long_thread_takes_a_fraction_of_the_room_and_its_chains_are_short(api):
    sent = play(api, range(2 * MAX_CHAIN + 4))

    assert stored() == sent
    loads = list(Load.objects.order_by("pk"))
    assert sum(len(load.packed_context) for load in loads) < sum(map(len, map(pack, sent.values()))) / 3
    chains = "".join("w" if load.base_id is None else "-" for load in loads).split("w")
    assert max(map(len, chains)) == MAX_CHAIN - 1


@pytest.fixture
def sent(api):
    return play(api, range(8))


@settings(max_examples=25)
@given(st.lists(st.tuples(st.sampled_from(["delete", "rewrite"]), st.sets(st.integers(1, 8), max_size=3)), max_size=4))
def test_deleting_and_rewriting_some_leaves_the_others(sent, steps):
    expected = dict(sent)
    with transaction.atomic():
        for action, turns in steps:
            if action == "delete":
                Execution.objects.filter(turn__in=turns).delete()
                expected = {turn: text for turn, text in expected.items() if turn not in turns}
            for load in Load.objects.filter(execution__turn__in=turns):
                expected[load.execution.turn] = f'{{"turn":{load.execution.turn},"é":"😀"}}'
                rewrite_context(load.pk, expected[load.execution.turn])
            assert stored() == expected
        transaction.set_rollback(True)


@pytest.mark.parametrize("is_deleted", [False, True])
def test_the_next_load_is_not_based_on_a_context_that_has_changed_since(api, sent, is_deleted):
    last = Load.objects.get(execution__turn=8)
    if is_deleted:
        last.delete()
    else:
        rewrite_context(last.pk, sent[8].replace("slt_", "xyz_"))
    following = play(api, [8])
    assert Load.objects.get(execution__turn=9).context == following[9]


def test_an_erased_profile_value_leaves_every_context_of_a_chain(api):
    api.save(threadId="gone", contactId="ana", input="Oi", output="Oi", profile={"likes": "zebrina"})
    sent = play(api, range(6), contactId="ana")
    assert Load.objects.exclude(base=None).exists() and "Load" in tables_holding("zebrina")

    ok(api.post("erase", {"threadId": "gone"}))

    assert tables_holding("zebrina") == []
    assert stored() == {turn: text.replace("zebrina", "[erased]") for turn, text in sent.items()}


def test_a_retried_load_and_the_diff_read_a_chained_context(api, sent):
    first = api.load(input="De novo", runId="9")
    assert Load.objects.get(execution__public_id=first["id"]).base_id
    assert api.load(input="De novo", runId="9")["context"] == first["context"]
    assert "conversationFrame" in json.dumps(ok(api.get(f"executions/{first['id']}/diff")))


def test_an_import_chains_them_again(api, project, sent):
    exported = export(api)
    project.threads.all().delete()
    restore(project, exported)

    assert stored() == sent and Load.objects.exclude(base=None).count() > 3
