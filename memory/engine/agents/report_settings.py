"""What a project counts as outcomes, what its models cost, and what its client sees."""

from collections import Counter
from typing import Annotated

import msgspec

from memory.engine.values import Json, gettext_noop

MAX_OUTCOMES = 30
# What an owner may show a client of each turn, beside its words.
SHOWABLE = {
    "findings": gettext_noop("Findings"),
    "tools": gettext_noop("Tool calls, with their inputs and results"),
    "prompt": gettext_noop("System prompt"),
    "context": gettext_noop("The memory that the agent was sent"),
    "settings": gettext_noop("The memory's settings"),
}
_Price = Annotated[float, msgspec.Meta(ge=0, le=100_000)]


class Outcome(msgspec.Struct, frozen=True):
    id: str
    name: Annotated[str, msgspec.Meta(min_length=1, max_length=100)]
    tools: Annotated[tuple[str, ...], msgspec.Meta(min_length=1, max_length=50)]


class ReportSettings(msgspec.Struct, frozen=True, omit_defaults=True):
    outcomes: Annotated[tuple[Outcome, ...], msgspec.Meta(max_length=MAX_OUTCOMES)] = ()
    # By model: US dollars for a million tokens in, and for a million out.
    prices: dict[str, tuple[_Price, _Price]] = {}
    currency: Annotated[str, msgspec.Meta(max_length=8)] = "US$"
    # How much of that currency one US dollar is.
    rate: _Price = 1
    shows_cost: bool = False
    # Keys of SHOWABLE.
    shows: tuple[str, ...] = ()

    def count_outcomes(self, successes: Counter[str]) -> dict[str, int]:
        """By name, from the successful calls of each tool."""
        return {one.name: sum(successes[tool] for tool in one.tools) for one in self.outcomes}


def report_settings(stored: Json) -> ReportSettings:
    return msgspec.convert(stored, ReportSettings)
