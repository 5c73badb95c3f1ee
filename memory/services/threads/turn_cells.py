"""What each turn adds to the running totals."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

from django.db.models import Count, OuterRef, Subquery
from django.db.models.functions import Coalesce

from memory.engine import measures, presence
from memory.engine.measures import Cell
from memory.models.executions import Execution, Tag
from memory.models.findings import Finding
from memory.models.projects import Project
from memory.models.threads import Conversation
from memory.models.tool_events import ToolEvent

_MEASURED = ("duration_ms", "context_chars", "max_chars", "intent", "rating")
_FIGURED = ("handed_off", "was_stopped", "cost", "tokens")
_SEEN = ("thread", "first_turn", "person", "topic", "handed_off")
_ALSO_FIGURES = (measures.EXECUTIONS, measures.DURATION, measures.RATED_GOOD, measures.RATED_BAD)


def cells_of_turns(pks: Sequence[int]) -> dict[int, list[Cell]]:
    begun = Conversation.objects.filter(thread=OuterRef("thread"), first_turn__lte=OuterRef("turn"))
    turns = Execution.objects.filter(pk__in=pks).annotate(
        first_turn=Subquery(begun.order_by("-first_turn").values("first_turn")[:1]),
        person=Coalesce("contact__linked_to", "contact"),
    )
    rows: list[Any] = list(turns.values("pk", "project", "at", "agent_version", *{*_MEASURED, *_FIGURED, *_SEEN}))
    projects = Project.objects.filter(pk__in={row["project"] for row in rows}).only("settings")
    zones, related, cells = {project.pk: project.zone for project in projects}, _Related(pks), {}
    for row in rows:
        pk, day = row["pk"], row["at"].astimezone(zones[row["project"]]).toordinal()
        hourly = measures.execution_cells(**{name: row[name] for name in _MEASURED})
        figures = [cell for cell in hourly if cell.metric in _ALSO_FIGURES]
        figures += measures.figure_cells(**{name: row[name] for name in _FIGURED}, successes=related.successes[pk])
        daily = [*figures, *presence.seen_cells(**{name: row[name] for name in _SEEN})]
        if row["duration_ms"] is not None:
            daily.append(measures.duration_step(row["duration_ms"]))
        cells[pk] = [*hourly, *related.hourly[pk], *(cell._replace(day=day) for cell in daily)]
        if version := row["agent_version"]:
            figures += [Cell(measures.FINDING, code, times) for code, times in related.faults[pk].items()]
            cells[pk] += [cell._replace(metric=measures.version_metric(version, cell.metric)) for cell in figures]
    return cells


class _Related:
    """The turns' tags, calls and findings."""

    def __init__(self, pks: Sequence[int]) -> None:
        self.hourly = defaultdict[int, list[Cell]](list)
        self.successes, self.faults = defaultdict[int, Counter[str]](Counter), defaultdict[int, Counter[str]](Counter)
        for pk, key in Tag.objects.filter(execution__in=pks).values_list("execution", "key").distinct():
            self.hourly[pk].append(Cell(measures.TAG, key))
        calls = ToolEvent.objects.filter(execution__in=pks).order_by().values_list("execution", "name", "status")
        for pk, name, status, made in calls.annotate(made=Count("pk")):
            self.hourly[pk].append(Cell(measures.TOOL, name, made, made if status == "error" else 0))
            if status == "success":
                self.successes[pk][name] = made
        findings = Finding.objects.filter(execution__in=pks).values_list("execution", "status", "code", "tool")
        for pk, status, code, tool, found in findings.annotate(found=Count("pk")):
            self.hourly[pk].append(Cell(measures.finding_metric(status, code), tool, found))
            if status in Finding.COUNTED:
                self.faults[pk][code] += found
