"""Whatever has happened to a thread, a load sends what is stored now, and its replay gives the same."""

from contextlib import suppress
from datetime import timedelta
from itertools import count

import pytest
from django.db import OperationalError, connection, transaction
from django.db.models import Q
from django.utils import timezone
from hypothesis import given, settings
from hypothesis import strategies as st

from memory.models.executions import Execution
from memory.models.projects import Project
from memory.services.erasure.retention import set_retention
from memory.services.threads.locking import lock_thread_by_id
from tests.support.clients import ok, run_jobs
from tests.support.traffic import export, restore

GROUP = {"group": True, "contactId": "ana"}
numbers = count(1000)


def calls(kinds):
    """`r` is a read and `a` an action."""
    names, made = {"r": "get_order", "a": "create_booking"}, zip(kinds, numbers, strict=False)
    return [{"name": names[kind], "input": {"n": n}, "output": {"itemId": f"itm_{n}"}} for kind, n in made]


class Played:
    def __init__(self, api, project):
        self.api, self.project = api, project
        self.settings = {"lastTurns": 2, "lastTools": 4}

    def load(self, **more):
        return self.api.load(**GROUP | {"input": f"Oi {next(numbers) % 97}", "settings": self.settings} | more)

    def turn(self, kinds="ra", output="Feito", **more):
        return self.api.save(id=self.load(**more)["id"], output=output, toolCalls=calls(kinds), **GROUP | more)

    def save_again(self, back):
        """A late save if that turn had none, and otherwise a merge."""
        for execution in Execution.objects.order_by("-turn")[back : back + 1]:
            self.api.save(id=str(execution.public_id), output="Tarde", toolCalls=calls("a"), error="lento", **GROUP)

    def save_alone(self, kinds):
        self.api.save(input=f"Só {next(numbers)}", output="Feito", toolCalls=calls(kinds), **GROUP)

    def delete(self, back):
        thread = self.project.threads.get()
        with lock_thread_by_id(thread.pk) as writer:
            writer.delete_turns(Q(turn=thread.last_turn - back), 1)

    def close(self):
        ok(self.api.post("close", {"threadId": "t1"}))

    def change(self, name, value):
        self.settings[name] = value

    def roll_back(self):
        with suppress(InterruptedError), transaction.atomic():
            self.turn()
            self.save_again(3)
            self.load()
            raise InterruptedError


@pytest.fixture
def played(api, project):
    return Played(api, project)


@pytest.fixture
def full(played):
    """A thread that is past every limit of what a load reads."""
    for number in range(24):
        played.api.save(input=f"Pedido ORD-{number + 100}", output="Feito", toolCalls=calls("aaarr"), **GROUP)
    return played


STEPS = st.one_of(
    st.tuples(st.just("turn"), st.sampled_from(["", "ra", "rrrrrrr", "aaaaa"]), st.sampled_from(["Oi", "É BK-7731"])),
    st.tuples(st.just("save_alone"), st.sampled_from(["", "r", "ra" * 26])),
    st.tuples(st.sampled_from(["save_again", "delete"]), st.integers(0, 3)),
    st.tuples(st.just("change"), st.sampled_from(["lastTurns", "lastTools"]), st.sampled_from([1, 3, 100])),
    st.tuples(st.sampled_from(["load", "close", "roll_back"])),
)


@settings(max_examples=30)
@given(st.lists(STEPS, min_size=2, max_size=6))
def test_after_any_changes(full, steps):
    with transaction.atomic():
        played = Played(full.api, full.project)
        played.turn()
        for name, *arguments in steps:
            getattr(played, name)(*arguments)
        assert ok(played.api.post(f"executions/{played.load()['id']}/replay"))["identical"]
        transaction.set_rollback(True)


def test_a_save_that_comes_after_the_next_load_is_seen_by_the_one_after(played):
    played.turn()
    slow = played.load()
    played.turn()
    played.api.save(id=slow["id"], output="Reservei BK-7731", **GROUP)
    assert "BK-7731" in played.load()["context"]


def test_a_turn_that_was_rolled_back_is_not_remembered(played):
    played.turn()
    with suppress(InterruptedError), transaction.atomic():
        played.turn(output="zebrina")
        assert "zebrina" in played.load()["context"]
        raise InterruptedError
    for _ in range(2):
        played.api.save(input="Oi", output="Olá", **GROUP)
    assert "zebrina" not in played.load()["context"]


def test_a_save_that_was_rolled_back_is_not_sent(played):
    played.turn()
    waiting = played.load()
    with suppress(InterruptedError), transaction.atomic():
        played.api.save(id=waiting["id"], output="zebrina", toolCalls=calls("a"), **GROUP)
        raise InterruptedError
    assert "zebrina" not in played.load()["context"]


def test_a_save_is_acknowledged_though_the_database_goes_away_after_its_commit(played):
    outside_the_save = len(connection.atomic_blocks)
    wrote = []

    def cut_off(execute, query, *rest):
        if query.replace('"', "").startswith("UPDATE memory_execution"):
            wrote.append(query)
        if wrote and query.startswith("SELECT") and len(connection.atomic_blocks) == outside_the_save:
            raise OperationalError
        return execute(query, *rest)

    played.turn()
    waiting = played.load()
    with connection.execute_wrapper(cut_off):
        assert played.api.save(id=waiting["id"], output="zebrina", **GROUP)["status"] == "saved"
    assert wrote
    assert "zebrina" in played.load()["context"]


def test_an_erased_members_turn_is_sent_no_more(played):
    played.turn()
    played.turn(output="zebrina", contactId="bia")
    assert "zebrina" in played.load()["context"]
    ok(played.api.post("erase", {"contactId": "bia"}))
    assert "zebrina" not in played.load()["context"]


def test_an_expired_turn_is_sent_no_more(played, project):
    played.api.save(input="Oi", output="zebrina", at=(timezone.now() - timedelta(days=40)).isoformat(), **GROUP)
    assert "zebrina" in played.load()["context"]
    set_retention(project=project, days=30, actor="ana")
    run_jobs()
    assert "zebrina" not in played.load()["context"]


def test_a_turn_that_an_import_brings_back_is_sent_again(played, api, project):
    played.turn(output="zebrina")
    played.turn()
    exported = export(api)
    played.delete(1)
    assert "zebrina" not in played.load()["context"]
    restore(project, exported)
    assert "zebrina" in played.load()["context"]


def test_an_imported_save_is_sent_though_this_server_has_gone_on_without_it(api, other_api):
    shop = Project.objects.get(slug="shop")
    api.save(input="Oi", output="Olá")
    waiting = api.load(input="Reserve")
    restore(shop, export(api))
    api.save(id=waiting["id"], output="Reservei BK-7731")
    other_api.load(input="E agora?")
    restore(shop, export(api))
    assert "BK-7731" in other_api.load(input="Reservou?")["context"]
