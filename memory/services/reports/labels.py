"""The tools and tags that a project uses, for suggestions, and as people type them."""

from collections import Counter
from collections.abc import Iterable
from typing import get_args

from django.db.models import Q, Subquery

from memory.engine import measures
from memory.engine.search.keys import typed_keys
from memory.engine.snapshot import Status
from memory.models.executions import Tag
from memory.models.projects import Project
from memory.models.rollups import Rollup
from memory.models.tool_events import ToolEvent

_SUGGESTED = 50
_ROWS_READ = 2000


def common_tools(project: Project) -> list[str]:
    return _recent_labels(project, measures.TOOL)[:_SUGGESTED]


def common_tags(project: Project) -> list[str]:
    return list(tag_names(project, _recent_labels(project, measures.TAG)[:_SUGGESTED]).values())


def tag_names(project: Project, keys: Iterable[str]) -> dict[str, str]:
    """The totals count a tag under its key. This is how each was last spelt."""
    keys, latest = list(keys), Q(pk__in=[])
    for key in keys:
        latest |= Q(pk=Subquery(Tag.objects.filter(project=project, key=key).order_by("-execution").values("pk")[:1]))
    names = dict(Tag.objects.filter(latest).values_list("key", "name"))
    return {key: names.get(key, key) for key in keys}


def tools_spelt(project: Project, typed: str) -> list[str]:
    """The tool of exactly this name. With none, those that differ from it in case, accents or punctuation."""
    if ToolEvent.objects.filter(project=project, status__in=get_args(Status), name=typed).exists():
        return [typed]
    return [name for name in _recent_labels(project, measures.TOOL) if typed_keys(name) & typed_keys(typed)]


def _recent_labels(project: Project, metric: str) -> list[str]:
    """The commonest first."""
    rows = Rollup.objects.filter(project=project, span=Rollup.Span.HOUR, metric=metric).order_by("-start")
    counts: Counter[str] = Counter()
    for label, count in rows.values_list("label", "count")[:_ROWS_READ]:
        counts[label] += count
    return [label for label, _ in counts.most_common()]
