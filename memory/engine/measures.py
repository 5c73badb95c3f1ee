"""What the overview, the report and the versions measure, as numbers that can be added up and taken back."""

from collections.abc import Mapping
from typing import NamedTuple

# Each metric's label, and what its `total` adds up.
EXECUTIONS = "executions"
DURATION = "duration"  # total: milliseconds
CONTEXT = "context"  # total: characters sent
BUDGET = "budget"  # total: characters allowed
NEAR_BUDGET = "near_budget"
TOOL = "tool"  # label: the tool; total: errors
FINDING = "finding"  # see finding_metric; label: the tool
RATED_GOOD = "rated_good"
RATED_BAD = "rated_bad"
TAG = "tag"  # label: the tag's key
INTENT = "intent"
SUMMARY_TOKENS = "summary_tokens"  # total: tokens
HANDOFF = "handoff"
WITHHELD = "withheld"
COST = "cost"  # total: billionths of a US dollar
UNPRICED = "unpriced"
SUCCESS = "success"  # label: the tool
DURATION_STEP = "duration_step"  # label: milliseconds, to two significant figures
VERSION = "version"  # see version_metric

# One turn that waited for days must not own the mean.
_LONGEST_COUNTED_MS = 3_600_000
NEAR_BUDGET_SHARE = 0.9
COST_UNITS = 10**9
# In US dollars. A sum of larger ones could overflow its column.
_DEAREST_COUNTED = 1000


class Cell(NamedTuple):
    metric: str
    label: str = ""
    times: int = 1
    total: int = 0
    # The ordinal of a day in the project's time zone, for a cell that is kept by that day in place of the hour.
    day: int = 0


def finding_metric(status: str, code: str) -> str:
    return f"{FINDING}:{status}:{code}"


def version_metric(version_pk: int, metric: str) -> str:
    return f"{VERSION}:{version_pk}:{metric}"


def execution_cells(
    *, duration_ms: int | None, context_chars: int, max_chars: int, intent: str, rating: int | None
) -> list[Cell]:
    cells = [Cell(EXECUTIONS)]
    if duration_ms is not None:
        cells.append(Cell(DURATION, total=min(duration_ms, _LONGEST_COUNTED_MS)))
    if max_chars:
        cells += [Cell(CONTEXT, total=context_chars), Cell(BUDGET, total=max_chars)]
    if max_chars and context_chars >= max_chars * NEAR_BUDGET_SHARE:
        cells.append(Cell(NEAR_BUDGET))
    if intent:
        cells.append(Cell(INTENT, intent))
    if rating:
        cells.append(Cell(RATED_GOOD if rating > 0 else RATED_BAD))
    return cells


def figure_cells(
    *, handed_off: bool, was_stopped: bool, cost: float | None, tokens: int, successes: Mapping[str, int]
) -> list[Cell]:
    """What the report and the versions need beyond `execution_cells`."""
    flags = {HANDOFF: handed_off, WITHHELD: was_stopped, UNPRICED: cost is None and tokens > 0}
    cells = [Cell(metric) for metric, is_set in flags.items() if is_set]
    if cost is not None:
        cells.append(Cell(COST, total=round(min(cost, _DEAREST_COUNTED) * COST_UNITS)))
    return [*cells, *(Cell(SUCCESS, tool, times) for tool, times in successes.items())]


def duration_step(duration_ms: int) -> Cell:
    return Cell(DURATION_STEP, str(round(duration_ms, 2 - len(str(duration_ms)))))
