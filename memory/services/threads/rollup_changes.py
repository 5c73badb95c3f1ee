"""Gathers what turns add to the running totals and take back from them, and writes the difference."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from datetime import UTC, date, datetime
from typing import Any

from memory.engine import measures, presence
from memory.engine.measures import Cell
from memory.models.rollups import EVER, Rollup, day_start
from memory.models.storage import sql

_ROWS_A_QUERY = 500
# The project, the span, the metric, the start and the label.
_Key = tuple[int, str, str, datetime, str]


class RollupChanges:
    def __init__(self) -> None:
        self._counts: Counter[_Key] = Counter()
        self._totals: Counter[_Key] = Counter()

    def add(self, project_pk: int, at: datetime, cells: Iterable[Cell], sign: int = 1) -> None:
        hour = hour_of(at)
        for cell in cells:
            for span, start in _spans(cell, hour):
                self._counts[project_pk, span, cell.metric, start, cell.label] += sign * cell.times
                self._totals[project_pk, span, cell.metric, start, cell.label] += sign * cell.total

    def take_back(self, project_pk: int, counted: list[Any]) -> None:
        if counted:
            self.add(project_pk, datetime.fromtimestamp(counted[0], UTC), (Cell(*cell) for cell in counted[1:]), -1)

    def write(self) -> None:
        """Call it once, inside a write transaction."""
        # A project's own row comes first and stays locked, so no other writer moves a subject's days meanwhile.
        own_rows = [(pk, "ever", measures.EXECUTIONS, EVER, "") for pk in sorted({key[0] for key in self._changed()})]
        self._upsert(own_rows)
        for project_pk, *_ in own_rows:
            self._add_visits(project_pk)
        self._upsert([key for key in self._changed() if key not in own_rows])

    def _changed(self) -> list[_Key]:
        return [key for key, count in self._counts.items() if count or self._totals[key]]

    def _add_visits(self, project_pk: int) -> None:
        moved = defaultdict[str, Counter[date]](Counter)
        for key in self._changed():
            if key[0] == project_pk and key[2].startswith(presence.SEEN):
                moved[key[2]][key[3].date()] = self._counts[key]
        stored, subjects = defaultdict[str, Counter[date]](Counter), list(moved)
        for first in range(0, len(subjects), _ROWS_A_QUERY):
            rows = Rollup.objects.filter(
                project=project_pk, span=Rollup.Span.DAY, metric__in=subjects[first : first + _ROWS_A_QUERY]
            )
            for subject, start, turns in rows.values_list("metric", "start", "count"):
                stored[subject][start.date()] = turns
        for subject, change in moved.items():
            # Adding counters drops the days that are left with no turn.
            before, after = stored[subject], stored[subject] + change
            if before.keys() != after.keys():
                self.add(project_pk, EVER, presence.visit_cells(subject, before), -1)
                self.add(project_pk, EVER, presence.visit_cells(subject, after))

    def _upsert(self, keys: Sequence[_Key]) -> None:
        for first in range(0, len(keys), _ROWS_A_QUERY):
            batch = keys[first : first + _ROWS_A_QUERY]
            written = sql.rows(
                'INSERT INTO memory_rollup (project_id, span, metric, start, label, "count", total) VALUES '
                + ",".join(["(%s,%s,%s,%s,%s,%s,%s)"] * len(batch))
                + " ON CONFLICT (project_id, span, metric, start, label) DO UPDATE SET "
                '"count"=memory_rollup."count"+excluded."count", total=memory_rollup.total+excluded.total '
                'RETURNING id, "count"',
                [value for key in batch for value in self._row(key)],
            )
            # An erased tag must leave no trace, not even a zero.
            if emptied := [pk for pk, count in written if count == 0]:
                Rollup.objects.filter(pk__in=emptied).delete()

    def _row(self, key: _Key) -> tuple[object, ...]:
        project_pk, span, metric, start, label = key
        stored_start = sql.stored(Rollup, "start", start)
        return project_pk, span, metric, stored_start, label, self._counts[key], self._totals[key]


def hour_of(moment: datetime) -> datetime:
    return moment.astimezone(UTC).replace(minute=0, second=0, microsecond=0)


def _spans(cell: Cell, hour: datetime) -> list[tuple[str, datetime]]:
    if cell.day:
        daily = [("day", day_start(date.fromordinal(cell.day)))]
        return [*daily, ("ever", EVER)] if cell.metric == measures.EXECUTIONS else daily
    if cell.metric.startswith(measures.VERSION):
        return [("ever", EVER)]
    return [("hour", hour), ("ever", EVER)] if cell.metric.startswith(measures.FINDING) else [("hour", hour)]
