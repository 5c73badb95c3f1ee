"""What the overview measures, as numbers that can be added up and taken back."""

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

# One turn that waited for days must not own the mean.
_LONGEST_COUNTED_MS = 3_600_000
NEAR_BUDGET_SHARE = 0.9


class Cell(NamedTuple):
    metric: str
    label: str = ""
    times: int = 1
    total: int = 0


def finding_metric(status: str, code: str) -> str:
    return f"{FINDING}:{status}:{code}"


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
