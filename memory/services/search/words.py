"""Words in messages, as a filter for lists and the search box."""

from collections.abc import Sequence

from django.db.models import Q

from memory.engine.search.query import MAX_QUERY_CHARS
from memory.engine.search.words import spellings_of, words_of
from memory.models.projects import Project
from memory.models.search import Passage
from memory.models.threads import Thread
from memory.services.store.fulltext import newest_holding, project_mark, thread_mark
from memory.services.threads.indexing import catch_up

MAX_MATCHES = 5_000
_MAX_WORDS = 12
_MAX_THREADS = 200


def executions_matching(project: Project, text: str, *, thread_pks: Sequence[int] = (), limit: int = MAX_MATCHES) -> Q:
    """A filter on executions: the newest `limit` whose messages hold every word, whatever its accents or ending."""
    words = list(dict.fromkeys(words_of(text[:MAX_QUERY_CHARS])))[:_MAX_WORDS]
    if not words:
        return Q(pk__in=[])
    threads = Thread.objects.filter(project=project)
    groups = [*map(spellings_of, words), [project_mark(project.pk)]]
    if 0 < len(thread_pks) <= _MAX_THREADS:
        threads = threads.filter(pk__in=thread_pks)
        groups.append([thread_mark(pk) for pk in thread_pks])
    catch_up(threads, seconds=1)
    return Q(pk__in=Passage.objects.filter(pk__in=newest_holding(groups, limit)).values("execution_id"))
