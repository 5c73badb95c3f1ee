"""The figures of a period or of an agent's version, read from the running totals."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from memory.engine import measures
from memory.engine.agents.report_settings import report_settings
from memory.engine.measures import Cell
from memory.models.projects import Project
from memory.models.rollups import Rollup

METRICS = (
    *(measures.EXECUTIONS, measures.DURATION, measures.RATED_GOOD, measures.RATED_BAD, measures.HANDOFF),
    *(measures.WITHHELD, measures.COST, measures.UNPRICED, measures.SUCCESS, measures.FINDING),
)


@dataclass(frozen=True, slots=True)
class Sums:
    executions: int
    handoffs: int
    withheld: int
    # In US dollars, of the `priced` turns.
    known_cost: float | None
    priced: int
    unpriced: int
    response_ms: float | None
    good: int
    bad: int
    # By code. Only a version has them.
    findings: Counter[str]
    outcomes: dict[str, int]


def add_up(project: Project, cells: Iterable[Cell]) -> Sums:
    times, totals, labelled = Counter[str](), Counter[str](), defaultdict[str, Counter[str]](Counter)
    for cell in cells:
        times[cell.metric] += cell.times
        totals[cell.metric] += cell.total
        labelled[cell.metric][cell.label] += cell.times
    return Sums(
        executions=times[measures.EXECUTIONS],
        handoffs=times[measures.HANDOFF],
        withheld=times[measures.WITHHELD],
        known_cost=totals[measures.COST] / measures.COST_UNITS if times[measures.COST] else None,
        priced=times[measures.COST],
        unpriced=times[measures.UNPRICED],
        response_ms=totals[measures.DURATION] / times[measures.DURATION] if times[measures.DURATION] else None,
        good=times[measures.RATED_GOOD],
        bad=times[measures.RATED_BAD],
        findings=labelled[measures.FINDING],
        outcomes=report_settings(project.report).count_outcomes(labelled[measures.SUCCESS]),
    )


def of_versions(project: Project, version_pks: list[int]) -> dict[int, Sums]:
    names = {measures.version_metric(pk, metric): (pk, metric) for pk in version_pks for metric in METRICS}
    rows = Rollup.objects.filter(project=project, span=Rollup.Span.EVER, metric__in=names)
    cells = defaultdict[int, list[Cell]](list)
    for name, label, times, total in rows.values_list("metric", "label", "count", "total"):
        pk, metric = names[name]
        cells[pk].append(Cell(metric, label, times, total))
    return {pk: add_up(project, cells[pk]) for pk in version_pks}
