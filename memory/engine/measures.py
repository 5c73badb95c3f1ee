"""What the overview measures, as numbers that can be added up and taken back."""

from bisect import bisect_left
from collections.abc import Mapping, Sequence
from typing import NamedTuple

# Each metric's label, and what its `total` adds up.
EXECUTIONS = "executions"
THREADS = "threads"
DURATION = "duration"  # total: milliseconds
DURATION_BAND = "duration_band"  # label: an index into DURATION_BANDS
CONTEXT = "context"  # total: characters sent
BUDGET = "budget"  # total: characters allowed
NEAR_BUDGET = "near_budget"
TOOL = "tool"  # label: the tool; total: errors
FINDING = "finding"  # see finding_metric; label: the tool
RATED_GOOD = "rated_good"
RATED_BAD = "rated_bad"
TAG = "tag"
INTENT = "intent"
SUMMARY_TOKENS = "summary_tokens"  # total: tokens

# Upper ends in milliseconds, each a quarter above the last, from 10 ms to about an hour.
DURATION_BANDS = tuple(round(10 * 1.25**step) for step in range(58))
NEAR_BUDGET_SHARE = 0.9


class Cell(NamedTuple):
    metric: str
    label: str = ""
    times: int = 1
    total: int = 0


def finding_metric(status: str, code: str) -> str:
    return f"{FINDING}:{status}:{code}"


def execution_cells(
    *, duration_ms: int | None, context_chars: int, max_chars: int, intent: str, rating: int | None, tags: Sequence[str]
) -> list[Cell]:
    cells = [Cell(EXECUTIONS), *(Cell(TAG, tag) for tag in tags)]
    if duration_ms is not None:
        capped = min(duration_ms, DURATION_BANDS[-1])
        cells += [Cell(DURATION, total=capped), Cell(DURATION_BAND, str(bisect_left(DURATION_BANDS, capped)))]
    if max_chars:
        cells += [Cell(CONTEXT, total=context_chars), Cell(BUDGET, total=max_chars)]
    if max_chars and context_chars >= max_chars * NEAR_BUDGET_SHARE:
        cells.append(Cell(NEAR_BUDGET))
    if intent:
        cells.append(Cell(INTENT, intent))
    if rating:
        cells.append(Cell(RATED_GOOD if rating > 0 else RATED_BAD))
    return cells


def percentile(bands: Mapping[int, int], share: float) -> float | None:
    """The duration that `share` of the executions kept within, to within a band's width."""
    wanted = share * sum(bands.values())
    for band, count in sorted(bands.items()):
        if 0 < wanted <= count:
            low = DURATION_BANDS[band - 1] if band else 0
            return low + (DURATION_BANDS[band] - low) * wanted / count
        wanted -= count
    return None
