"""Which turns a model reviews, and how many in a day."""

from typing import Annotated, Literal, TypeAlias
from uuid import UUID

import msgspec

from memory.engine.values import Json

MAX_DAILY_CAP = 100_000
# Why a turn is reviewed.
Reason: TypeAlias = Literal["sampled", "rated", "asked"]


class ReviewSettings(msgspec.Struct, frozen=True, rename="camel", omit_defaults=True):
    enabled: bool = False
    percent: Annotated[int, msgspec.Meta(ge=0, le=100)] = 10
    daily_cap: Annotated[int, msgspec.Meta(ge=1, le=MAX_DAILY_CAP)] = 100

    def samples(self, execution_id: UUID) -> bool:
        """Ids are random, so this takes a fair share, and a turn that is saved twice gets one answer."""
        return self.enabled and execution_id.int % 100 < self.percent

    def cap_for(self, reason: Reason) -> int:
        """The sample leaves the last fifth of the day's reviews to turns that someone has doubts about."""
        return self.daily_cap - self.daily_cap // 5 if reason == "sampled" else self.daily_cap


def review_settings(stored: Json) -> ReviewSettings:
    return msgspec.convert(stored, ReviewSettings)
