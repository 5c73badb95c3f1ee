import pytest
from django.db import connection
from django.utils import timezone

from memory.engine.requests.names import ThreadName
from memory.models.executions import Execution
from memory.models.projects import Project
from memory.models.storage import sql
from memory.models.threads import Thread
from memory.services.search.words import executions_matching
from memory.services.store.fulltext import purge_deleted_terms
from memory.services.threads.locking import lock_thread


def say(project, thread_id, text):
    with lock_thread(project, ThreadName(thread_id)) as writer:
        execution = writer.start_turn(None, timezone.now())
        execution.input = text
        writer.add_turn(execution)
    return execution


def found(project, words, **options):
    return set(Execution.objects.filter(executions_matching(project, words, **options)))


@pytest.mark.parametrize("words", ["orcamento", "ORÇAMENTOS", "da cozinha", "cozinha orçamento", "bk_9001", "中文"])
def test_words_match_whatever_their_accents_case_ending_or_order(project, words):
    wanted = say(project, "a", "Preciso do orçamento da cozinha, reserva bk_9001 中文")
    say(project, "a", "Bom dia")
    assert found(project, words) == {wanted}


def test_every_word_must_be_there_and_only_this_project_is_searched(project):
    say(project, "a", "red bicycle")
    say(Project.objects.create(slug="shop", name="Shop"), "a", "blue bicycle")
    assert found(project, "blue bicycle") == set()


@pytest.mark.parametrize("words", ["", '"', "' | !", "a* OR", "NEAR(", "\\", "_p1", "%s", "terms:x", "\x00"])
def test_query_syntax_is_only_text(project, words):
    say(project, "a", "red bicycle")
    assert found(project, words) == set()


def test_the_limit_keeps_the_newest_and_threads_narrow_before_it(project):
    old = say(project, "a", "bicycle")
    assert found(project, "bicycle") == {old}
    new = say(project, "b", "bicycle")
    assert found(project, "bicycle", limit=1) == {new}
    assert found(project, "bicycle", limit=1, thread_pks=[old.thread_id]) == {old}


def test_a_deleted_turn_leaves_no_term_behind(project):
    for number in range(30):
        say(project, f"t{number}", f"zanzibar{number} bicycle")
        assert len(found(project, "bicycle")) == number + 1
    say(project, "gone", "quixotically")
    assert found(project, "quixotically")
    Thread.objects.filter(external_id="gone").delete()
    purge_deleted_terms()
    assert found(project, "quixotically") == set()
    if connection.vendor == "sqlite":
        assert not any(b"uixot" in block for (block,) in sql.rows("SELECT block FROM memory_fulltext_data"))
