"""What a home's manager can adjust. The defaults are the fixed rules that hold while a home is learnt."""

from datetime import time
from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from app.alerts.models import Rule

WallTime = Annotated[time, AfterValidator(lambda typed: time(typed.hour, typed.minute))]


class Limits(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    off: frozenset[Rule] = frozenset()
    by_hand: frozenset[Rule] = frozenset()  # these follow the numbers below, and not the home's history
    life_by: WallTime = Field(default=time(12), ge=time(6), le=time(18))  # the day's first sign of life
    quiet_hours: int = Field(default=10, ge=3, le=16)  # by day; a day out takes eight or nine
    meal_by: WallTime = Field(default=time(15), ge=time(7), le=time(22))  # the day's first meal
    night_minutes: int = Field(default=90, ge=5, le=300)  # far more than a few trips to the toilet
    change_percent: int = Field(default=25, ge=10, le=90)  # a smaller change is not worth a message
    unheard_minutes: int = Field(default=30, ge=10, le=1440)  # a router or a recorder restarts in less

    def numbers_for(self, rule: Rule) -> Limits:
        return self if rule in self.by_hand else FIXED


FIXED = Limits()
