"""The figures of any selection of turns, whole or by group, read turn by turn for /stats."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import Any

from django.db.models import CharField, Count, DateField, Expression, F, Q, QuerySet, Sum, Value
from django.db.models.functions import Trunc

from memory.engine.agents.report_settings import report_settings
from memory.models.executions import Execution, Tag
from memory.models.findings import Finding
from memory.models.projects import Project
from memory.models.tool_events import ToolEvent

GROUPS = ("day", "month", "version", "model", "tag", "tool", "topic")
# A turn may have several of these, so each is counted by itself.
_MOST_LABELS = 50
_COLUMNS = {"version": "agent_version__version", "model": "model", "topic": "topic"}
_SUMS = {
    "executions": Count("pk"),
    "threads": Count("thread", distinct=True),
    "handoffs": Count("pk", filter=Q(handed_off=True)),
    "withheld": Count("pk", filter=Q(was_stopped=True)),
    "all_tokens": Sum("tokens", default=0),
    "known_cost": Sum("cost"),
    "unpriced": Count("pk", filter=Q(cost=None, tokens__gt=0)),
}


@dataclass(slots=True)
class Figures:
    key: Any = None
    executions: int = 0
    threads: int = 0
    handoffs: int = 0
    withheld: int = 0
    all_tokens: int = 0
    # In US dollars, of the turns whose price is known.
    known_cost: float | None = None
    unpriced: int = 0
    findings: dict[str, int] = field(default_factory=dict)
    outcomes: dict[str, int] = field(default_factory=dict)


def total(project: Project, turns: QuerySet[Execution]) -> Figures:
    rows = grouped(project, turns, "")
    return rows[0] if rows else Figures(outcomes=report_settings(project.report).count_outcomes(Counter()))


def grouped(project: Project, turns: QuerySet[Execution], group_by: str) -> list[Figures]:
    """In the order of their keys. A turn that has no such key is under None, but for tags and tools."""
    if group_by in ("tag", "tool"):
        return _by_label(project, turns, group_by)
    turns = turns.order_by()
    sums = turns.values(key=_key(project, group_by, "")).annotate(**_SUMS) if group_by else [turns.aggregate(**_SUMS)]
    rows = {row.get("key"): Figures(**row) for row in sums if row["executions"]}
    key = _key(project, group_by, "execution__")
    findings = Finding.objects.filter(execution__in=turns, status__in=Finding.COUNTED)
    for group, code, count in findings.order_by().values_list(key, "code").annotate(Count("pk")):
        rows.setdefault(group, Figures(group)).findings[code] = count
    settings, successes = report_settings(project.report), defaultdict[object, Counter[str]](Counter)
    if tools := [tool for outcome in settings.outcomes for tool in outcome.tools]:
        calls = ToolEvent.objects.filter(execution__in=turns, status="success", name__in=tools).order_by()
        for group, name, count in calls.values_list(key, "name").annotate(Count("pk")):
            successes[group][name] = count
    for group, row in rows.items():
        row.outcomes, row.key = settings.count_outcomes(successes[group]), _plain(group, group_by)
    return sorted(rows.values(), key=lambda row: (row.key is None, row.key))


def _by_label(project: Project, turns: QuerySet[Execution], group_by: str) -> list[Figures]:
    marks = (Tag if group_by == "tag" else ToolEvent).objects.filter(execution__in=turns).order_by()
    commonest = marks.values_list("name").annotate(uses=Count("pk")).order_by("-uses", "name")[:_MOST_LABELS]
    rows = []
    for name in sorted(name for name, _ in commonest):
        rows.append(total(project, Execution.objects.filter(pk__in=marks.filter(name=name).values("execution"))))
        rows[-1].key = name
    return rows


def _key(project: Project, group_by: str, prefix: str) -> Expression | F:
    if group_by in ("day", "month"):
        return Trunc(f"{prefix}at", group_by, output_field=DateField(), tzinfo=project.zone)
    return F(prefix + _COLUMNS[group_by]) if group_by else Value(None, CharField())


def _plain(key: Any, group_by: str) -> Any:
    return key.isoformat()[: 7 if group_by == "month" else 10] if group_by in ("day", "month") else key or None
