"""What a project counts as outcomes, what its models cost, and what its client sees."""

from typing import Annotated

import msgspec

from memory.engine.values import Json

MAX_OUTCOMES = 30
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


def report_settings(stored: Json) -> ReportSettings:
    return msgspec.convert(stored, ReportSettings)
