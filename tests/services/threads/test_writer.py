"""Whatever the writer does, the revision, the search index and the totals follow without the caller's help."""

import re

import pytest
from django.db.models import Q

from memory.models.executions import Execution
from memory.models.rollups import Rollup
from memory.models.threads import Thread
from memory.services.search.words import executions_matching
from memory.services.threads.locking import lock_thread_by_id
from memory.services.threads.totals import count_executions
from tests.support.server import ROOT

BOOKKEEPING = re.compile(r"ThreadWriter\(|thread\.revision [+=]+ |unindexed_from = |needs_counting ?=")


def totals():
    count_executions()
    return sorted(Rollup.objects.values_list("span", "metric", "start", "label", "count", "total"))


def totals_from_scratch():
    Rollup.objects.all().delete()
    Execution.objects.update(counted=[], needs_counting=True)
    return totals()


CHANGES = {
    "a rating": lambda writer, turn: writer.update_turn(turn, rating=-1),
    "a withdrawn finding": lambda writer, turn: writer.change_findings(turn, withdraw=list(turn.findings.all())),
    "a close with a tag": lambda writer, turn: writer.close_conversation(stage="", tags=["won"]),
    "a deleted turn": lambda writer, turn: writer.delete_turns(Q(pk=turn.pk), 10),
}


@pytest.mark.parametrize("change", CHANGES.values(), ids=CHANGES)
def test_the_totals_follow(api, change):
    api.turn("Oi", "Um momento", ("create_booking", {}, {"error": "The slot is taken."}))
    api.turn("E aí?", "Olá")
    before = totals()
    turn = Execution.objects.get(turn=1)
    with lock_thread_by_id(turn.thread_id) as writer:
        change(writer, turn)
    assert before != totals() == totals_from_scratch()


def test_a_merge_takes_a_revision_and_is_indexed(api, project):
    saved = api.save(input="Oi")
    assert not Execution.objects.filter(executions_matching(project, "zebrina")).exists()
    revision = Thread.objects.get().revision
    api.save(id=saved["id"], output="zebrina")
    assert Thread.objects.get().revision == revision + 1
    assert Execution.objects.filter(executions_matching(project, "zebrina")).exists()


def test_no_other_code_does_the_writers_bookkeeping():
    sources = [path for path in (ROOT / "memory").rglob("*.py") if {"models", "migrations"}.isdisjoint(path.parts)]
    folders = {path.parent.relative_to(ROOT).as_posix() for path in sources if BOOKKEEPING.search(path.read_text())}
    assert folders == {"memory/services/threads"}
